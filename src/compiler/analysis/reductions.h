/* reductions.h: finds reductions that no clause names. */
#ifndef FERRY_REDUCTIONS_H
#define FERRY_REDUCTIONS_H

#include "ir/ir.h"

/* Whether every use of the variable in the body of a CONSTRUCT_LOOP is a step of one reduction, or lies in an inner
 * loop that reduces it. Unless the loop needs proof, its iterations are trusted to be independent in all else. */
bool find_reduction(struct stmt *loop, struct symbol *variable, bool ignores_nans, struct private_item *out);
/* The statements that update a reduced scalar. None if it is used in some other way too. */
stmt_list reduction_steps(struct stmt *body, struct symbol *variable);
/* The value that a step compares with the variable, to keep one of the two; null for any other step. */
struct expr *offered_extreme(struct stmt *step, const struct symbol *variable, bool *wins_ties);
/* Whether the item was inferred, and gives the sequential result only if its variable starts as 0 or 1. */
bool needs_truth_value(const struct private_item *item);

#endif
