/* reuse.c: tiling for reuse in registers. Where an inner loop reads the same data for every index of one dimension, a
 * block of that dimension moves inside the row. The vectoriser can then pack that data once for the block, and run
 * several of its iterations in one register tile.
 *
 *     parallel (i, j) for (k) c[i][j] += a[i][k] * b[k][j];
 * becomes
 *     parallel (block, j) for (i in block) for (k) c[i][j] += a[i][k] * b[k][j];
 */
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/form.h"
#include "transform/transform.h"

/* A block is a quarter of its dimension, so that many cores still get long rows. */
enum { BLOCKS = 4, BLOCK_GRAIN = 4, LARGEST_BLOCK = 256, FEWEST_ITERATIONS = 4 };

static bool mentions(const struct access *access, const struct symbol *index)
{
    poly offset = access_offset(access);
    return expr_mentions(access->expr, index) || (offset && poly_mentions(offset, index));
}

/* How many reads move with an inner loop and along the row, and stay put along the dimension. */
static int count_reuse(access_list accesses, const struct dimension *row, const struct dimension *dimension,
                       dimension_list nest)
{
    int count = 0;
    LIST_EACH(access, accesses)
        count += !access->is_write && access->spans && access->spans->index != nest.items[nest.count - 1].index &&
                 mentions(access, access->spans->index) && mentions(access, row->index) &&
                 !mentions(access, dimension->index);
    return count;
}

void tile_for_reuse(struct stmt *stmt)
{
    const struct token *at = stmt->first;
    struct construct *loop = stmt->construct;
    dimension_list nest = loop->nest;
    if (nest.count < 2 || !holds_loop(stmt->body) || !has_only_reductions(loop) ||
        jumps_from(stmt->body, STMT_CONTINUE))
        return;
    access_list accesses = accesses_of(stmt);
    int contiguous = contiguous_dimension(stmt), most = 0;
    struct dimension *row = &nest.items[contiguous < 0 ? nest.count - 1 : contiguous], *chosen = NULL;
    LIST_EACH(dimension, nest) {
        struct expr *count = dimension_count(dimension);
        int reuse = dimension == row ? 0 : count_reuse(accesses, row, dimension, nest);
        if (reuse > most && rises_by_one(dimension, usage_of(stmt)) &&
            (count->kind != EXPR_INTEGER || count->integer >= FEWEST_ITERATIONS)) {
            most = reuse;
            chosen = dimension;
        }
    }
    if (!chosen)
        return;
    struct expr *grains = fold(OP_DIVIDE, dimension_count(chosen), build_long((long)BLOCKS * BLOCK_GRAIN, at));
    struct expr *size = fold(OP_MULTIPLY, fold(OP_ADD, grains, build_long(1, at)), build_long(BLOCK_GRAIN, at));
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct dimension inner = split_dimension(chosen, fold(OP_MIN, size, build_long(LARGEST_BLOCK, at)), block);
    append(block, new_parallel_loop(inner, LEVEL_VECTOR, loop->privates, stmt->body));
    stmt->body = block;
    move_innermost(nest, (int)(row - nest.items));
}
