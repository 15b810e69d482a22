/* tiles.c: chooses the tiled version of a nest, and makes the simplest kind, which is strip mining with unrolling:
 *
 *     loop (i) (j) b[i][j] = a[i - 1][j] + a[i + 1][j];
 * becomes
 *     loop (strip) (j) unrolled for (i = 4 * strip; i < 4 * strip + 4; i++) b[i][j] = a[i - 1][j] + a[i + 1][j];
 *
 * A thread then has the loads of several iterations in flight, and a stencil's neighbouring rows stay in registers.
 * The iterations of a single loop's strip lie a warp apart, so that accesses still coalesce. */
#include "gpu/tiles.h"

#include "analysis/analysis.h"
#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "support/text.h"
#include "transform/transform.h"

enum {
    WARP = 32,
    LONG_STRIP = 4,
    SHORT_STRIP = 2,
    FEW_LOADS = 10,
    MANY_LOADS = 24,
    MOST_NODES = 500,
    LARGEST_VARIABLE = 256
};

struct stmt *new_unrolled_loop(struct symbol *index, struct expr *bound, int step, int copies, struct stmt *body)
{
    const struct token *at = index->token;
    struct stmt *loop =
        new_counted_loop(index, build_integer(0, INT_TYPE, at), bound, build_integer(step, INT_TYPE, at), body);
    return new_hint(copies ? arena_format("unroll %d", copies) : "unroll", loop, at);
}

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

/* ---- Strips ---- */

/* How many loads the next iteration along `index` repeats from another row. */
static int count_reuse(access_list accesses, struct symbol *index)
{
    int count = 0;
    LIST_EACH(access, accesses) {
        poly stride, rest;
        if (access->is_write || !poly_split(access_offset(access), use(index), &stride, &rest) || poly_is_zero(stride))
            continue;
        bool is_repeated = false;
        LIST_EACH(other, accesses)
            is_repeated = is_repeated || (expr_equal(other->base, access->base) &&
                                          poly_equal(access_offset(other), poly_add(access_offset(access), stride)));
        count += is_repeated;
    }
    return count;
}

static int count_loads(access_list accesses)
{
    int count = 0;
    LIST_EACH(access, accesses) {
        bool is_new = access->is_read && !(access->base && poly_is_constant(access_offset(access), &(long){0}));
        for (const struct access *earlier = accesses.items; is_new && earlier < access; earlier++)
            is_new = !expr_equal(earlier->expr, access->expr);
        count += is_new;
    }
    return count;
}

/* Returns the length of a strip, or 0. */
static int plan_strips(const struct nest *nest, int *dimension)
{
    dimension_list all = nest->loop->construct->nest;
    int loads = count_loads(nest->accesses), most = -1;
    if (holds_loop(nest->loop->body) || !loads || loads > MANY_LOADS || tree_size(nest->loop->body) > MOST_NODES)
        return 0;
    for (int i = 0; i < (all.count > 1 ? all.count - 1 : 1); i++) {
        int reuse = all.count > 1 ? count_reuse(nest->accesses, all.items[i].index) : 0;
        if (reuse >= most && rises_by_one(&all.items[i], nest->uses)) {
            most = reuse;
            *dimension = i;
        }
    }
    if (most < 0)
        return 0;
    return loads - most <= (most ? FEW_LOADS : LONG_STRIP) ? LONG_STRIP : most ? SHORT_STRIP : 0;
}

static struct stmt *run_strip(const struct nest *nest, struct symbol *index, struct expr *start, struct expr *length,
                              int spacing, int copies)
{
    struct symbol *offset = new_variable("offset", INT_TYPE, index->token);
    struct stmt *turn = new_stmt(STMT_BLOCK, index->token);
    append(turn, new_declaration(index, build_binary(OP_ADD, clone_expr(start), use(offset))));
    append(turn, nest->loop->body);
    return new_unrolled_loop(offset, build_conversion(length, INT_TYPE), spacing, copies, clone_apart(turn));
}

