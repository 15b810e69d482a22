/* shapes.c: versioning on the block's shape. If all of a unit's launches give a kernel the same constant block, CPUs
 * get a second copy of its code with that block's extents as constants. Short rows then need no test for their ends.
 *
 *     for (gap = extent_x / 2; gap; gap /= 2) s[y * extent_x + x] += ...
 * becomes, for blocks of 256 by 1 by 1,
 *     for (gap = 256 / 2; gap; gap /= 2) s[0 * 256 + x] += ...
 */
#include "cpu/block/block.h"

void specialise_block_shapes(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        if (!grid->usual_block[0] || module->options->optimization < 2 || module->options->checks_mappings ||
            holds_statement(grid->codes[GRID_ON_CPU].body, STMT_LABEL))
            continue;
        const struct token *at = grid->function->token;
        struct thread_code *code = &grid->shaped;
        *code = grid->codes[GRID_ON_CPU];
        code->body = clone_apart(code->body);
        for (int axis = 0; axis < AXES; axis++) {
            code->extents[axis] = build_integer(grid->usual_block[axis], INT_TYPE, at);
            replace_in_stmt(code->body, grid_argument(grid, FERRY_BLOCK_EXTENTS + axis),
                            build_integer(grid->usual_block[axis], type_basic(TYPE_UINT), at));
            assume_on_entry(code, build_binary(OP_EQUAL, grid_argument(grid, FERRY_BLOCK_EXTENTS + axis),
                                               clone_expr(code->extents[axis])));
            if (grid->usual_block[axis] == 1)
                replace_in_stmt(code->body, use(code->thread[axis]), build_integer(0, INT_TYPE, at));
        }
        LIST_PUSH(module->grid_bodies, code->body);
    }
}
