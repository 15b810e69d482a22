/* grid.h: a hand-written kernel, whose body every thread of every block runs.
 * Its CONSTRUCT_BARRIER has the level LEVEL_THREAD if the whole block must reach it. With LEVEL_VECTOR, it only keeps
 * the threads that do reach it in step. */
#ifndef FERRY_IR_GRID_H
#define FERRY_IR_GRID_H

#include "ir/tree.h"

#include "ferry/grid_kernel.h"

enum { AXES = 3, MOST_BLOCK_THREADS = 1024 };

struct grid {
    struct symbol *function;
    struct kernel kernel; /* its captures are the arguments that ferry/grid_kernel.h lists */
    /* For each GPU language, the declarations of the shared variables and then a CONSTRUCT_FORK. */
    struct stmt *gpu[FERRY_GPU_LANGUAGES];
    long shared_bytes;           /* that the source declares */
    long wrapping_element_bytes; /* see ferry_grid_kernel */
};

/* What one thread runs, with every call that it can see through inlined. */
struct thread_code {
    struct stmt *body;
    symbol_list shared;
    bool has_labels; /* of the source's own; those of inlining only end a block that jumps to them */
};

static inline struct stmt *new_barrier(unsigned level, const struct token *at)
{
    struct stmt *barrier = new_construct(CONSTRUCT_BARRIER, NULL, at);
    barrier->construct->levels = level;
    return barrier;
}

#endif
