/* access.h: the memory that a statement reads and writes, with the loops and the tests around each access. */
#ifndef FERRY_ACCESS_H
#define FERRY_ACCESS_H

#include "analysis/affine.h"

/* A counted loop around an access. The bounds are inclusive, and null if unknown. */
struct span {
    struct symbol *index;
    poly low, high;
    long step; /* 0 if it is not constant */
    no_wrap_list assumed;
    bool is_tight; /* the index takes both bounds, unless low > high */
    const struct span *outer;
};

/* Something that holds wherever an access happens. */
struct condition {
    enum {
        CONDITION_UNKNOWN,
        CONDITION_STEADY, /* `test` holds, and the statement does not change it */
        CONDITION_NOT_NEGATIVE,
        CONDITION_NOT_ZERO
    } kind;
    struct expr *test;
    poly value;
    no_wrap_list assumed;
    const struct span *spans; /* around the test */
    const struct condition *outer;
};

/* Its polynomials mention only the indices of its spans, and what the statement does not change. The exception is a
 * load that a write through a pointer may change: that load is an access too, so a dependence test finds it. */
struct access {
    struct expr *expr;
    struct expr *base; /* a variable, or a pointer that does not change; else null */
    subscript_list subscripts;
    const struct span *spans; /* innermost first, like the conditions */
    const struct condition *conditions;
    bool is_of_variable, may_leave_row, is_in_union; /* see struct address */
    bool is_write, is_read;
    bool is_atomic;
    struct stmt *atomic; /* then its construct */
    bool is_fenced_off;  /* a test that varies may keep it from happening */
};
typedef LIST(struct access) access_list;

/* In the order of execution. Leaves out the automatic variables that `stmt` declares, and the scalars whose addresses
 * it does not take. */
access_list accesses_of(struct stmt *stmt);
/* Those of `part` alone, where only what `part` changes counts as changing. Their spans go on to the loops of `whole`
 * around it, and they look through the definitions in `whole`. */
access_list accesses_in_part(struct stmt *whole, struct stmt *part);

/* In bytes from the base; null if unknown. It holds given byte_offset(access->subscripts).assumed. */
poly access_offset(const struct access *access);
/* Null if no such loop is around the access. */
const struct span *span_around(const struct access *access, const struct symbol *index);

#endif
