/* panels.c: finds the loads that the threads of a tile should share, and takes them out of the body.
 *
 *     loop (i) (j) { c[i][j] = 0; for (k) c[i][j] += a[i][k] * b[k][j]; }
 * gives the panels x = a[i][k] and y = b[k][j], and the parts
 *     before: t = c[i][j]; t = 0;    turn: t += x * y;    after: c[i][j] = t;
 *
 * A contraction has an inner loop whose loads are the same along a row or a column of the tile; all-pairs loops are the
 * case with one row. A transposition stores along the rows and loads along the columns. Only arrays that the kernel
 * never writes are staged, and only elements that some iteration is certain to load. */
#include "gpu/tiles.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "transform/transform.h"

enum {
    MOST_SHARED_BYTES = 19 << 10,
    WIDEST_ACCESS = 16,
    SQUARE = 16, /* threads along each axis of a contraction */
    WARP = 32,
    SHORT_DEPTH = 8,
    MOST_SUM_BYTES = 256, /* that a thread keeps in registers */
    MOST_UNROLLED_NODES = 8000
};

struct finder {
    struct nest *nest;
    struct block_tiles *tiles;
    struct symbol *indices[TILE_AXES]; /* null for an axis that is absent */
    bool streams;                      /* a load differs along every axis */
};

/* ---- Loads that may move ---- */

static bool is_read_only(const struct nest *nest, struct expr *place)
{
    return symbols_include(nest->options->read_only, root_variable(place));
}

struct motion {
    const struct finder *finder;
    bool is_possible;
};

static bool check_motion(struct expr *expr, void *context)
{
    struct motion *motion = context;
    const struct nest *nest = motion->finder->nest;
    if (is_memory_place(expr))
        motion->is_possible &= is_read_only(nest, expr);
    if (expr->kind != EXPR_NAME || expr->symbol == motion->finder->indices[DEPTH])
        return true;
    bool is_index = false;
    LIST_EACH(dimension, nest->loop->construct->nest)
        is_index |= dimension->index == expr->symbol;
    struct use used = usage_find(nest->uses, expr->symbol);
    motion->is_possible &= is_index || !(used.is_declared || (used.is_written && type_is_scalar(expr->type)));
    return true;
}

/* The place in terms of the indices alone, or null if its address depends on more. */
static struct expr *movable_place(const struct finder *f, struct expr *place)
{
    if (!is_memory_place(place) || !type_is_arithmetic(place->type) || type_size(place->type) > WIDEST_ACCESS ||
        !is_quiet(place) || (place->kind == EXPR_MEMBER && place->member->is_bit_field))
        return NULL;
    struct expr *whole = written_out(f->nest->definitions, place), *part = whole;
    struct motion motion = {f, true};
    for (; is_memory_place(part) || is_decay(part); part = part->operands.items[0])
        if (part->kind == EXPR_INDEX)
            visit_expr(part->operands.items[1], &(struct visitor){.expr = check_motion, .context = &motion});
    visit_expr(part, &(struct visitor){.expr = check_motion, .context = &motion});
    return motion.is_possible && root_variable(whole) ? whole : NULL;
}

static bool moves_along(const struct finder *f, struct expr *place, int axis)
{
    return f->indices[axis] && expr_mentions(place, f->indices[axis]);
}

/* A test such as i != j fails for only one i, so it does not keep all iterations from a load that ignores i. */
static bool is_certain(const struct finder *f, const struct access *access, struct expr *place)
{
    const struct condition *test = access->conditions;
    if (!test)
        return true;
    if (test->outer || test->kind != CONDITION_NOT_ZERO || test->assumed.count || !f->indices[DEPTH])
        return false;
    for (int axis = 0; axis < TILE_AXES; axis++) {
        poly slope, rest;
        long step;
        if (f->indices[axis] && !moves_along(f, place, axis) &&
            poly_split(test->value, use(f->indices[axis]), &slope, &rest) && poly_is_constant(slope, &step) && step)
            return true;
    }
    return false;
}

static const struct access *access_at(const struct nest *nest, const struct expr *expr)
{
    LIST_EACH(access, nest->accesses)
        if (access->expr == expr)
            return access;
    return NULL;
}

