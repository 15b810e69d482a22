/* walk.h: what the files that deal out the iterations of a nest share. */
#ifndef FERRY_WALK_H
#define FERRY_WALK_H

#include "schedule/form.h"

struct walk {
    struct scheduler *scheduler;
    const struct token *at;
    struct construct *loop;
    struct stmt *body;
    struct iteration iteration;
    struct expr **counts; /* for each dimension */
    struct expr *total;
};

/* iterate.c */
/* The body, with what must run before and after that of iteration `number`. */
struct stmt *with_bookkeeping(const struct walk *w, struct expr *number);
/* Appends one variable for each dimension, holding its position in iteration `number`. */
symbol_list decode_number(const struct walk *w, struct stmt *block, struct expr *number);
/* Whether the index rises by one, in a type whose overflow a compiler may rule out. */
bool counts_up_plainly(const struct dimension *dimension);

/* gpu_walk.c: runs the part of a range that falls to `member`, of `members` gangs or threads. */
struct stmt *run_on_gpu(const struct walk *w, struct expr *first, struct expr *end, struct expr *member,
                        struct expr *members);

#endif
