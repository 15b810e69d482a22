/* usage.h: how a piece of device code uses variables. */
#ifndef FERRY_USAGE_H
#define FERRY_USAGE_H

#include "ir/ir.h"

struct use {
    struct symbol *symbol;
    const struct token *token; /* the first use */
    bool is_declared;
    bool is_written; /* itself, or a member or element of it; not what it points to */
    bool escapes;    /* its address, or that of a part, is taken */
    bool is_reduced;
    bool is_followed; /* a pointer that is dereferenced */
};

/* In order of first use. */
typedef struct {
    struct use *items;
    int count, capacity;
    struct use_index *index; /* speeds up searches in a long list */
} usage;

usage usage_of(struct stmt *stmt);
void usage_add_stmt(usage *uses, struct stmt *stmt);
void usage_add_expr(usage *uses, struct expr *expr);
void usage_add_privates(usage *uses, private_list privates);
/* All false if the variable is not used. */
struct use usage_find(usage uses, const struct symbol *symbol);
bool may_change(usage uses, const struct symbol *symbol);
/* Loop invariance: whether the code that `uses` describes neither declares nor assigns anything in `expr`. It allows
 * loads, so the caller must rule out writes through pointers. */
bool is_steady(struct expr *expr, usage uses);
/* Whether it is steady, and computes only with constants and scalars. */
bool is_invariant(struct expr *expr, usage uses);

#endif
