/* block_tiles.c: shared-memory tiling with register blocking, and a software pipeline. A block takes a tile of the
 * nest, and each thread a few of its iterations, its points. The parts and the panels are those of panels.c:
 *
 *     for (tile = @gang; tile < tiles; tile += @gangs) {
 *         for (point) before;
 *         load the first panels into registers;
 *         for (done = 0; done < n; done += 8) {
 *             store them in shared memory;  barrier;  load the next ones;
 *             for (k = done; k < done + 8; k++) for (point) turn;
 *         }
 *         for (point inside the nest) after;
 *     }
 *
 * Each variable that outlives a part becomes an array over the points (scalar expansion), which unrolling puts in
 * registers. Every iteration keeps the order of its operations. The panels have two buffers, so one barrier serves a
 * round. Past an edge, indices are clamped: the panels and the points repeat the last iteration's work. */
#include "gpu/tiles.h"
#include "ir/loop.h"
#include "ir/tree.h"

enum { WIDEST_ACCESS = 16, MOST_UNROLLED_TURNS = 16 };

struct tiler {
    const struct nest *nest;
    struct block_tiles *tiles;
    const struct token *at;
    const struct dimension *dimensions[TILE_AXES]; /* null for an axis that is absent */
    struct symbol *thread, *buffer;
    struct symbol *lanes[DEPTH], *points[DEPTH]; /* the thread's place in the tile, and the point's among its own */
    struct symbol *origins[TILE_AXES], *left[TILE_AXES]; /* the first index of the tile or round, and how many it has */
};

static struct expr *number(const struct tiler *t, long value)
{
    return build_integer(value, type_basic(TYPE_UINT), t->at);
}

static struct expr *points_along(const struct tiler *t, int axis)
{
    bool grows = t->tiles->tiling.axes[axis].grows;
    return grows ? build_conversion(build_intrinsic(INTRINSIC_TILE_SIDE, t->at), type_basic(TYPE_UINT)) : number(t, 1);
}

static struct expr *threads_along(const struct tiler *t, int axis)
{
    return number(t, t->tiles->tiling.axes[axis].threads);
}

static struct expr *extent_of(const struct tiler *t, int axis)
{
    if (axis == NO_AXIS || axis == DEPTH)
        return number(t, axis == DEPTH ? t->tiles->tiling.depth : 1);
    return build_binary(OP_MULTIPLY, threads_along(t, axis), points_along(t, axis));
}

static struct expr *sum_of_product(struct expr *base, struct expr *a, struct expr *b)
{
    return build_binary(OP_ADD, base, build_binary(OP_MULTIPLY, a, b));
}

/* `rest`, unless no tile reaches past an edge. */
static struct expr *unless_whole(const struct tiler *t, struct expr *whole, struct expr *rest)
{
    return build_choice(build_intrinsic(INTRINSIC_WHOLE_TILES, t->at), whole, rest);
}

/* Starts an axis at `position`, of `count`. */
static void start_axis(struct tiler *t, struct stmt *block, int axis, struct expr *position, struct expr *count)
{
    position = append_value(block, "position", position);
    struct expr *rest = fold(OP_MIN, fold(OP_SUBTRACT, clone_expr(count), clone_expr(position)), extent_of(t, axis));
    t->origins[axis] = axis == DEPTH ? twin_of(t->dimensions[axis]->index) : t->tiles->origins[axis];
    append(block, new_declaration(t->origins[axis], dimension_value(t->dimensions[axis], position)));
    t->left[axis] = append_variable(block, "left",
                                    unless_whole(t, extent_of(t, axis), build_conversion(rest, type_basic(TYPE_UINT))));
}

static void declare_index(const struct tiler *t, struct stmt *block, int axis, struct expr *offset, bool clamps)
{
    if (axis == NO_AXIS || !t->dimensions[axis])
        return;
    if (clamps)
        offset =
            unless_whole(t, clone_expr(offset),
                         build_binary(OP_MIN, offset, build_binary(OP_SUBTRACT, use(t->left[axis]), number(t, 1))));
    if (axis != DEPTH)
        append(block, new_declaration(t->tiles->offsets[axis], clone_expr(offset)));
    struct expr *index = build_binary(OP_ADD, use(t->origins[axis]), build_conversion(offset, INT_TYPE));
    append(block, new_declaration(t->dimensions[axis]->index, index));
}

/* ---- Panels ---- */

/* A thread's points lie a row of threads apart in the nest, so that its stores coalesce. In a contraction's panel they
 * are neighbours, so that one load gets several. */
