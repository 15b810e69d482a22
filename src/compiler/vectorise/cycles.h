/* cycles.h: the cost model, for scalar and vector code alike. */
#ifndef FERRY_CYCLES_H
#define FERRY_CYCLES_H

#include "ir/ir.h"
#include "target.h"

/* How long one execution takes on a core that finds its data in the cache. */
double estimate_cycles(struct stmt *code, struct cpu_target target);
/* How often the loop's body runs for each time that the loop does: its `frequency`, its constant count, or a guess. */
double expected_turns(struct stmt *loop);

#endif
