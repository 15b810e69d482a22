/* tiles.c: cuts the loop that is a whole kernel into tiles, so that what they read stays near.
 * On a CPU, a nest that walks one array along its rows and another along its columns goes through square tiles. */
#include "analysis/access.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/schedule.h"
#include "transform/transform.h"

/* Whether some access is contiguous along `index`, and takes longer strides along `other`. */
static bool is_walked_along(access_list accesses, bool only_writes, struct symbol *index, struct symbol *other)
{
    poly stride, rest;
    LIST_EACH(access, accesses)
        if ((access->is_write || !only_writes) && access_is_dense(access, index) && !access_is_dense(access, other) &&
            poly_split(access_offset(access), use(other), &stride, &rest) && !poly_is_zero(stride))
            return true;
    return false;
}

static void tile_squares(struct scheduler *scheduler, struct stmt *stmt)
{
    struct construct *loop = stmt->construct;
    if (loop->nest.count < 2 || holds_loop(stmt->body) || loop->privates.count)
        return;
    struct dimension *rows = &loop->nest.items[loop->nest.count - 2], *columns = rows + 1;
    access_list accesses = accesses_of(stmt);
    usage changed = usage_of(stmt);
    if (!rises_by_one(rows, changed) || !rises_by_one(columns, changed) ||
        !is_walked_along(accesses, false, rows->index, columns->index) ||
        !is_walked_along(accesses, false, columns->index, rows->index))
        return;
    /* Reads can go through a panel, so the writes choose the direction. */
    if (is_walked_along(accesses, true, rows->index, columns->index) &&
        !is_walked_along(accesses, true, columns->index, rows->index)) {
        struct dimension written = *rows;
        *rows = *columns;
        *columns = written;
    }
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    struct dimension row = split_dimension(rows, build_long(FERRY_PANEL_SIDE, stmt->first), block),
                     column = split_dimension(columns, build_long(FERRY_PANEL_SIDE, stmt->first), block);
    /* The checker does not see what the runtime reads. */
    struct stmt *staged =
        scheduler->options->checks_mappings ? NULL : read_through_panels(block, &row, &column, stmt->body);
    append(block, dimension_as_loop(
                      &row, new_parallel_loop(column, LEVEL_VECTOR, (private_list){0}, staged ? staged : stmt->body)));
    stmt->body = block;
    scheduler->is_tiled = true;
    if (scheduler->options->info)
        note_at(stmt->first, "on a CPU, it runs in tiles of %d by %d%s", FERRY_PANEL_SIDE, FERRY_PANEL_SIDE,
                staged ? ", and reads columns through a transposed copy" : "");
}

void tile_for_cpu(struct scheduler *scheduler)
{
    struct stmt *body = scheduler->body;
    if (!is_one_loop(scheduler, body) || scheduler->options->optimization < 2)
        return;
    body->construct->operands = (expr_list){0};
    if (!scheduler->options->checks_mappings)
        unroll_short_rows(body);
    tile_squares(scheduler, body);
    if (!scheduler->is_tiled && !scheduler->options->checks_mappings)
        tile_for_reuse(body);
}
