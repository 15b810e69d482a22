/* teams.h: the threads of a team on a CPU. */
#ifndef FERRY_CPU_TEAMS_H
#define FERRY_CPU_TEAMS_H

#include "schedule/form.h"

/* Runs after loops are expanded. A CONSTRUCT_FORK whose threads have become loops no longer `forks`. */
void run_teams_as_loops(struct scheduler *scheduler);

#endif
