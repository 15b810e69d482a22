/* plan.h: the passes that cut regions into kernels, and decide what the host does around them. They run in this order.
 */
#ifndef FERRY_PLAN_H
#define FERRY_PLAN_H

#include "ir/ir.h"

/* Marks what Intel's regions call. It needs the routines, before any is inlined. */
void find_offloaded_code(struct module *module);
/* Lets the loops of an offloaded region fill the device. It needs settled loops. */
void split_requests(struct module *module);
/* Cuts each region into kernels and a plan that launches them, and completes its data. */
void plan_regions(struct module *module);
/* Sets kernel->spread where the iterations of a loop can be shared among devices. */
void spread_loops(struct module *module);

/* Whether the host can run the code around the parallel loops of `body`. */
bool is_plannable(struct stmt *body);
/* Wraps host code whose regions need no wait of their own. The actions are otherwise final. */
void find_batches(struct module *module);

#endif
