/* grids.c: on a GPU, a block is a gang, and the kernel's code is one fork of it.
 *
 *     shared variables; fork { the thread's and the block's indices; code }
 */
#include "schedule/grids.h"

#include "ir/grid.h"
#include "normalise/normalise.h"

static struct stmt *forked(const struct thread_code *code, struct stmt *body)
{
    struct stmt *form = new_stmt(STMT_BLOCK, body->first), *fork = new_construct(CONSTRUCT_FORK, body, body->first);
    fork->construct->forks = true;
    LIST_EACH(shared, code->shared)
        append(form, new_declaration(*shared, NULL));
    append(form, fork);
    return form;
}

/* The launch has one dimension, so that it can be cut into batches of blocks, and those into slices of threads. */
static struct stmt *with_flat_indices(const struct grid *grid, const struct thread_code *code)
{
    const struct token *at = grid->function->token;
    struct stmt *body = new_stmt(STMT_BLOCK, at);
    struct expr *in_slice = build_conversion(build_intrinsic(INTRINSIC_GPU_THREAD, at), type_basic(TYPE_UINT));
    declare_indices(grid, body, fold(OP_ADD, grid_argument(grid, FERRY_FIRST_THREAD), in_slice), FERRY_BLOCK_EXTENTS,
                    code->thread);
    declare_indices(grid, body,
                    fold(OP_ADD, grid_argument(grid, FERRY_FIRST_BLOCK), build_intrinsic(INTRINSIC_GPU_BLOCK, at)),
                    FERRY_GRID_EXTENTS, code->block);
    append(body, code->body);
    remove_returns(body, NULL);
    return body;
}

void schedule_grids_for_gpus(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        const struct thread_code *cuda = &grid->codes[GRID_ON_CUDA], *opencl = &grid->codes[GRID_ON_OPENCL];
        grid->gpu[FERRY_CUDA] = forked(cuda, cuda->body);
        grid->gpu[FERRY_OPENCL] = forked(opencl, with_flat_indices(grid, opencl));
    }
}
