/* simplify.h: the simplifier. It keeps every value, every side effect, and each node's position in the source. */
#ifndef FERRY_SIMPLIFY_H
#define FERRY_SIMPLIFY_H

#include "analysis/polynomial.h"

/* What a client knows at the place of the expression. Each function gives null if it knows nothing. */
struct knowledge {
    /* A simpler expression for a variable that is read, or for a minimum or a maximum. */
    const struct expr *(*value_of)(const struct expr *expr, void *context);
    /* The quotient or the remainder that a variable holds. */
    const struct expr *(*division_in)(const struct expr *name, void *context);
    void *context;
};

/* In place. `known` may be null. Statement expressions and the lengths in types stay as they are. */
void simplify(struct expr *expr, const struct knowledge *known);
void simplify_initializer(struct initializer *initializer, const struct knowledge *known);
/* The polynomial, computed in `type`. What is added comes first, then what is subtracted, and the constant last. */
struct expr *sum_of(poly p, const struct type *type, const struct token *at);

#endif
