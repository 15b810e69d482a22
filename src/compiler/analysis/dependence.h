/* dependence.h: whether different iterations of a loop touch the same memory, and how far apart they are then. Scalars
 * whose addresses are not taken are the caller's business, and so are calls: see effects.h. */
#ifndef FERRY_DEPENDENCE_H
#define FERRY_DEPENDENCE_H

#include "analysis/access.h"

enum {
    DEPENDENCE_FORWARD = 1, /* the first access may touch what the second touches in a later iteration */
    DEPENDENCE_BACKWARD = 2 /* or in an earlier one */
};

/* Among the iterations of one loop, while the loops around it stand still. */
struct dependence {
    unsigned directions; /* 0 if there is none */
    long distance;       /* with one, the iterations are at least this far apart */
    struct expr *guard;  /* the answer holds if this does, when tested before the loop; null if always */
    const char *reason;  /* with one: a clause for a message */
};

/* For two accesses of one list, in a loop with this index. They need not be writes. */
struct dependence dependence_between(const struct access *first, const struct access *second,
                                     const struct symbol *index, const struct options *options);
/* For all the pairs in a counted `for` or a CONSTRUCT_LOOP of which one writes, each in the order of execution. So if
 * all are forward, iterations may run in step. `context` is the loop itself, or a loop around it: the guard then holds
 * for all the iterations of that, and mentions its indices only if it must. */
struct dependence loop_dependence(struct stmt *loop, struct stmt *context, const struct options *options);

/* For a CONSTRUCT_LOOP with no dependence, sets its guard and returns null. Else returns the reason. */
const char *prove_independent(struct stmt *loop, struct stmt *context, const struct options *options);
/* Whether what the loop writes through one array or pointer lies apart from all that it reaches through others, given
 * the test in `guard`, which may be null. */
bool prove_no_overlap(struct stmt *loop, const struct options *options, struct expr **guard);

#endif
