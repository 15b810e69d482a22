/* cache.c: staging in shared memory. A block takes a tile of the loop, and first copies what the loop's `cache`
 * directive says that the tile will read.
 *
 *     loop (i) cache(a[i - 1:3]) { b[i] = a[i - 1] + a[i + 1]; }
 * becomes
 *     loop gang (tile) {
 *         loop thread (k) { cached[k] = a[tile - 1 + k]; }
 *         loop thread (i in tile) { b[i] = cached[i - tile] + cached[i - tile + 2]; }
 *     }
 *
 * Only what an iteration reads before it may write the same memory comes from the copy. */
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "c/diagnostic.h"
#include "gpu/gpu.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum { LONG_TILE = 1024, SHORT_TILE = 256, MOST_STAGED_BYTES = 16 << 10 };

struct stage {
    struct symbol *array, *copy;
    const struct access *read; /* one of the array's */
    struct expr *lower;        /* of the part that one iteration stages */
    long length, element_bytes;
    bool moves;         /* by one element with each iteration; else it stays */
    struct expr *first; /* of the tile's part */
    const struct options *options;
};

/* ---- What to stage ---- */

static bool is_read_of(const struct access *access, const struct symbol *array)
{
    return access->base && named_variable(access->base) == array && access->subscripts.count == 1 && !access->is_write;
}

/* A section may reach past the array's edge where tests guard the reads. So it is cut down to the elements between the
 * first and the last that every iteration reads. */
static void keep_certain_part(struct stage *stage, struct symbol *index, poly lower, access_list accesses)
{
    long first = stage->length, last = -1, low, high;
    LIST_EACH(access, accesses) {
        if (!is_read_of(access, stage->array) || access->conditions || access->is_fenced_off)
            continue;
        struct footprint read = footprint_of(access, access->subscripts.items[0], span_around(access, index), 0);
        if (read.is_tight && !read.assumptions.count && !read.conditions.count && poly_gap(read.low, lower, &low) &&
            poly_gap(read.high, lower, &high)) {
            first = low < first ? low : first;
            last = high > last ? high : last;
        }
    }
    first = first > 0 ? first : 0;
    stage->length = (last < stage->length ? last + 1 : stage->length) - first;
    stage->lower = fold(OP_ADD, stage->lower, build_long(first, stage->lower->first));
}

/* False if the section cannot be staged, or nothing in it is read twice. */
static bool plan_stage(struct stmt *loop, struct expr *section, struct stage *stage)
{
    if (section->kind != EXPR_SECTION || section->operands.items[3] || !type_is_arithmetic(section->type) ||
        (section->type->qualifiers & QUALIFIER_VOLATILE))
        return false;
    struct symbol *array = named_variable(section_base(section)), *index = loop->construct->nest.items[0].index;
    const struct expr *length = section_length(section);
    usage uses = usage_of(loop->body);
    if (!array || (array->type->kind == TYPE_POINTER && may_change(uses, array)) ||
        usage_find(uses, array).is_declared || find_private(loop->construct->privates, array) || !length ||
        length->kind != EXPR_INTEGER || !is_invariant(section_lower(section), uses))
        return false;
    *stage = (struct stage){array, .lower = section_lower(section), .length = length->integer,
                            .element_bytes = type_size(section->type), .options = stage->options};
    access_list accesses = accesses_of(loop);
    LIST_EACH(access, accesses)
        if (is_read_of(access, array) && !access->conditions && !access->is_fenced_off)
            stage->read = access;
    no_wrap_list assumed = {0};
    poly lower = affine_form(NULL, stage->lower, &assumed), slope, rest;
    long step;
    if (!stage->read || assumed.count || !poly_split(lower, use(index), &slope, &rest) ||
        !poly_is_constant(slope, &step) || step < 0 || step > 1)
        return false;
    stage->moves = step;
    if (stage->moves)
        keep_certain_part(stage, index, lower, accesses);
    return stage->length > stage->moves;
}

static long staged_length(const struct stage *stage, long tile)
{
    return stage->length + (stage->moves ? tile - 1 : 0);
}

/* ---- Reading the copy ---- */

/* An element outside the iteration's own part still comes from the array. That test is mostly between constants. */
static bool read_staged(struct expr *expr, void *context)
{
    const struct stage *stage = context;
    if (expr->kind == EXPR_ADDRESS)
        return false;
    if (expr->kind != EXPR_INDEX || named_variable(expr->operands.items[0]) != stage->array || has_side_effects(expr))
        return true;
    struct expr *subscript = expr->operands.items[1];
    no_wrap_list assumed = {0};
    poly gap = poly_subtract(affine_form(NULL, subscript, &assumed), affine_form(NULL, stage->lower, &assumed));
    struct expr *offset = gap && !assumed.count ? poly_expr(gap, expr->first)
                                                : fold(OP_SUBTRACT, clone_expr(subscript), clone_expr(stage->lower));
    struct expr *is_inside =
        build_binary(OP_LESS, build_conversion(offset, type_basic(TYPE_ULONG)), build_long(stage->length, expr->first));
    struct expr *position =
        build_conversion(fold(OP_SUBTRACT, clone_expr(subscript), clone_expr(stage->first)), INT_TYPE);
    overwrite(expr, build_conversion(build_choice(is_inside, build_index(use(stage->copy), position), clone_expr(expr)),
                                     type_unqualified(expr->type)));
    return false;
}

