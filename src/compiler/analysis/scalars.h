/* scalars.h: what becomes of the scalars that a parallel loop writes. */
#ifndef FERRY_SCALARS_H
#define FERRY_SCALARS_H

#include "analysis/flow.h"
#include "ir/usage.h"

/* Where a loop stands. */
struct surroundings {
    const struct options *options;
    const struct action *action; /* null in a routine */
    struct stmt *body;           /* of the region or the routine */
    usage uses;                  /* of that body */
    usage function_uses;         /* of the whole function */
    struct stmt *outermost;      /* the loop around it that the same kernel runs, or the loop itself */
    const struct path *path;     /* from the body to the loop */
};

/* Whether the value that the loop leaves in the scalar may be read. */
bool is_live_after(const struct surroundings *around, const struct stmt *loop, struct symbol *scalar);
/* Gives a CONSTRUCT_LOOP its own copy of each scalar that allows it. Returns one that does not, or null. An inner loop
 * that a directive wrongly calls independent may become sequential. */
const struct symbol *settle_scalars(const struct surroundings *around, struct stmt *loop);
/* Adds to `guard` the tests that no pointer of the loop leads to a scalar that it changes. Returns a scalar for which
 * there is no such test, or null. */
const struct symbol *rule_out_aliased_scalars(const struct surroundings *around, struct stmt *loop,
                                              struct expr **guard);

#endif
