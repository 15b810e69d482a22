/* kernel.h: what a compiled kernel and the device process know of each other. Both C and C++ include it. */
#ifndef STANDIN_KERNEL_H
#define STANDIN_KERNEL_H

struct standin_dim3 {
    unsigned x, y, z;
};

/* A module exports one of these for each kernel, as "standin_kernel_<name>". */
struct standin_kernel {
    void (*run)(const void *argument);
    unsigned long argument_bytes;
    int max_threads;
};

extern struct standin_dim3 threadIdx, blockIdx, blockDim, gridDim;

/* `site` tells the barriers of a text apart. Returns how many threads' `predicate` was nonzero. */
int standin_barrier(int site, int predicate);

enum standin_shuffle { STANDIN_INDEXED, STANDIN_UP, STANDIN_DOWN, STANDIN_BUTTERFLY };
unsigned long long standin_shuffle(enum standin_shuffle kind, unsigned mask, unsigned long long value, unsigned operand,
                                   int width);
/* The lanes of `mask` whose `predicate` is nonzero. */
unsigned standin_ballot(unsigned mask, int predicate);
/* The lanes of the warp that have not ended. */
unsigned standin_live_lanes(void);
/* Lets the block's other threads run. */
void standin_yield(void);
__attribute__((noreturn)) void standin_trap(void);

#endif
