/* reductions.h: finds reductions that no clause names. */
#ifndef FERRY_REDUCTIONS_H
#define FERRY_REDUCTIONS_H

#include "ir/ir.h"

/* Whether every use of the variable in `body` is a step of one reduction, or lies in an inner loop that reduces it.
 * Unless `is_exact`, a maximum or minimum is trusted to fit its variable. */
bool find_reduction(struct stmt *body, struct symbol *variable, bool is_exact, struct private_item *out);

#endif
