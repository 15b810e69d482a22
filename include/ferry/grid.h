/* grid.h: what the code of a .cu file calls in the runtime. Ferry's CUDA header includes it. */
#ifndef FERRY_GRID_H
#define FERRY_GRID_H

#include "active_set.h"

struct dim3;
struct CUstream_st;

/* Gives the shape of the calling thread's next launch. A launch among the arguments of another takes the later one. */
void ferry_grid_configure(struct dim3 grid, struct dim3 block, unsigned long shared_bytes, struct CUstream_st *stream);
/* Launches the kernel that the program names so, as it was last configured. */
void ferry_grid_start_function(const void *function, void **values);
/* Host code has called a function that only devices have. Stops the program. */
__attribute__((noreturn)) void ferry_grid_misplaced(const char *function);
/* A thread on a CPU device has failed. These report it, and the device's next synchronisation gives an error. */
void ferry_grid_assertion(int device, const char *test, const char *file, unsigned line, const char *function);
void ferry_grid_trap(int device);
/* Whether each of the two is null or lies in an allocation of CUDA's, and not both in the same. */
int ferry_grid_are_apart(const void *first, const void *second);
/* The clock of a CPU device, which counts nanoseconds. */
long ferry_grid_clock(void);

/* The states of a resumable thread. */
enum { FERRY_RUNS, FERRY_AT_WARP, FERRY_AT_BLOCK, FERRY_DONE, FERRY_ALL_DONE };

#endif
