/* returns.h: removing the `return` statements of a body that is inlined. */
#ifndef FERRY_RETURNS_H
#define FERRY_RETURNS_H

#include "ir/ir.h"

/* Each one sets `result`, unless that is null. Those that restructuring cannot remove jump to the statement that is
 * returned, which must follow the body. It is null if none does. */
struct stmt *replace_returns(struct stmt *body, struct symbol *result);
/* For a hand-written kernel: removes only those that need no jump and pass no barrier. */
void nest_after_returns(struct stmt *kernel_body);

#endif
