/* strips.c: strip mining with unrolling, and with each load made once, at the start of the strip:
 *
 *     loop (i) (j) b[i][j] = a[i - 1][j] + a[i + 1][j];
 * becomes
 *     loop (strip) (j) { i = 2 * strip;  p = &a[i - 1][j];  w = p[0], y = p[2 * n], x = p[n], z = p[3 * n];
 *                        b[i][j] = w + y;  b[i + 1][j] = x + z; }
 *
 * A thread then has the loads of several iterations in flight, and a stencil's neighbouring rows stay in registers.
 * The iterations of a single loop's strip lie a warp apart, so that accesses still coalesce. */
#include "gpu/tiles.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum {
    WARP = 32,
    LONG_STRIP = 4,
    SHORT_STRIP = 2,
    FEW_LOADS = 4,
    FEW_WITH_REUSE = 10,
    MANY_LOADS = 24,
    MOST_NODES = 500
};

/* ---- Whether strips pay ---- */

/* How many loads the next iteration along `index` repeats from another row. */
static int count_reuse(access_list accesses, struct symbol *index)
{
    int count = 0;
    LIST_EACH(access, accesses) {
        poly stride = stride_along(access, index);
        bool is_repeated = false;
        for (int i = 0; stride && !poly_is_zero(stride) && !access->is_write && i < accesses.count; i++)
            is_repeated =
                is_repeated || (expr_equal(accesses.items[i].base, access->base) &&
                                poly_equal(access_offset(&accesses.items[i]), poly_add(access_offset(access), stride)));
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

int plan_thread_strips(const struct nest *nest, int *dimension)
{
    dimension_list all = nest->loop->construct->nest;
    if (tree_size(nest->loop->body) > MOST_NODES)
        return 0;
    int loads = count_loads(nest->accesses), most = -1;
    for (int i = 0; loads && loads <= MANY_LOADS && i < (all.count > 1 ? all.count - 1 : 1); i++) {
        int reuse = all.count > 1 ? count_reuse(nest->accesses, all.items[i].index) : 0;
        if (reuse >= most && rises_by_one(&all.items[i], nest->uses)) {
            most = reuse;
            *dimension = i;
        }
    }
    if (most < 0)
        return 0;
    return loads - most <= (most ? FEW_WITH_REUSE : FEW_LOADS) ? LONG_STRIP : most ? SHORT_STRIP : 0;
}

/* ---- A whole strip ---- */

struct load {
    const struct access *access;
    struct expr *place; /* in terms of the indices */
    poly offset;
    struct symbol *value;
};
typedef LIST(struct load) load_list;

/* No other iteration writes what this one reads, so only its own stores could stand in the way. That does not hold
 * for a thread's copy of a reduction, which is not among the parted arrays. */
static bool may_go_first(const struct nest *nest, const struct access *access, expr_list early)
{
    struct symbol *array = access->base ? named_variable(access->base) : NULL;
    bool is_early = symbols_include(nest->options->read_only, array);
    LIST_EACH(read, early)
        is_early |= *read == access->expr;
    return is_early && symbols_include(nest->options->parted, array) && !access->is_write && !access->conditions;
}

/* Gives each such load a variable, which stands for it in the body. */
static load_list take_loads(const struct nest *nest, struct symbol *index)
{
    expr_list early = early_reads(nest->loop->body);
    load_list loads = {0};
    LIST_EACH(access, nest->accesses) {
        struct expr *place =
            may_go_first(nest, access, early) && stride_along(access, index) ? affine_place(nest, access) : NULL;
        if (place)
            LIST_PUSH(loads, (struct load){access, place, access_offset(access),
                                           new_variable("element", place->type, place->first)});
    }
    LIST_EACH(load, loads)
        overwrite(load->access->expr, use(load->value));
    return loads;
}

static bool is_of_same_array(const struct load *a, const struct load *b)
{
    return expr_equal(a->access->base, b->access->base) && a->place->type->kind == b->place->type->kind;
}

/* The element of `wanted` that lies `shift` bytes on. Its address is the first neighbour's, and a fixed distance. */
static struct symbol *load_once(const struct nest *nest, struct stmt *block, load_list *made, struct load wanted,
                                poly shift)
{
    wanted.offset = poly_add(wanted.offset, shift);
    LIST_EACH(known, *made)
        if (is_of_same_array(known, &wanted) && poly_equal(known->offset, wanted.offset))
            return known->value;
    struct expr *place = NULL;
    LIST_EACH(known, *made) {
        poly distance = poly_subtract(wanted.offset, access_offset(known->access));
        if (!place && is_of_same_array(known, &wanted) && !mentions_an_index(nest, distance))
            place = displaced(known->place, distance);
    }
    wanted.value = append_variable(block, "element", place ? place : displaced(wanted.place, shift));
    LIST_PUSH(*made, wanted);
    return wanted.value;
}

static struct stmt *with_index(struct symbol *index, struct expr *value, struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, index->token);
    append(block, new_declaration(index, value));
    append(block, body);
    return clone_apart(block);
}

static struct stmt *run_whole_strip(const struct nest *nest, struct symbol *index, struct expr *start, int length,
                                    int spacing)
{
    const struct token *at = index->token;
    struct stmt *block = new_stmt(STMT_BLOCK, at), *turns = new_stmt(STMT_BLOCK, at);
    load_list loads = take_loads(nest, index), made = {0};
    struct stmt *body = absorb_continues(nest->loop->body);
    for (long offset = 0; offset < (long)length * spacing; offset += spacing) {
        struct stmt *turn =
            with_index(index, build_binary(OP_ADD, clone_expr(start), build_integer(offset, INT_TYPE, at)), body);
        LIST_EACH(load, loads) {
            poly shift = poly_multiply(stride_along(load->access, index), poly_constant(offset));
            rename_variable(turn, load->value, load_once(nest, block, &made, *load, shift));
        }
        append(turns, turn);
    }
    append(block, turns);
    return with_index(index, clone_expr(start), block);
}

/* ---- The nest of strips ---- */

static struct stmt *run_strip(const struct nest *nest, int which, struct symbol *strip, int length, int spacing)
{
    const struct walk *w = nest->walk;
    const struct dimension *rows = &w->loop->nest.items[which];
    struct stmt *block = new_stmt(STMT_BLOCK, w->at);
    struct expr *top =
        fold(OP_MULTIPLY, fold(OP_BIT_AND, use(strip), build_long(-spacing, w->at)), build_long(length, w->at));
    top = append_value(block, "top", fold(OP_ADD, top, fold(OP_BIT_AND, use(strip), build_long(spacing - 1, w->at))));
    struct expr *left = append_value(block, "left", fold(OP_SUBTRACT, clone_expr(w->counts[which]), clone_expr(top)));
    struct expr *start = append_value(block, "start", dimension_value(rows, top));

    struct symbol *offset = new_variable("offset", INT_TYPE, w->at);
    struct stmt *turn = with_index(rows->index, build_binary(OP_ADD, clone_expr(start), use(offset)), nest->loop->body);
    struct stmt *rest = new_unrolled_loop(offset, build_conversion(clone_expr(left), INT_TYPE), spacing, 1, turn);
    append(block, new_if(build_binary(OP_GREATER, left, build_long((length - 1L) * spacing, w->at)),
                         run_whole_strip(nest, rows->index, start, length, spacing), rest));
    return block;
}

struct stmt *run_thread_strips(const struct nest *nest, int which, int length, range_runner *deal)
{
    struct walk w = *nest->walk;
    int depth = w.loop->nest.count, spacing = depth > 1 ? 1 : WARP;
    bool is_wide = type_size(w.loop->nest.items[which].index->type) > 4;
    struct symbol *strip = new_variable("strip", is_wide ? LONG_TYPE : type_basic(TYPE_UINT), w.at);
    struct stmt *block = new_stmt(STMT_BLOCK, w.at);
    struct expr *rounded = fold(OP_ADD, clone_expr(w.counts[which]), build_long((long)length * spacing - 1, w.at));
    struct expr *groups = fold(OP_DIVIDE, rounded, build_long((long)length * spacing, w.at));
    struct expr *strips = append_value(block, "strips", fold(OP_MULTIPLY, groups, build_long(spacing, w.at)));

    w.body = run_strip(nest, which, strip, length, spacing);
    w.loop = arena_copy(w.loop, sizeof *w.loop);
    w.loop->nest.items = arena_copy(w.loop->nest.items, sizeof(struct dimension) * (size_t)depth);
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
