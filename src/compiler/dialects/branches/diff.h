/* diff.h: where two preprocessed forms of one piece of code differ. */
#ifndef FERRY_BRANCHES_DIFF_H
#define FERRY_BRANCHES_DIFF_H

#include "dialects/items.h"

/* Lines that both forms have, or the two branches of one conditional, or two expansions of one line. */
struct hunk {
    struct token_range host, device; /* either may be empty */
    bool differs;
};
typedef LIST(struct hunk) hunk_list;

/* The hunks cover both ranges, in order. */
hunk_list diff_lines(struct token_range host, struct token_range device);

#endif
