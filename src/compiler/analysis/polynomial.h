/* polynomial.h: sums of products of opaque integer expressions, such as loop indices and sizes. Values are immutable.
 */
#ifndef FERRY_POLYNOMIAL_H
#define FERRY_POLYNOMIAL_H

#include "ir/ir.h"

struct term {
    long factor;
    expr_list atoms;
};

/* Null stands for "unknown", and every operation passes it on. */
struct polynomial {
    LIST(struct term) terms;
};
typedef const struct polynomial *poly;

poly poly_constant(long value);
poly poly_atom(struct expr *atom);
/* An atom, unless the value is constant. */
poly poly_of_value(struct expr *value);
poly poly_add(poly a, poly b);
poly poly_subtract(poly a, poly b);
poly poly_multiply(poly a, poly b);
bool poly_is_constant(poly p, long *out);
bool poly_is_zero(poly p);
/* False if either is unknown. */
bool poly_equal(poly a, poly b);
/* Whether a - b is constant. */
bool poly_gap(poly a, poly b, long *out);
/* What the types of the atoms alone prove: that p is not negative, or that `type` holds it. */
bool poly_is_never_negative(poly p);
bool poly_fits(poly p, const struct type *type);
/* The least or greatest value of an integer type, as far as a long holds it. */
long type_limit(const struct type *type, int direction);
bool poly_mentions(poly p, const struct symbol *variable);
/* Splits p into coefficient * atom + rest. False if it is not linear in the atom, or hides its variable in another. */
bool poly_split(poly p, struct expr *atom, poly *coefficient, poly *rest);
/* 1 or -1 if all factors have that sign, else 0. */
int poly_sign(poly p);
/* The sign that p has if its atoms are large and alike. 0 if it is zero or unknown. */
int poly_leading_sign(poly p);
struct expr *poly_expr(poly p, const struct token *at);

#endif