/* ---- Panels ---- */

static int most_extent(const ferry_tiling *tiling, int axis)
{
    if (axis == NO_AXIS || axis == DEPTH)
        return axis == DEPTH ? tiling->depth : 1;
    return tiling->axes[axis].threads * (tiling->axes[axis].grows ? tiling->most_side : 1);
}

/* Padding puts the elements of a column in different banks. A contraction's rows stay aligned for wide loads. */
const struct type *panel_type(const ferry_tiling *tiling, const struct panel *panel)
{
    const struct type *element = panel->value->type;
    long padding = panel->minor == NO_AXIS ? 0 : tiling->depth ? WIDEST_ACCESS / type_size(element) : 1;
    const struct type *row = type_array(element, most_extent(tiling, panel->minor) + padding);
    return type_array(type_array(row, most_extent(tiling, panel->major)), 2);
}

static bool panels_fit(const struct block_tiles *tiles)
{
    long total = 0;
    LIST_EACH(panel, tiles->panels)
        total += type_size(panel_type(&tiles->tiling, panel)) + WIDEST_ACCESS;
    return total <= MOST_SHARED_BYTES;
}

static struct symbol *panel_for(struct block_tiles *tiles, struct panel wanted)
{
    LIST_EACH(panel, tiles->panels)
        if (expr_equal(panel->load, wanted.load))
            return panel->value;
    wanted.value = new_variable("staged", wanted.load->type, wanted.load->first);
    LIST_PUSH(tiles->panels, wanted);
    return wanted.value;
}

/* ---- Transpositions ---- */

static bool stores_along(const struct nest *nest, struct symbol *index)
{
    LIST_EACH(access, nest->accesses)
        if (access->is_write && access_is_dense(access, index))
            return true;
    return false;
}

/* The place by its distance from the tile's corner, which a thread can then keep from tile to tile. */
static struct expr *from_corner(const struct finder *f, const struct access *access)
{
    struct expr *corner = affine_place(f->nest, access);
    poly distance = poly_constant(0);
    for (int axis = 0; corner && axis < DEPTH; axis++) {
        poly stride = stride_along(access, f->indices[axis]);
        if (!stride || poly_mentions(stride, f->indices[!axis]))
            return NULL;
        distance = poly_add(distance, poly_multiply(stride, poly_atom(use(f->tiles->offsets[axis]))));
        replace_in_expr(corner, use(f->indices[axis]), use(f->tiles->origins[axis]));
    }
    return corner ? displaced(corner, distance) : NULL;
}

static void name_axes(struct finder *f)
{
    for (int axis = 0; axis < DEPTH; axis++)
        if (f->indices[axis]) {
            f->tiles->origins[axis] = new_variable("origin", f->indices[axis]->type, f->indices[axis]->token);
            f->tiles->offsets[axis] = new_variable("offset", type_basic(TYPE_UINT), f->indices[axis]->token);
        }
}

static void stage_columns(struct finder *f)
{
    struct block_tiles *tiles = f->tiles;
    name_axes(f);
    LIST_EACH(access, f->nest->accesses) {
        struct expr *load = access->conditions ? NULL : movable_place(f, access->expr);
        if (!load || !is_read_only(f->nest, load) || !access_is_dense(access, f->indices[ROWS]) ||
            access_is_dense(access, f->indices[COLUMNS]) || !moves_along(f, load, COLUMNS))
            continue;
        load = from_corner(f, access) ? from_corner(f, access) : load;
        struct symbol *value =
            panel_for(tiles, (struct panel){load, root_variable(access->expr), .major = COLUMNS, .minor = ROWS});
        if (panels_fit(tiles))
            overwrite(access->expr, use(value));
        else
            tiles->panels.count--;
    }
    for (int i = 0; tiles->panels.count && i < f->nest->accesses.count; i++) {
        const struct access *access = &f->nest->accesses.items[i];
        struct expr *place = access->conditions ? NULL : from_corner(f, access);
        if (place)
            overwrite(access->expr, place);
    }
}

