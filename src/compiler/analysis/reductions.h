/* reductions.h: finds reductions that no clause names. */
#ifndef FERRY_REDUCTIONS_H
#define FERRY_REDUCTIONS_H

#include "ir/ir.h"

/* Whether every use of the variable in the body of a CONSTRUCT_LOOP is a step of one reduction, or lies in an inner
 * loop that reduces it. Unless the loop needs proof, its iterations are trusted to be independent in all else. */
bool find_reduction(struct stmt *loop, struct symbol *variable, bool ignores_nans, struct private_item *out);
/* Whether the item was inferred, and gives the sequential result only if its variable starts as 0 or 1. */
bool needs_truth_value(const struct private_item *item);

#endif