static bool may_write(const struct stage *stage, struct stmt *stmt)
{
    LIST_EACH(access, accesses_of(stmt))
        if ((access->is_write || access->is_atomic) && may_alias(access, stage->read, stage->options))
            return true;
    return effects_of_calls(stmt).kinds & (EFFECT_WRITES | EFFECT_UNSEEN);
}

/* Returns false once the array may have been written. */
static bool redirect_reads(struct stage *stage, struct stmt *stmt)
{
    const struct visitor reader = {.expr = read_staged, .context = stage};
    if (!may_write(stage, stmt)) {
        visit_stmt(stmt, &reader);
        return true;
    }
    struct expr *store = stmt->kind == STMT_EXPRESSION && is_store(stmt->expr) ? stmt->expr : NULL;
    struct expr *value = store && store->operands.count > 1 ? store->operands.items[1] : NULL;
    if (value && !may_write(stage, new_expression(value)))
        visit_expr(value, &reader);
    for (int i = 0;
         stmt->kind == STMT_BLOCK && i < stmt->children.count && redirect_reads(stage, stmt->children.items[i]);)
        i++;
    return false;
}

static bool is_read_first(struct stage stage, struct stmt *body)
{
    struct stmt *trial = clone_stmt(body);
    stage.copy = new_variable("cached", type_array(stage.read->expr->type, 1), body->first);
    stage.first = stage.lower;
    redirect_reads(&stage, trial);
    return stmt_mentions(trial, stage.copy);
}

static void fill_copy(struct stmt *block, const struct dimension *tile, long tile_length, struct stage *stage)
{
    const struct token *at = stage->lower->first;
    struct expr *lower = clone_expr(stage->lower), *length = build_long(stage->length - stage->moves, at);
    replace_in_expr(lower, use(tile->index), tile->first);
    if (stage->moves)
        length = fold(OP_ADD, length, fold(OP_SUBTRACT, clone_expr(tile->bound), clone_expr(tile->first)));
    const struct type *type = type_array(type_unqualified(stage->read->expr->type), staged_length(stage, tile_length));
    stage->copy = new_variable("cached", type, at);
    stage->first = append_value(block, "first", lower);
    append(block, new_declaration(stage->copy, NULL));
    struct symbol *element = new_variable("element", INT_TYPE, at);
    struct expr *source = build_index(use(stage->array), fold(OP_ADD, clone_expr(stage->first), use(element)));
    struct dimension all = {element, build_integer(0, INT_TYPE, at), build_conversion(length, INT_TYPE),
                            build_long(1, at), OP_LESS};
    append(block, new_parallel_loop(all, LEVEL_THREAD, (private_list){0},
                                    new_expression(build_assign(build_index(use(stage->copy), use(element)), source))));
}

void stage_cached_sections(struct scheduler *scheduler)
{
    struct stmt *stmt = scheduler->body;
    if (!is_one_loop(scheduler, stmt))
        return;
    struct construct *loop = stmt->construct;
    bool can_tile = loop->nest.count == 1 && has_only_reductions(loop) && !scheduler->kernel->privates.count &&
                    (loop->is_free || (loop->levels & LEVEL_THREAD)) && !holds_statement(stmt, STMT_LABEL) &&
                    rises_by_one(&loop->nest.items[0], usage_of(stmt));
    LIST(struct stage) stages = {0};
    long short_bytes = 0, long_bytes = 0;
    LIST_EACH(section, loop->operands) {
        struct stage stage = {.options = scheduler->options};
        bool is_staged = can_tile && plan_stage(stmt, *section, &stage) && is_read_first(stage, stmt->body) &&
                         stage.length < MOST_STAGED_BYTES &&
                         short_bytes + staged_length(&stage, SHORT_TILE) * stage.element_bytes <= MOST_STAGED_BYTES;
        if (scheduler->options->info)
            note_at(stmt->first, "on a GPU, '%s' is %s", root_variable(*section)->name,
                    is_staged ? "staged in shared memory" : "left to the hardware's cache");
        if (!is_staged)
            continue;
        LIST_PUSH(stages, stage);
        short_bytes += staged_length(&stage, SHORT_TILE) * stage.element_bytes;
        long_bytes += staged_length(&stage, LONG_TILE) * stage.element_bytes;
    }
    loop->operands = (expr_list){0};
    if (!stages.count)
        return;
    long tile_length = long_bytes <= MOST_STAGED_BYTES ? LONG_TILE : SHORT_TILE;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    struct dimension tile = split_dimension(&loop->nest.items[0], build_long(tile_length, block->first), block);
    LIST_EACH(stage, stages) {
        fill_copy(block, &tile, tile_length, stage);
        redirect_reads(stage, stmt->body);
    }
    append(block, new_parallel_loop(tile, LEVEL_THREAD, loop->privates, stmt->body));
    stmt->body = block;
    loop->levels = LEVEL_GANG;
    loop->is_free = false;
    scheduler->is_tiled = true;
}