static struct expr *slot_of(const struct tiler *t, const struct panel *panel, int axis, struct expr *offset)
{
    if (axis == NO_AXIS || axis == DEPTH || !t->dimensions[DEPTH])
        return axis == NO_AXIS ? number(t, 0) : offset;
    struct expr *group =
        build_binary(OP_MIN, points_along(t, axis), number(t, WIDEST_ACCESS / type_size(panel->value->type)));
    struct expr *point = build_binary(OP_DIVIDE, clone_expr(offset), threads_along(t, axis));
    struct expr *lane = build_binary(OP_REMAINDER, offset, threads_along(t, axis));
    struct expr *place =
        sum_of_product(lane, build_binary(OP_DIVIDE, clone_expr(point), clone_expr(group)), threads_along(t, axis));
    return sum_of_product(build_binary(OP_REMAINDER, point, clone_expr(group)), place, group);
}

static struct expr *shared_element(const struct tiler *t, const struct panel *panel, struct expr *major,
                                   struct expr *minor)
{
    struct expr *buffer = build_index(use(panel->shared), use(t->buffer));
    return build_index(build_index(buffer, slot_of(t, panel, panel->major, major)),
                       slot_of(t, panel, panel->minor, minor));
}

/* A thread's share of one panel: from memory to its registers, or else from those to shared memory. The
 * length of the dense axis divides the number of threads. */
static struct stmt *move_panel(const struct tiler *t, const struct panel *panel, bool loads)
{
    struct symbol *part = new_variable("part", INT_TYPE, t->at);
    struct stmt *turn = new_stmt(STMT_BLOCK, t->at), *move = new_stmt(STMT_BLOCK, t->at);
    struct expr *size = build_binary(OP_MULTIPLY, extent_of(t, panel->major), extent_of(t, panel->minor));
    struct symbol *element =
        append_variable(turn, "element", sum_of_product(use(t->thread), use(part), number(t, TILE_THREADS)));
    struct expr *run = extent_of(t, panel->is_dense_along_major ? panel->major : panel->minor);
    struct expr *along = build_binary(OP_REMAINDER, use(t->thread), clone_expr(run));
    struct expr *across = sum_of_product(build_binary(OP_DIVIDE, use(t->thread), clone_expr(run)), use(part),
                                         build_binary(OP_DIVIDE, number(t, TILE_THREADS), run));
    struct expr *major = panel->is_dense_along_major ? along : across,
                *minor = panel->is_dense_along_major ? across : along;
    struct expr *own = build_index(use(panel->loaded), use(part));
    if (loads) {
        declare_index(t, move, panel->major, major, true);
        declare_index(t, move, panel->minor, minor, true);
    }
    append(move, new_expression(loads ? build_assign(own, clone_expr(panel->load))
                                      : build_assign(shared_element(t, panel, major, minor), own)));
    append(turn, new_if(build_binary(OP_LESS, use(element), clone_expr(size)), clone_apart(move), NULL));
    struct expr *parts =
        build_binary(OP_DIVIDE, build_binary(OP_ADD, size, number(t, TILE_THREADS - 1)), number(t, TILE_THREADS));
    return new_unrolled_loop(part, build_conversion(parts, INT_TYPE), 1, 0, turn);
}

static void move_panels(const struct tiler *t, struct stmt *block, bool loads)
{
    LIST_EACH(panel, t->tiles->panels)
        append(block, move_panel(t, panel, loads));
}

static void publish_panels(const struct tiler *t, struct stmt *block)
{
    append(block, new_expression(build_update(OP_BIT_XOR, use(t->buffer), number(t, 1))));
    move_panels(t, block, false);
    append(block, new_construct(CONSTRUCT_BARRIER, NULL, t->at));
}

static void declare_panels(const struct tiler *t, struct stmt *block)
{
    struct stmt *shared = t->nest->options->panels = new_stmt(STMT_BLOCK, t->at);
    LIST_EACH(panel, t->tiles->panels) {
        struct symbol *copy = new_variable("panel", panel_type(&t->tiles->tiling, panel), t->at);
        long parts = copy->type->base->length * copy->type->base->base->length / TILE_THREADS + 1;
        copy->alignment = WIDEST_ACCESS;
        append(shared, new_declaration(copy, NULL));
        panel->shared = copy;
        panel->loaded = new_variable("loaded", type_array(panel->value->type, parts), t->at);
        append(block, new_declaration(panel->loaded, NULL));
    }
}

