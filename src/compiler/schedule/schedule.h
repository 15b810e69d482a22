/* schedule.h: the passes that decide how regions run. */
#ifndef FERRY_SCHEDULE_H
#define FERRY_SCHEDULE_H

#include "ir/ir.h"

/* Cuts each region into kernels and a plan that launches them, and completes its data. */
void plan_regions(struct module *module);
/* Gives each kernel and routine a CPU form and a GPU form. In these, the only constructs are FORK, SINGLE, TASK,
 * BARRIER, CRITICAL, ATOMIC, HINT and COMBINE, and none has private items. */
void schedule_kernels(struct module *module);
/* Joins neighbouring loops of a region. It runs before the plan is made. */
void fuse_loops(struct module *module);

#endif