bool plan_transposition(struct nest *nest, struct block_tiles *out)
{
    enum { SIDE = WARP * WARP / TILE_THREADS };
    dimension_list all = nest->loop->construct->nest;
    for (int columns = all.count - 1; columns >= 0; columns--)
        for (int rows = all.count - 1; rows >= 0; rows--) {
            if (rows == columns || !rises_by_one(&all.items[rows], nest->uses) ||
                !rises_by_one(&all.items[columns], nest->uses) || !stores_along(nest, all.items[columns].index))
                continue;
            *out = (struct block_tiles){
                {SIDE, SIDE, .axes = {{WARP / SIDE, true}, {WARP, false}}}, {rows, columns}, .after = nest->loop->body};
            stage_columns(&(struct finder){nest, out, .indices = {all.items[rows].index, all.items[columns].index}});
            if (out->panels.count)
                return true;
        }
    return false;
}

/* ---- Contractions ---- */

/* The loads that ignore the inner loop's index go before it. */
static bool stage_in_turn(struct expr *expr, void *context)
{
    struct finder *f = context;
    const struct access *access = access_at(f->nest, expr);
    struct expr *load = access && !access->is_write ? movable_place(f, expr) : NULL;
    if (!load || !is_read_only(f->nest, load))
        return true;
    bool by_row = moves_along(f, load, ROWS), by_column = moves_along(f, load, COLUMNS);
    bool is_own = by_column && (by_row || !f->indices[ROWS]), moves = moves_along(f, load, DEPTH);
    f->streams |= moves && is_own;
    if ((moves && is_own) || !is_certain(f, access, load))
        return true;
    struct panel panel = {load, root_variable(load), .major = DEPTH,
                          .minor = by_row      ? ROWS
                                   : by_column ? COLUMNS
                                               : NO_AXIS};
    panel.is_dense_along_major = panel.minor == NO_AXIS || !access_is_dense(access, f->indices[panel.minor]);
    overwrite(expr, use(moves ? panel_for(f->tiles, panel) : append_variable(f->tiles->before, "element", load)));
    return false;
}

/* Scalar promotion, over the whole body, of the one element that an iteration touches in an array that it writes. */
static void promote(struct finder *f, const struct access *store)
{
    struct expr *element = store->conditions ? NULL : movable_place(f, store->expr);
    if (!element || moves_along(f, element, DEPTH) ||
        !symbols_include(f->nest->options->parted, root_variable(element)))
        return;
    LIST_EACH(access, f->nest->accesses) {
        struct expr *place = written_out(f->nest->definitions, access->expr);
        bool is_same_array = expr_equal(access->base, store->base);
        if (!access->base || !named_variable(access->base) || (is_same_array && !expr_equal(place, element)))
            return;
    }
    struct stmt *before = new_stmt(STMT_BLOCK, element->first);
    struct symbol *value = append_variable(before, "element", clone_expr(element));
    LIST_EACH(access, f->nest->accesses)
        if (expr_equal(access->base, store->base))
            overwrite(access->expr, use(value));
    append(before, f->tiles->before);
    f->tiles->before = flattened(before);
    append(f->tiles->after, new_expression(build_assign(element, use(value))));
}

/* What the iteration's own thread writes after the loop must not show in a repeated turn. */
static bool may_repeat(const struct nest *nest, const struct block_tiles *tiles)
{
    struct stmt *both = new_stmt(STMT_BLOCK, tiles->turn->first);
    append(both, tiles->before);
    append(both, tiles->turn);
    LIST_EACH(used, usage_of(both))
        if (used->is_written && !used->is_declared)
            return false;
    LIST_EACH(access, nest->accesses)
        if (is_memory_place(access->expr) && span_around(access, tiles->inner.index) &&
            !is_read_only(nest, access->expr))
            return false;
    LIST_EACH(access, accesses_of(both))
        if (access->is_write)
            return false;
    return true;
}

static long bytes_of_sums(const struct block_tiles *tiles)
{
    long bytes = 0;
    LIST_EACH(used, usage_of(tiles->turn))
        bytes += used->is_written && !used->is_declared ? type_size(used->symbol->type) : 0;
    return bytes;
}

