/* items.h: a unit as a list of external declarations, found from brackets and semicolons alone. */
#ifndef FERRY_ITEMS_H
#define FERRY_ITEMS_H

#include "c/token.h"
#include "support/arena.h"

struct token_range {
    const struct token *first, *end;
};

typedef LIST(const struct name *) name_list;

/* A declaration, a function's definition or a pragma. */
struct item {
    struct token_range tokens;
    const struct token *body;          /* a function's opening brace, or null */
    name_list names;                   /* that it declares: objects, functions, types, tags and enumerators */
    const struct token *function_name; /* if it defines or declares one */
    bool has_c_linkage;                /* by `extern "C"` */
    unsigned spaces;                   /* IS_KERNEL and the like */
    struct item *twin;                 /* the same item in the other source, or null */
};
typedef LIST(struct item) item_list;

item_list split_into_items(const struct source *source);
/* Twins have the same tokens, or else define the same function or declare the same name. */
void pair_items(item_list host, item_list device);

bool same_tokens(struct token_range a, struct token_range b);
bool names_include(name_list names, const struct name *name);

#endif
