/* threads.h: what a thread that runs CPU code takes over from the thread that launched it. */
#ifndef FERRY_CPU_THREADS_H
#define FERRY_CPU_THREADS_H

#include "ferry/abi.h"

typedef struct ferry_thread_state {
    ferry_size float_mode; /* see ferry_float_mode */
    long lineage;          /* see ferry_lineage_begin; or 0 */
} ferry_thread_state;

ferry_thread_state ferry_thread_state_get(void);
/* Returns the calling thread's earlier state. */
ferry_thread_state ferry_thread_state_swap(ferry_thread_state state);

/* Until its state is swapped back, the calling thread, and every thread that it starts, belongs to a new lineage. */
ferry_thread_state ferry_lineage_begin(long *lineage);
/* Nonzero if the calling thread belongs to it. It costs a system call. */
int ferry_lineage_has_caller(long lineage);

#endif
