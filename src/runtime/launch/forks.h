/* forks.h: on a GPU, a parallel construct in a function that was not inlined has only its caller's thread. */
#ifndef FERRY_FORKS_H
#define FERRY_FORKS_H

#include "launch/plan.h"

/* Says so once, unless the kernel fills the GPU itself. The caller holds no lock. */
void ferry_forks_warn(ferry_plan *plan, const ferry_site *site);

#endif
