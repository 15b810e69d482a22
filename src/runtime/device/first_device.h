/* first_device.h: the accelerator that a process starts on, where the ranks of a job share a node's. */
#ifndef FERRY_FIRST_DEVICE_H
#define FERRY_FIRST_DEVICE_H

#include "backends/backend.h"
#include "base/entry.h"

/* Gives an index into `devices`. */
typedef int ferry_first_device_rule(const ferry_device_info *devices, int count);

/* Counts only before the devices are found. */
FERRY_API void ferry_machine_set_first_device_rule(ferry_first_device_rule *rule);
/* An index among the accelerators; 0 without a rule. */
int ferry_machine_first_device(void);

#endif