/* The largest tile whose sums fit the registers, and whose panels fit shared memory. */
static bool choose_size(struct block_tiles *tiles, bool is_square)
{
    ferry_tiling *tiling = &tiles->tiling;
    *tiling = is_square
                  ? (ferry_tiling){2, tiles->may_repeat ? 8 : 4, {{SQUARE, true}, {SQUARE, true}}, .depth = SHORT_DEPTH}
                  : (ferry_tiling){1, 2, {{1, false}, {TILE_THREADS, true}}, .depth = TILE_THREADS};
    while (!is_square && !panels_fit(tiles) && tiling->depth > WARP)
        tiling->depth /= 2;
    long nodes = tree_size(tiles->before) + SHORT_DEPTH * tree_size(tiles->turn) + tree_size(tiles->after);
    for (; tiling->most_side >= tiling->least_side; tiling->most_side /= 2) {
        long points = (long)tiling->most_side * (is_square ? tiling->most_side : 1);
        if (points * bytes_of_sums(tiles) <= MOST_SUM_BYTES && points * nodes <= MOST_UNROLLED_NODES &&
            panels_fit(tiles))
            return true;
    }
    return false;
}

/* The first loop of the body whose range is the same in all iterations. */
static int find_inner_loop(const struct nest *nest, struct dimension *out)
{
    LIST_EACH(child, nest->loop->body->children) {
        if (!is_counted_loop(*child, out) || holds_loop((*child)->body) || jumps_from((*child)->body, STMT_BREAK))
            continue;
        out->first = written_out(nest->definitions, out->first);
        out->bound = written_out(nest->definitions, out->bound);
        if (rises_by_one(out, nest->uses))
            return (int)(child - nest->loop->body->children.items);
    }
    return -1;
}

/* Whether the inner loop has a load that moves along `index`, and stays along `other`. */
static bool shares_along(const struct finder *f, struct symbol *index, struct symbol *other)
{
    LIST_EACH(access, f->nest->accesses) {
        struct expr *load = span_around(access, f->indices[DEPTH]) ? movable_place(f, access->expr) : NULL;
        if (load && is_read_only(f->nest, load) && moves_along(f, load, DEPTH) && expr_mentions(load, index) &&
            !expr_mentions(load, other))
            return true;
    }
    return false;
}

/* The columns are the nest's last dimension. The rows are one that shares loads with them both ways, if there is one.
 */
static void choose_axes(struct finder *f)
{
    dimension_list all = f->nest->loop->construct->nest;
    struct symbol *column = f->indices[COLUMNS] = all.items[all.count - 1].index;
    f->tiles->dimensions[COLUMNS] = all.count - 1;
    f->tiles->dimensions[ROWS] = NO_AXIS;
    for (int i = 0; i < all.count - 1; i++)
        if (rises_by_one(&all.items[i], f->nest->uses) && shares_along(f, all.items[i].index, column) &&
            shares_along(f, column, all.items[i].index)) {
            f->tiles->dimensions[ROWS] = i;
            f->indices[ROWS] = all.items[i].index;
        }
}

bool plan_contraction(struct nest *nest, struct block_tiles *out)
{
    struct stmt *body = nest->loop->body;
    dimension_list all = nest->loop->construct->nest;
    *out = (struct block_tiles){.before = new_stmt(STMT_BLOCK, body->first)};
    int position = find_inner_loop(nest, &out->inner);
    if (position < 0 || jumps_from(body, STMT_CONTINUE) || !rises_by_one(&all.items[all.count - 1], nest->uses))
        return false;
    LIST_EACH(used, nest->uses)
        if (used->is_declared && used->escapes)
            return false;
    for (int i = 0; i < position; i++)
        append(out->before, body->children.items[i]);
    out->turn = body->children.items[position]->body;
    out->after = block_from(body, position + 1);

    struct finder f = {nest, out, .indices[DEPTH] = out->inner.index};
    choose_axes(&f);
    name_axes(&f);
    LIST_EACH(access, nest->accesses)
        if (access->is_write && span_around(access, out->inner.index))
            promote(&f, access);
    visit_stmt(out->turn, &(struct visitor){.expr = stage_in_turn, .context = &f});
    out->may_repeat = may_repeat(nest, out);
    return out->panels.count && !f.streams && choose_size(out, f.indices[ROWS]);
}
