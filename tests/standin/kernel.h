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

/* `site` tells the barriers of a text apart. Returns whether any thread's `predicate` was nonzero. */
int standin_barrier(int site, int predicate);
unsigned long long standin_shuffle_down(unsigned mask, unsigned long long value, unsigned delta, int width);
/* Lets the block's other threads run. */
void standin_yield(void);
__attribute__((noreturn)) void standin_trap(void);

#endif
