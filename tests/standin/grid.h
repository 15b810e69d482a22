/* grid.h: runs a kernel in the device process. */
#ifndef STANDIN_GRID_H
#define STANDIN_GRID_H

#include "protocol.h"

/* Returns once all blocks have run. `shared` is the storage of the module's __shared__ variables. */
void standin_run_grid(const struct standin_request *launch, const void *argument, void *shared, size_t shared_bytes);
/* Prints the reason, answers the current request with `result`, and ends the process. */
__attribute__((noreturn)) void standin_fault(CUresult result, const char *reason);

#endif
