/* home.h: the accelerator that a process starts on, where the ranks of a job share a node's. */
#ifndef FERRY_HOME_H
#define FERRY_HOME_H

#include "backends/backend.h"
#include "base/entry.h"

/* Gives an index into `devices`. */
typedef int ferry_home_rule(const ferry_device_info *devices, int count);

/* Counts only before the devices are found. */
FERRY_API void ferry_machine_set_home_rule(ferry_home_rule *rule);
/* An index among the accelerators; 0 without a rule. */
int ferry_machine_home(void);

#endif
