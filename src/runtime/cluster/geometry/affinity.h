/* affinity.h: how the ranks of one node divide its CPUs and devices. Every rank computes the same answer. */
#ifndef FERRY_AFFINITY_H
#define FERRY_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

/* Ranks that were given the same mask cut it into equal pieces; any other mask stays. `order` lists all CPU_SETSIZE
 * numbers with neighbours together. Returns whether there are more ranks than CPUs, and then no mask changes. */
bool ferry_share_cpus(cpu_set_t *masks, int ranks, const int *order);
/* Each rank in turn takes one of the least used devices, if possible one whose `near` CPUs include its own. */
int ferry_share_devices(const cpu_set_t *masks, int rank, const cpu_set_t *near, int devices);

#endif
