/* grids.h: the forms of hand-written kernels for GPUs. cpu/block makes the one for CPUs. */
#ifndef FERRY_SCHEDULE_GRIDS_H
#define FERRY_SCHEDULE_GRIDS_H

#include "ir/ir.h"

void schedule_grids_for_gpus(struct module *module);

#endif
