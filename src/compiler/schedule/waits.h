/* waits.h: busy waiting, in which a thread polls memory until another changes it. Such threads must really run at the
 * same time. */
#ifndef FERRY_WAITS_H
#define FERRY_WAITS_H

#include "ir/ir.h"

/* Whether this is a loop that may be such a wait. */
bool is_busy_wait(struct stmt *stmt);
/* Where `stmt`, or a function that it calls, may wait so; or null. */
const struct token *find_busy_wait(struct stmt *stmt);

#endif
