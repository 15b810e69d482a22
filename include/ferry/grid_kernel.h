/* grid_kernel.h: how generated code describes a hand-written kernel. It follows abi.h, and is pasted in the same way.
 */
#ifndef FERRY_GRID_KERNEL_H
#define FERRY_GRID_KERNEL_H

#include "abi.h"

/* The first arguments: the grid's and the block's extents and the number of a block's first thread to run, as
 * unsigned; then, as long, the number of the first block to run and how many. The function's own follow. */
enum {
    FERRY_GRID_EXTENTS = 0,
    FERRY_BLOCK_EXTENTS = 3,
    FERRY_FIRST_THREAD = 6,
    FERRY_FIRST_BLOCK,
    FERRY_BLOCKS,
    FERRY_GRID_PARAMETERS
};

typedef struct ferry_parameter {
    const char *name;
    int slot; /* the 8-byte word of the arguments at which it starts */
    int bytes;
    int is_pointer;
} ferry_parameter;

typedef struct ferry_grid_kernel {
    ferry_kernel kernel;
    ferry_site site;
    void (*function)(void); /* by which the program names it */
    const ferry_parameter *parameters;
    int parameter_count;
    ferry_size argument_bytes;
    ferry_size shared_bytes; /* that the source declares */
    long most_threads;       /* that it allows in a block, or 0 */
    int has_barriers;        /* also those of a warp's functions */
    ferry_size cpu_gang_bytes;
    ferry_scratch gpu[FERRY_GPU_LANGUAGES];
    ferry_size granted_shared_bytes; /* the runtime's: the dynamic shared memory that the program has opted in to */
} ferry_grid_kernel;

/* Called from constructors and destructors. */
void ferry_grid_register(ferry_grid_kernel *kernel);
void ferry_grid_unregister(ferry_grid_kernel *kernel);
/* Launches it as it was last configured. `values` has the address of each of the function's arguments. */
void ferry_grid_start(ferry_grid_kernel *kernel, void **values);

#endif
