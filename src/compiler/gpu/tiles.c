/* tiles.c: chooses the tiled version of a nest: tiles of a block for a contraction or a transposition, and else strips.
 *
 *     loop gang thread (i) (j) body    becomes    if (@in_tiles) tiled version else grid-stride loop
 */
#include "gpu/tiles.h"

#include "analysis/analysis.h"
#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "support/text.h"
#include "transform/transform.h"

enum { LARGEST_VARIABLE = 256 };

struct stmt *new_unrolled_loop(struct symbol *index, struct expr *bound, int step, int copies, struct stmt *body)
{
    const struct token *at = index->token;
    struct stmt *loop =
        new_counted_loop(index, build_integer(0, INT_TYPE, at), bound, build_integer(step, INT_TYPE, at), body);
    return new_hint(copies ? arena_format("unroll %d", copies) : "unroll", loop, at);
}

poly stride_along(const struct access *access, struct symbol *index)
{
    poly stride, rest;
    return poly_split(access_offset(access), use(index), &stride, &rest) ? stride : NULL;
}

bool mentions_an_index(const struct nest *nest, poly p)
{
    LIST_EACH(dimension, nest->loop->construct->nest)
        if (poly_mentions(p, dimension->index))
            return true;
    return false;
}

static bool is_multiple(poly bytes, long size)
{
    LIST_EACH(term, bytes->terms)
        if (term->factor % size)
            return false;
    return true;
}

struct expr *affine_place(const struct nest *nest, const struct access *access)
{
    struct expr *place = access->expr;
    struct subscript offset = byte_offset(access->subscripts);
    if (!access->base || !offset.value || offset.assumed.count || !is_memory_place(place) || !is_quiet(place) ||
        !type_is_arithmetic(place->type) || access->is_in_union || !is_multiple(offset.value, type_size(place->type)) ||
        (place->kind == EXPR_MEMBER && place->member->is_bit_field))
        return NULL;
    if (!mentions_an_index(nest, offset.value)) /* then it may be an atom of another's polynomial */
        return NULL;
    place = written_out(nest->definitions, place);
    return needs_variable_of(place, usage_of(nest->loop->body)) ? NULL : place;
}

struct expr *displaced(const struct expr *place, poly bytes)
{
    struct polynomial elements = {0};
    LIST_EACH(term, bytes->terms)
        LIST_PUSH(elements.terms, (struct term){term->factor / type_size(place->type), term->atoms});
    return build_index(build_address(clone_expr(place)), poly_expr(&elements, place->first));
}

/* ---- Choosing ---- */

static struct nest copy_of_nest(const struct walk *w)
{
    struct stmt *body = clone_apart(w->body);
    simplify_for_gpu(body);
    struct stmt *loop = new_construct(CONSTRUCT_LOOP, flattened(body), w->at);
    loop->construct->nest = w->loop->nest;
    return (struct nest){
        w, w->scheduler->form->variants, loop, usage_of(loop), accesses_of(loop), definitions_of(loop)};
}

/* Tells the runtime how long an axis is. */
static void set_extent(const struct nest *nest, int axis, const struct dimension *dimension)
{
    struct variant_options *options = nest->options;
    const struct kernel *kernel = nest->walk->scheduler->kernel;
    LIST_EACH(original, options->nest)
        dimension = dimension && dimension->index == original->index ? original : dimension;
    struct expr *count = dimension ? dimension_count(dimension) : build_long(1, nest->walk->at);
    options->extents[axis] = host_estimate(kernel, count);
    options->tiling.is_exact &= is_argument_value(kernel, count);
}

static struct stmt *in_strips(const struct nest *nest, range_runner *deal)
{
    const struct walk *w = nest->walk;
    int which = 0, length = plan_thread_strips(nest, &which);
    if (!length)
        return NULL;
    nest->options->tiling = (ferry_tiling){length, length, .axes = {{1, true}, {1, false}}};
    set_extent(nest, ROWS, &w->loop->nest.items[which]);
    set_extent(nest, COLUMNS, NULL);
    if (w->scheduler->options->info && nest->options->width == 1)
        note_at(w->at, "on a GPU, a large launch gives each thread strips of %d iterations along '%s'", length,
                w->loop->nest.items[which].index->name);
    return new_if(build_intrinsic(INTRINSIC_IN_TILES, w->at), run_thread_strips(nest, which, length, deal), NULL);
}

static void note_tiles(const struct walk *w, const struct block_tiles *tiles)
{
    const ferry_tiling *tiling = &tiles->tiling;
    struct text names = {0};
    symbol_list arrays = {0};
    LIST_EACH(panel, tiles->panels)
        symbols_add(&arrays, panel->array);
    LIST_EACH(array, arrays)
        text_format(&names, "%s'%s'", names.length ? ", " : "", (*array)->name);
    note_at(w->at, "on a GPU, a large launch runs in tiles of up to %d by %d, and reads %s through shared memory",
            tiling->axes[ROWS].threads * (tiling->axes[ROWS].grows ? tiling->most_side : 1),
            tiling->axes[COLUMNS].threads * (tiling->axes[COLUMNS].grows ? tiling->most_side : 1), text_string(&names));
}

/* The plan counts on two iterations along each axis. The runtime sees to that if it knows their numbers. */
static struct stmt *in_block_tiles(const struct nest *nest, struct block_tiles *tiles)
{
    const struct walk *w = nest->walk;
    struct expr *test = build_intrinsic(INTRINSIC_IN_TILES, w->at), *checked = clone_expr(test);
    nest->options->tiling = tiles->tiling;
    nest->options->tiling.is_exact = nest->options->is_counted;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        const struct dimension *dimension = axis == DEPTH ? (tiles->inner.index ? &tiles->inner : NULL)
                                            : tiles->dimensions[axis] == NO_AXIS
                                                ? NULL
                                                : &w->loop->nest.items[tiles->dimensions[axis]];
        set_extent(nest, axis, dimension);
        if (dimension && tiles->inner.index)
            checked = build_both(checked, build_binary(OP_GREATER, dimension_count(dimension), build_long(1, w->at)));
    }
    if (w->scheduler->options->info)
        note_tiles(w, tiles);
    return new_if(nest->options->tiling.is_exact ? test : checked, run_block_tiles(nest, tiles), NULL);
}

static bool may_be_tiled(const struct walk *w)
{
    const struct scheduler *scheduler = w->scheduler;
    const struct options *options = scheduler->options;
    if (!scheduler->form->variants->parted.count)
        return false;
    if (w->loop->has_lane_groups || w->iteration.start || w->iteration.last || options->checks_mappings ||
        scheduler->kernel->region->spread || holds_construct(w->body, ~0U) || holds_statement(w->body, STMT_LABEL) ||
        !has_only_pure_calls(w->body))
        return false;
    LIST_EACH(used, usage_of(w->body))
        if (used->is_declared && (used->symbol->has_static_storage || type_is_variably_modified(used->symbol->type) ||
                                  type_size(used->symbol->type) > LARGEST_VARIABLE))
            return false;
    return true;
}

struct stmt *tiled_version(const struct walk *w, range_runner *deal)
{
    if (!may_be_tiled(w))
        return NULL;
    struct nest nest = copy_of_nest(w);
    struct block_tiles tiles;
    if (holds_loop(w->body))
        return plan_contraction(&nest, &tiles) ? in_block_tiles(&nest, &tiles) : NULL;
    return plan_transposition(&nest, &tiles) ? in_block_tiles(&nest, &tiles) : in_strips(&nest, deal);
}
