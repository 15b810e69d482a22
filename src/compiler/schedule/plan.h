/* plan.h: what others may ask about how a region will be cut into kernels. */
#ifndef FERRY_SCHEDULE_PLAN_H
#define FERRY_SCHEDULE_PLAN_H

#include "ir/ir.h"

/* Whether the host can run the code around the parallel loops of `body`. */
bool is_plannable(struct stmt *body);

#endif
