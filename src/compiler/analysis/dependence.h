/* dependence.h: whether the iterations of a loop may run in any order, as far as memory goes. */
#ifndef FERRY_DEPENDENCE_H
#define FERRY_DEPENDENCE_H

#include "ir/ir.h"

/* Returns null, and sets the loop's guard to what must be tested at run time, or returns why not. `context` is the
 * outermost loop around it, or the loop itself: pointers are tested for overlap over all of that. */
const char *prove_independent(struct stmt *loop, struct stmt *context, const struct options *options);
/* Whether what the loop writes through one array or pointer lies apart from all that it reaches through others, given
 * the test in `guard`, which may be null. */
bool prove_no_overlap(struct stmt *loop, const struct options *options, struct expr **guard);

#endif
