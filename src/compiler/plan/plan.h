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

/* Sets kernel->postponed in the loops whose launches the host may put off. */
void find_time_loops(struct module *module);

/* batches.c, for time_loops.c */
typedef LIST(struct function *) function_list;
function_list functions_that_may_batch(struct module *module);
/* If the loop is a batch, puts ferry_begin_KIND before it and ferry_end_KIND after it, and returns true. */
bool wrap_batch(struct module *module, struct function *function, struct stmt *loop, const char *kind);

/* Whether the host can run the code around the parallel loops of `body`. */
bool is_plannable(struct stmt *body);
/* Wraps host code whose regions need no wait of their own. The actions are otherwise final. */
void find_batches(struct module *module);

#endif
