/* footprint.h: the part of an array that an access touches while its loops run. */
#ifndef FERRY_FOOTPRINT_H
#define FERRY_FOOTPRINT_H

#include "analysis/access.h"

/* Polynomials that must not be negative. */
typedef LIST(poly) assumption_list;
/* False if it is plainly negative or unknown. */
bool assume_not_negative(assumption_list *assumptions, poly p);
/* Null if there is nothing to test. */
struct expr *assumptions_expr(assumption_list assumptions, const struct token *at);

struct footprint {
    poly low, high; /* inclusive; both null if unknown */
    assumption_list assumptions;
    expr_list conditions; /* if one is false, the access does not happen; each may rely on those before it */
    bool is_tight;        /* if they all hold, it touches both ends */
};

enum {
    FOOTPRINT_ANY_SIGNS = 1 << 0,    /* use min and max, rather than assume that strides are positive */
    FOOTPRINT_FIXED_BOUNDS = 1 << 1, /* of two bounds of a loop, prefer the one that mentions no index */
    FOOTPRINT_MODULAR =
        1 << 2 /* move an unsigned int subscript by a multiple of 2^32, rather than assume that it fits */
};

/* The values that `subscript`, one of the access's or a byte_offset of them, takes over the access's loops inside
 * `outer`, or over all if that is null. The result may mention the indices of the other loops. */
struct footprint footprint_of(const struct access *access, struct subscript subscript, const struct span *outer,
                              unsigned flags);
/* Assumptions that imply the given ones wherever the access happens, and mention none of its indices. False if there
 * are none. */
bool assume_everywhere(const struct access *access, assumption_list given, assumption_list *assumptions);

#endif
