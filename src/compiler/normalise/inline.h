/* inline.h: the inliner. Its client says which calls go; afterwards each is a formula or statements, with variables of
 * its own and no `return`. */
#ifndef FERRY_INLINE_H
#define FERRY_INLINE_H

#include "ir/ir.h"

/* A call, with the inlined calls that led to it. */
struct call_site {
    const struct expr *call;
    struct symbol *callee;
    const struct call_site *outer;
    bool is_in_loop, is_in_construct;
};

enum call_fate {
    CALL_STAYS,
    CALL_STANDS_ALONE, /* it has no value, and becomes a statement of its own */
    CALL_AS_FORMULA,   /* inlined only if that needs no statement */
    CALL_INLINED
};

struct inlining {
    /* May be asked more than once. It is not asked about a recursive call, or one whose arguments do not fit. */
    enum call_fate (*fate)(const struct call_site *site, void *context);
    /* The callee's device code, which the inliner copies; or null. */
    const struct stmt *(*body_of)(struct symbol *callee, void *context);
    /* Sees each copy before the calls in it are inlined, and may change it. */
    void (*adapt)(struct stmt *copy, const struct call_site *site, void *context);
    void *context;
    bool opens_blocks_only_in_loops; /* elsewhere, statement expressions without a loop stay */
};

void inline_calls(struct stmt *body, const struct inlining *how);

#endif