/* ---- Points ---- */

static struct expr *offset_of_point(const struct tiler *t, int axis)
{
    return sum_of_product(use(t->lanes[axis]), use(t->points[axis]), threads_along(t, axis));
}

/* `turn` is the offset within the round, or null outside the inner loop. */
static struct stmt *for_each_point(const struct tiler *t, struct stmt *part, bool may_repeat, struct symbol *turn)
{
    struct stmt *code = new_stmt(STMT_BLOCK, t->at);
    struct expr *is_inside = NULL;
    for (int axis = 0; axis < DEPTH; axis++) {
        declare_index(t, code, axis, offset_of_point(t, axis), may_repeat);
        if (t->dimensions[axis] && !may_repeat)
            is_inside = build_both(is_inside, build_binary(OP_LESS, offset_of_point(t, axis), use(t->left[axis])));
    }
    if (turn)
        declare_index(t, code, DEPTH, use(turn), false);
    LIST_EACH(panel, t->tiles->panels) {
        if (!stmt_mentions(part, panel->value))
            continue;
        struct expr *major = turn ? use(turn) : offset_of_point(t, panel->major);
        struct expr *minor = panel->minor == NO_AXIS ? NULL : offset_of_point(t, panel->minor);
        append(code, new_declaration(panel->value, shared_element(t, panel, major, minor)));
    }
    append(code, part);
    if (is_inside)
        code = new_if(unless_whole(t, build_integer(1, INT_TYPE, t->at), is_inside), code, NULL);
    for (int axis = COLUMNS; axis >= ROWS; axis--)
        code = new_unrolled_loop(t->points[axis], build_conversion(points_along(t, axis), INT_TYPE), 1, 0, code);
    return clone_apart(code);
}

static void expand_variables(const struct tiler *t, struct stmt *block)
{
    const struct block_tiles *tiles = t->tiles;
    LIST_EACH(entry, tiles->before->children) {
        struct stmt *declaration = *entry;
        struct symbol *variable = declaration->kind == STMT_DECLARATION ? declaration->symbol : NULL;
        if (!variable || (!stmt_mentions(tiles->turn, variable) && !stmt_mentions(tiles->after, variable)))
            continue;
        struct symbol *all = twin_of(variable);
        all->type = type_array(type_array(all->type, tiles->tiling.most_side),
                               t->dimensions[ROWS] ? tiles->tiling.most_side : 1);
        append(block, new_declaration(all, NULL));
        struct expr *own = build_index(build_index(use(all), use(t->points[ROWS])), use(t->points[COLUMNS]));
        *declaration = declaration->initializer
                           ? *new_expression(build_assign(clone_expr(own), declaration->initializer->value))
                           : *new_stmt(STMT_EMPTY, t->at);
        replace_in_stmt(tiles->before, use(variable), own);
        replace_in_stmt(tiles->turn, use(variable), own);
        replace_in_stmt(tiles->after, use(variable), own);
    }
}

/* ---- Tiles ---- */

static struct stmt *load_round(struct tiler t, struct expr *done, struct expr *count)
{
    struct stmt *block = new_stmt(STMT_BLOCK, t.at);
    start_axis(&t, block, DEPTH, done, count);
    move_panels(&t, block, true);
    return block;
}

static void run_inner_loop(struct tiler *t, struct stmt *tile)
{
    const struct block_tiles *tiles = t->tiles;
    int depth = tiles->tiling.depth;
    struct expr *count = append_value(tile, "count", dimension_count(&tiles->inner));
    expand_variables(t, tile);
    append(tile, for_each_point(t, tiles->before, tiles->may_repeat, NULL));
    append(tile, load_round(*t, build_long(0, t->at), count));

    struct symbol *done = new_variable("done", LONG_TYPE, t->at), *turn = new_variable("turn", INT_TYPE, t->at);
    struct stmt *round = new_stmt(STMT_BLOCK, t->at);
    publish_panels(t, round);
    struct expr *next = fold(OP_ADD, use(done), build_long(depth, t->at));
    append(round,
           new_if(build_binary(OP_LESS, clone_expr(next), clone_expr(count)), load_round(*t, next, count), NULL));
    start_axis(t, round, DEPTH, use(done), count);
    append(round, new_unrolled_loop(turn, build_conversion(use(t->left[DEPTH]), INT_TYPE), 1,
                                    depth < MOST_UNROLLED_TURNS ? depth : MOST_UNROLLED_TURNS,
                                    for_each_point(t, tiles->turn, tiles->may_repeat, turn)));
    append(tile, new_unrolled_loop(done, count, depth, 1, round));
}

