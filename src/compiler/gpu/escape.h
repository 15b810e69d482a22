/* escape.h: escape analysis, for whether the address of one thread's variable may reach another thread. */
#ifndef FERRY_GPU_ESCAPE_H
#define FERRY_GPU_ESCAPE_H

#include "ir/ir.h"

/* `body` is a kernel's or a routine's GPU form. */
bool may_publish_addresses(struct stmt *body);
/* Whether it may store a pointer outside the thread's own variables. */
bool may_store_pointers(struct stmt *body);

#endif