static struct stmt *run_strips(const struct nest *nest, int which, range_runner *deal)
{
    struct walk w = *nest->walk;
    const struct dimension rows = w.loop->nest.items[which];
    int spacing = w.loop->nest.count > 1 ? 1 : WARP;
    struct stmt *block = new_stmt(STMT_BLOCK, w.at);
    struct expr *side = build_intrinsic(INTRINSIC_TILE_SIDE, w.at), *count = w.counts[which];
    struct expr *length = append_value(block, "length", fold(OP_MULTIPLY, clone_expr(side), build_long(spacing, w.at)));
    struct expr *rounded = fold(OP_ADD, clone_expr(count), fold(OP_SUBTRACT, clone_expr(length), build_long(1, w.at)));
    struct expr *strips = append_value(
        block, "strips", fold(OP_MULTIPLY, fold(OP_DIVIDE, rounded, clone_expr(length)), build_long(spacing, w.at)));
    struct symbol *strip =
        new_variable("strip", type_size(rows.index->type) > 4 ? LONG_TYPE : type_basic(TYPE_UINT), w.at);

    w.body = new_stmt(STMT_BLOCK, w.at);
    struct expr *top = fold(OP_MULTIPLY, fold(OP_BIT_AND, use(strip), build_long(-spacing, w.at)), side);
    top = append_value(w.body, "top", fold(OP_ADD, top, fold(OP_BIT_AND, use(strip), build_long(spacing - 1, w.at))));
    struct expr *left = append_value(w.body, "left", fold(OP_SUBTRACT, clone_expr(count), clone_expr(top)));
    struct expr *start = append_value(w.body, "start", dimension_value(&rows, top));
    struct expr *is_whole =
        build_binary(OP_GREATER, clone_expr(left), fold(OP_SUBTRACT, clone_expr(length), build_long(spacing, w.at)));
    append(w.body, new_if(is_whole, run_strip(nest, rows.index, start, length, spacing, 0),
                          run_strip(nest, rows.index, start, left, spacing, 1)));

    int depth = w.loop->nest.count;
    w.loop = arena_copy(w.loop, sizeof *w.loop);
    w.loop->nest.items = arena_copy(w.loop->nest.items, sizeof rows * (size_t)depth);
    w.loop->nest.items[which] =
        (struct dimension){strip, build_integer(0, strip->type, w.at), strips, build_long(1, w.at), OP_LESS};
    w.counts = arena_copy(w.counts, sizeof(struct expr *) * (size_t)depth);
    w.counts[which] = strips;
    w.total = build_long(1, w.at);
    for (int i = 0; i < depth; i++)
        w.total = fold(OP_MULTIPLY, w.total, clone_expr(w.counts[i]));
    w.total = append_value(block, "total", w.total);
    append(block, deal(&w, build_long(0, w.at), clone_expr(w.total)));
    return block;
}

static struct stmt *in_strips(const struct nest *nest, range_runner *deal)
{
    const struct walk *w = nest->walk;
    int which = 0, length = plan_strips(nest, &which);
    if (!length)
        return NULL;
    nest->options->tiling = (ferry_tiling){length, length, .axes = {{1, true}, {1, false}}};
    set_extent(nest, ROWS, &w->loop->nest.items[which]);
    set_extent(nest, COLUMNS, NULL);
    if (w->scheduler->options->info && nest->options->width == 1)
        note_at(w->at, "on a GPU, a large launch gives each thread strips of %d iterations along '%s'", length,
                w->loop->nest.items[which].index->name);
    return new_if(build_intrinsic(INTRINSIC_IN_TILES, w->at), run_strips(nest, which, deal), NULL);
}

/* ---- Tiles of a block ---- */

static void note_tiles(const struct walk *w, const struct block_tiles *tiles)
{
    const ferry_tiling *tiling = &tiles->tiling;
    struct text names = {0};
    symbol_list arrays = {0};
    LIST_EACH(panel, tiles->panels)
        symbols_add(&arrays, root_variable(panel->load));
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
