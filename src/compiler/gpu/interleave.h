/* interleave.h: the layout of a thread's arrays in scratch. */
#ifndef FERRY_GPU_INTERLEAVE_H
#define FERRY_GPU_INTERLEAVE_H

#include "schedule/homes.h"

/* `home` has SPACE_THREAD_SCRATCH, and may grow. */
void interleave(const struct placer *placer, struct home *home);

#endif
