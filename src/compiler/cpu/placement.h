/* placement.h: where the variables of CPU code live. */
#ifndef FERRY_CPU_PLACEMENT_H
#define FERRY_CPU_PLACEMENT_H

#include "ir/ir.h"

/* Gives each kernel and routine its device_function for the CPU. */
void place_for_cpu(struct module *module);

#endif
