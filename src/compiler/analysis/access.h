/* access.h: the memory that a statement reads and writes, with subscripts as polynomials in the loop indices. */
#ifndef FERRY_ACCESS_H
#define FERRY_ACCESS_H

#include "analysis/polynomial.h"

/* A loop around an access. The bounds are inclusive, and null if unknown. */
struct span {
    struct symbol *index;
    poly low, high;
    const struct span *outer;
};

struct subscript {
    poly value;
    poly element_bytes;
};

struct access {
    struct expr *expr;
    struct expr *base; /* a variable that is an array or a struct, or a pointer that does not change; else null */
    LIST(struct subscript) subscripts; /* a member counts as a constant one */
    const struct span *spans;          /* innermost first */
    struct expr *condition;            /* it happens only if this holds, which the statement does not change; or null */
    bool is_of_variable;               /* `base` is the object, not a pointer to it */
    bool is_write;
    bool is_atomic;
    bool is_fenced_off; /* a test of the indices may keep it from happening */
};
typedef LIST(struct access) access_list;

/* Leaves out the variables that `stmt` declares, and plain scalars. */
access_list accesses_of(struct stmt *stmt);

/* Polynomials that must not be negative. */
typedef LIST(poly) assumption_list;
struct range {
    poly low, high;
};
/* The values of `p` over the spans from `inner` out to, but without, `outer`. */
struct range range_over(poly p, const struct span *inner, const struct span *outer, assumption_list *assumptions);
/* False if it is plainly negative or unknown. */
bool assume_not_negative(assumption_list *assumptions, poly p);
/* Null if there is nothing to test. */
struct expr *assumptions_expr(assumption_list assumptions, const struct token *at);
poly access_offset(const struct access *access);

#endif
