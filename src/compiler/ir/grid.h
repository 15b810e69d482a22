/* grid.h: a hand-written kernel, whose body every thread of every block runs. */
#ifndef FERRY_IR_GRID_H
#define FERRY_IR_GRID_H

#include "ir/tree.h"

#include "ferry/grid_kernel.h"

enum { AXES = 3, MOST_BLOCK_THREADS = 1024, WARP_LANES = 32 };

/* The `levels` of a CONSTRUCT_BARRIER in such a kernel. */
enum barrier_kind {
    BARRIER_YIELD = 0,            /* waits for nobody, but lets the other threads run */
    BARRIER_BLOCK = LEVEL_THREAD, /* all threads that have not returned must reach it */
    BARRIER_WARP = LEVEL_VECTOR /* keeps those that reach it in step; `value`, if set, is the mask of a warp's lanes */
};

enum grid_target { GRID_ON_CUDA = FERRY_CUDA, GRID_ON_OPENCL = FERRY_OPENCL, GRID_ON_CPU, GRID_TARGETS };

/* What one thread runs on one kind of device, with every call that it can see through inlined. */
struct thread_code {
    enum grid_target target;
    struct stmt *body; /* passes overwrite this node, which is among the module's `grid_bodies` */
    symbol_list shared;
    /* Off CUDA, threadIdx as ints and blockIdx as unsigned. The schedule declares them. */
    struct symbol *thread[AXES], *block[AXES];

    /* On a CPU. */
    struct expr *extents[AXES]; /* the block's, as ints */
    struct stmt *entry;         /* a block that declares what depends only on the arguments */
    struct expr *assumed;       /* of those and the launch; null for the general version */
    struct symbol *group;       /* stands for thread[0] / group_size; or null */
    long group_size;
    bool is_vectorised;
    bool has_whole_warps;   /* in each row, and shuffles or votes in their lanes */
    symbol_list tallies;    /* in which a gang keeps its atomic additions */
    struct stmt *form;      /* of the usual version: what a gang runs */
    stmt_list warp_loops;   /* in the form: those over a warp's lanes, which must become vector code */
    bool waits;             /* for other threads, perhaps of other blocks */
    stmt_list thread_loops; /* in the form: those over x, whose iterations are independent */
};
typedef LIST(struct thread_code *) thread_code_list;

struct grid {
    struct symbol *function;
    /* Its captures are the arguments that ferry/grid_kernel.h lists. Its body gives way to `codes`, and each of those
     * to a form. */
    struct kernel kernel;
    struct thread_code codes[GRID_TARGETS];
    long usual_block[AXES];   /* the extents that all launches in the unit give; the first is 0 if there are none */
    struct thread_code usual; /* the CPU's code for the usual launches; its body may be null */
    struct kernel *nest;      /* that code as a parallel loop, until its form has joined the kernel's; or null */
    /* For each GPU language, the declarations of the shared variables and then a CONSTRUCT_FORK. */
    struct stmt *gpu[FERRY_GPU_LANGUAGES];
    long shared_bytes; /* that the source declares */
};

struct stmt *new_barrier(enum barrier_kind kind, const struct token *at);
struct stmt *new_label(struct symbol *label);
struct stmt *new_goto(struct symbol *label, const struct token *at);
/* Turns each `break` of the loop whose body this is into a jump. */
void redirect_breaks(struct stmt *body, struct symbol *label);
bool holds_barrier(struct stmt *stmt);
/* Whether the lvalue is certain to be in shared memory, once that has been given to the kernel. */
bool is_block_memory(struct expr *place);
/* `number` is a FERRY_GRID_EXTENTS or the like. */
struct expr *grid_argument(const struct grid *grid, int number);
/* Declares the three indices that `number` stands for, within the extents that start at this argument. */
void declare_indices(const struct grid *grid, struct stmt *block, struct expr *number, int extents,
                     struct symbol *const indices[AXES]);

/* Those that have been made, and that no form has replaced yet. */
thread_code_list unscheduled_codes(struct grid *grid);

#endif
