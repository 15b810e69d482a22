/* nvcc.h: CUDA kernels compiled ahead of time, for --offload-arch. */
#ifndef FERRY_DRIVER_NVCC_H
#define FERRY_DRIVER_NVCC_H

#include "support/options.h"

/* Takes the NVIDIA architectures from a list such as "sm_80,gfx90a". Others' kernels are compiled at run time. */
void add_architectures(struct options *options, const char *list);

#endif
