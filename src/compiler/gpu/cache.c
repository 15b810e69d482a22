/* cache.c: staging in shared memory. A block takes a tile of the loop, and first copies what the loop's `cache`
 * directive says that the tile will read.
 *
 *     loop (i) cache(a[i - 1:3]) { b[i] = a[i - 1] + a[i + 1]; }
 * becomes
 *     loop gang (tile) {
 *         loop thread (k) { cached[k] = a[tile - 1 + k]; }
 *         loop thread (i in tile) { b[i] = cached[i - tile] + cached[i - tile + 2]; }
 *     }
 */
#include "analysis/access.h"
#include "c/diagnostic.h"
#include "gpu/gpu.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"

enum { STAGED_ITERATIONS = 128, MOST_STAGED_BYTES = 8 << 10 };

struct stage {
    struct symbol *array, *copy;
    struct expr *first, *length;
};

/* An element outside the section still comes from the array. */
static bool read_staged(struct expr *expr, void *context)
{
    const struct stage *stage = context;
    if (expr->kind == EXPR_ADDRESS)
        return false;
    if (expr->kind != EXPR_INDEX || named_variable(expr->operands.items[0]) != stage->array || has_side_effects(expr))
        return true;
    struct expr *offset = fold(OP_SUBTRACT, clone_expr(expr->operands.items[1]), clone_expr(stage->first));
    struct expr *is_inside =
        build_binary(OP_LESS, build_conversion(clone_expr(offset), type_basic(TYPE_ULONG)), clone_expr(stage->length));
    *expr = *build_choice(is_inside, build_index(use(stage->copy), offset), clone_expr(expr));
    return false;
}

/* How far the section moves with each iteration, 0 or 1; or -1 if it cannot be staged. */
static long staging_slope(struct stmt *loop, struct expr *section)
{
    if (section->kind != EXPR_SECTION || section->operands.items[3] || !type_is_arithmetic(section->type))
        return -1;
    struct symbol *array = named_variable(section_base(section)), *index = loop->construct->nest.items[0].index;
    const struct expr *length = section_length(section);
    usage uses = usage_of(loop->body);
    if (!array || may_change(uses, array) || usage_find(uses, array).is_declared || !length ||
        length->kind != EXPR_INTEGER || length->integer < 1 ||
        (length->integer + STAGED_ITERATIONS) * type_size(section->type) > MOST_STAGED_BYTES ||
        !is_invariant(section_lower(section), uses))
        return -1;
    /* With an unsigned i, the i - 1 of the first iteration may wrap to an element far outside the array. */
    const struct expr *start = without_conversions(section_lower(section));
    if (start->kind != EXPR_NAME && start->type->kind == TYPE_UINT)
        return -1;
    /* Where a test of the index guards a read, the section may reach past the array's edge. */
    LIST_EACH(access, accesses_of(loop))
        if ((access->is_write || access->is_fenced_off) && (!access->base || root_variable(access->base) == array))
            return -1;
    struct stmt *probe = new_expression(build_index(use(array), section_lower(section)));
    access_list lower = accesses_of(dimension_as_loop(&loop->construct->nest.items[0], probe));
    poly slope, rest;
    long constant;
    bool is_linear =
        lower.count && poly_split(lower.items[lower.count - 1].subscripts.items[0].value, use(index), &slope, &rest);
    return is_linear && poly_is_constant(slope, &constant) && (constant == 0 || constant == 1) ? constant : -1;
}

static void stage_section(struct stmt *block, const struct dimension *tile, struct expr *section, long slope,
                          struct stmt *body)
{
    const struct token *at = section->first;
    struct expr *lower = section_lower(section), *length = section_length(section);
    replace_in_expr(lower, use(tile->index), tile->first);
    struct expr *others =
        fold(OP_SUBTRACT, fold(OP_SUBTRACT, clone_expr(tile->bound), clone_expr(tile->first)), build_long(1, at));
    const struct type *type = type_array(type_unqualified(section->type), length->integer + slope * STAGED_ITERATIONS);
    struct stage stage = {.array = named_variable(section_base(section)), .copy = new_variable("cached", type, at)};
    stage.first = append_value(block, "first", lower);
    stage.length = append_value(block, "length", slope ? fold(OP_ADD, length, others) : length);
    append(block, new_declaration(stage.copy, NULL));
    struct symbol *element = new_variable("element", LONG_TYPE, at);
    struct expr *source = build_index(use(stage.array), fold(OP_ADD, clone_expr(stage.first), use(element)));
    struct dimension all = {element, build_long(0, at), clone_expr(stage.length), build_long(1, at), OP_LESS};
    append(block, new_parallel_loop(all, LEVEL_THREAD, (private_list){0},
                                    new_expression(build_assign(build_index(use(stage.copy), use(element)), source))));
    visit_stmt(body, &(struct visitor){.expr = read_staged, .context = &stage});
}

static void stage_cached(struct scheduler *scheduler, struct stmt *stmt)
{
    struct construct *loop = stmt->construct;
    bool can_tile = loop->nest.count == 1 && has_only_reductions(loop) && !scheduler->kernel->privates.count &&
                    (loop->is_free || (loop->levels & LEVEL_THREAD)) &&
                    rises_by_one(&loop->nest.items[0], usage_of(stmt));
    expr_list sections = {0};
    LIST(long) slopes = {0};
    LIST_EACH(section, loop->operands) {
        long slope = can_tile ? staging_slope(stmt, *section) : -1;
        if (scheduler->options->info)
            note_at(stmt->first, "on a GPU, '%s' is %s", root_variable(*section)->name,
                    slope < 0 ? "left to the hardware's cache" : "staged in shared memory");
        if (slope >= 0) {
            LIST_PUSH(sections, *section);
            LIST_PUSH(slopes, slope);
        }
    }
    if (!sections.count)
        return;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    struct dimension tile = split_dimension(&loop->nest.items[0], STAGED_ITERATIONS, block);
    for (int i = 0; i < sections.count; i++)
        stage_section(block, &tile, sections.items[i], slopes.items[i], stmt->body);
    append(block, new_parallel_loop(tile, LEVEL_THREAD, loop->privates, stmt->body));
    stmt->body = block;
    loop->levels = LEVEL_GANG;
    loop->is_free = false;
    scheduler->is_tiled = true;
}

void stage_cached_sections(struct scheduler *scheduler)
{
    if (!is_one_loop(scheduler, scheduler->body))
        return;
    stage_cached(scheduler, scheduler->body);
    scheduler->body->construct->operands = (expr_list){0};
}