static struct expr *narrowed(struct expr *number)
{
    return build_intrinsic_call(INTRINSIC_NARROWED, LONG_TYPE, EXPRS(as_long(number)));
}

static int axis_of(const struct tiler *t, int dimension)
{
    return dimension == t->tiles->dimensions[ROWS]      ? ROWS
           : dimension == t->tiles->dimensions[COLUMNS] ? COLUMNS
                                                        : NO_AXIS;
}

/* The walk of the tiles: the nest's other dimensions, then the rows, then the columns. */
static struct walk walk_of_tiles(const struct tiler *t, struct stmt *block, int *order)
{
    struct walk w = *t->nest->walk;
    int depth = 0;
    for (int i = 0; i < w.loop->nest.count; i++)
        if (axis_of(t, i) == NO_AXIS)
            order[depth++] = i;
    for (int axis = 0; axis < DEPTH; axis++)
        if (t->dimensions[axis])
            order[depth++] = t->tiles->dimensions[axis];
    w.counts = arena_allocate(sizeof(struct expr *) * (size_t)depth);
    w.total = build_long(1, t->at);
    for (int i = 0; i < depth; i++) {
        int axis = axis_of(t, order[i]);
        struct expr *slack = fold(OP_SUBTRACT, extent_of(t, axis), build_long(1, t->at));
        struct expr *rounded = fold(OP_ADD, clone_expr(t->nest->walk->counts[order[i]]), slack);
        w.counts[i] = append_value(block, "tiles", fold(OP_DIVIDE, rounded, extent_of(t, axis)));
        w.total = fold(OP_MULTIPLY, w.total, clone_expr(w.counts[i]));
    }
    w.total = append_value(block, "total", w.total);
    return w;
}

struct stmt *run_block_tiles(const struct nest *nest, struct block_tiles *tiles)
{
    dimension_list all = nest->walk->loop->nest;
    struct tiler t = {nest, tiles, nest->walk->at, .dimensions[DEPTH] = tiles->inner.index ? &tiles->inner : NULL};
    struct stmt *block = new_stmt(STMT_BLOCK, t.at), *tile = new_stmt(STMT_BLOCK, t.at);
    t.thread = append_variable(
        block, "thread",
        build_binary(OP_REMAINDER, build_intrinsic(INTRINSIC_GPU_THREAD, t.at), number(&t, TILE_THREADS)));
    t.buffer = append_variable(block, "buffer", number(&t, 0));
    for (int axis = 0; axis < DEPTH; axis++) {
        t.dimensions[axis] = tiles->dimensions[axis] == NO_AXIS ? NULL : &all.items[tiles->dimensions[axis]];
        t.lanes[axis] = append_variable(
            block, "lane",
            build_binary(axis == ROWS ? OP_DIVIDE : OP_REMAINDER, use(t.thread), threads_along(&t, COLUMNS)));
        t.points[axis] = new_variable("point", INT_TYPE, t.at);
    }
    declare_panels(&t, block);

    int *order = arena_allocate(sizeof *order * (size_t)all.count);
    struct walk w = walk_of_tiles(&t, block, order);
    struct symbol *counter = new_variable("tile", LONG_TYPE, t.at);
    symbol_list positions = decode_number(&w, tile, use(counter));
    for (int i = 0; i < all.count; i++) {
        int axis = axis_of(&t, order[i]);
        struct expr *position = fold(OP_MULTIPLY, use(positions.items[i]), extent_of(&t, axis));
        if (axis == NO_AXIS)
            append(tile, new_declaration(all.items[order[i]].index, dimension_value(&all.items[order[i]], position)));
        else
            start_axis(&t, tile, axis, position, nest->walk->counts[order[i]]);
    }
    if (t.dimensions[DEPTH]) {
        run_inner_loop(&t, tile);
    } else {
        move_panels(&t, tile, true);
        publish_panels(&t, tile);
    }
    append(tile, for_each_point(&t, tiles->after, false, NULL));
    struct expr *gang = build_intrinsic(INTRINSIC_GANG, t.at), *gangs = build_intrinsic(INTRINSIC_GANGS, t.at);
    struct stmt *loop = new_counted_loop(counter, narrowed(gang), narrowed(w.total), NULL, tile);
    loop->step = build_assign(use(counter), narrowed(fold(OP_ADD, use(counter), gangs)));
    append(block, loop);
    return clone_apart(block);
}
