/* cuda.h: CUDA C. A unit is first rewritten as C, in which attributes mark kernels; the usual reader then takes it. */
#ifndef FERRY_CUDA_H
#define FERRY_CUDA_H

#include "ir/ir.h"

/* A function whose body is `if (DEVICE_CODE_MARK) A else B` runs A on devices and B on the host. */
#define DEVICE_CODE_MARK "ferry_in_device_code"

/* Keeps every line's number. Null after an error. */
const struct source *cuda_as_c(const struct source *source);
/* Fills in the module's grids. */
void lower_grids(struct module *module);

#endif
