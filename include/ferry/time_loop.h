/* time_loop.h: launches that wait, so that the host can run several steps of a time loop on one part of the data while
 * that is in its caches. It follows abi.h, and its rules. */
#ifndef FERRY_TIME_LOOP_H
#define FERRY_TIME_LOOP_H

#include "abi.h"

/* Around a loop whose host code neither reads what a launch writes, nor writes what one reads. The end of the outermost
 * runs all that still waits. Its argument is for the attribute `cleanup`. */
int ferry_begin_time_loop(void);
void ferry_end_time_loop(const int *unused);

/* Iteration p of a kernel's outermost loop, counted from zero, touches at most the bytes from base + low + p * low_step
 * up to base + high + p * high_step. */
typedef struct ferry_slice {
    ferry_size base;
    long low, low_step, high, high_step;
    int is_write;
    int slot; /* if not 0: the word of the arguments that holds `base`, a variable that the host may change or end */
} ferry_slice;

/* A launch that is known to have less work is not worth waiting. */
enum { FERRY_LEAST_POSTPONED_WORK = 1 << 20 };
/* How many launches of this thread wait. Any that does not join them must call ferry_run_postponed first. */
extern __thread int ferry_postponed_launches;
void ferry_run_postponed(void);
/* Returns 0 if the launch cannot wait. The call is for the host, and the outermost loop has `count` iterations, which
 * share the call's `cpu_iterations` evenly. */
int ferry_postpone(const ferry_kernel *kernel, const ferry_call *call, long count, const ferry_slice *slices,
                   int slice_count);

#endif
