/* forms.c: the vector code for one loop. The transformations that may help are applied in turn, each variant is
 * generated at several widths, and the cost model keeps the fastest. */

#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "transform/transform.h"
#include "vectorise/cycles.h"
#include "vectorise/long_rows.h"
#include "vectorise/plan.h"

#include <math.h>

enum { JAM_FACTOR = 4, MOST_UNROLLED_TURNS = 4, MOST_JAMMED_NODES = 250, WIDEST = 64 };
/* In nodes. Compiling takes time: a form of the first size must be twice as fast as one of none. */
enum { NODES_WORTH_HALF = 80000, LARGEST_WIDENED = 14000 };
/* What a variant must gain to be worth its tests. */
static const double gain_of_variant = 0.93;
/* Planning takes time too, so a form that is so much slower than the best is not widened, or not varied. */
static const double most_gain_of_width = 2.5, most_gain_of_variants = 8;
/* A row that takes more cycles for each iteration does not wait for memory. */
static const double longest_waiting_turn = 24;

struct counted_row {
    struct row row;
    double iterations;
    bool is_exact;  /* that number is the loop's constant count */
    double to_beat; /* the cycles of the best form so far, which may be scalar */
};

static struct form refused(const struct strips *strips)
{
    return (struct form){.cycles = INFINITY, .details = "", .obstacle = {strips->obstacle, strips->obstacle_at}};
}

static double cycles_of_turn(const struct row *row, const struct strips *strips)
{
    strips->loop->frequency = 64;
    return estimate_cycles(strips->code, row->target) / 64;
}

static int narrowest(const struct row *row)
{
    return row->target.vector_bytes / (int)usual_lane_bytes(row->body);
}

/* Whole strips of `width`, and then masked ones of one register; or masked ones throughout. */
static struct form form_of_width(const struct counted_row *r, int width, bool is_masked)
{
    const struct row *row = &r->row;
    double turns = r->iterations / width;
    bool has_rest = !r->is_exact || turns != floor(turns);
    is_masked = has_rest && (is_masked || turns < 1);
    struct strips strips =
        run_strips(row, is_masked ? (struct widths){0, width} : (struct widths){width, has_rest * narrowest(row)});
    if (!strips.code)
        return refused(&strips);
    struct form form = {new_stmt(STMT_BLOCK, row->at), .width = width, .details = "",
                        .takes_turns = strips.takes_turns};
    double whole_turns = r->is_exact ? floor(turns) : fmax(turns - 0.4, 0.1);
    double rest = (r->iterations - whole_turns * width) / narrowest(row);
    strips.loop->frequency = (float)(!is_masked ? whole_turns : r->is_exact ? ceil(turns) : turns + 0.4);
    if (strips.tail)
        strips.tail->frequency = (float)(r->is_exact ? ceil(rest) : rest + 0.2);
    append(form.code, strips.code);
    form.cycles = estimate_cycles(form.code, row->target);
    return form;
}

double burden(const struct form *form)
{
    return form->code ? form->cycles * (1 + (double)tree_size(form->code) / NODES_WORTH_HALF) : INFINITY;
}

/* A tail costs more code, and where latency rules, a narrow strip takes as long as a wide one. */
static struct form best_ending(const struct counted_row *r, int width, bool *is_masked)
{
    enum { SMALL = 600 };
    struct form masked = {.cycles = INFINITY};
    if (holds_loop(r->row.body) ? r->iterations < 8 * width || tree_size(r->row.body) > SMALL
                                : tree_size(r->row.body) > SMALL / 2) {
        masked = form_of_width(r, width, true);
        *is_masked = true;
        if (!masked.code || tree_size(masked.code) > LARGEST_WIDENED / 2)
            return masked;
    }
    struct form whole = form_of_width(r, width, false);
    *is_masked = burden(&masked) < 0.97 * burden(&whole);
    return *is_masked ? masked : whole;
}

static struct form best_width(const struct counted_row *r)
{
    static const int multiples[] = {2, 3, 4, 8};
    int base = narrowest(&r->row);
    bool has_loops = holds_loop(r->row.body), is_masked;
    struct form best = best_ending(r, base, &is_masked);
    long size = best.code ? tree_size(best.code) / (is_masked ? 1 : 2) : 0;
    for (int i = 0; i < COUNT_OF(multiples) && best.code && best.cycles < most_gain_of_width * r->to_beat; i++) {
        int width = base * multiples[i];
        bool is_odd = multiples[i] == 3 || multiples[i] == 8;
        if (width > WIDEST || width > 2 * best.width || width > r->iterations + base - 1 || (is_odd && !has_loops) ||
            size * multiples[i] > LARGEST_WIDENED)
            continue;
        struct form wider = has_loops || is_masked ? best_ending(r, width, &is_masked) : form_of_width(r, width, false);
        best = burden(&wider) < 0.97 * burden(&best) ? wider : best;
    }
    return best;
}

static void add_detail(struct form *form, const char *detail)
{
    form->details = arena_format("%s, %s", form->details, detail);
}

/* Each form costs compile time, so a row gets at most one for data that does not fit the caches. A cache line is too
 * short for the several accumulators that a reduction of reals needs. */
static struct stmt *long_form(const struct planner *p, const struct counted_row *r, struct form *form)
{
    const struct row *row = &r->row;
    if (!row->nest_iterations || holds_loop(row->body) || form->takes_turns ||
        tree_size(form->code) > LARGEST_WIDENED / 2 || form->cycles > longest_waiting_turn * r->iterations)
        return NULL;
    struct stmt *streaming = row->reductions.count ? NULL : run_streaming(row, p->has_streamed);
    struct stmt *prefetching = streaming ? NULL : run_prefetching(row);
    if (streaming || prefetching)
        add_detail(form, streaming ? "storing past the caches if it is long" : "prefetching its arrays if it is long");
    return streaming ? streaming : prefetching;
}

/* Whole strips of the simpler body run wherever they can, and one strip of the general body between them. */
static struct form peeled_form(const struct planner *p, const struct counted_row *r)
{
    const struct token *at = r->row.at;
    struct symbol *stop = new_variable("stop", LONG_TYPE, at);
    struct interior interior = peel_edges(&r->row.range, r->row.body, r->row.next, stop);
    if (!interior.body)
        return (struct form){.cycles = INFINITY};
    struct counted_row inside = {r->row, r->iterations, false, r->to_beat};
    inside.row.body = interior.body;
    inside.row.range.bound = use(stop);
    struct form form = best_width(&inside);
    struct strips edge = run_strips(&r->row, (struct widths){.masked = narrowest(&r->row)});
    if (!form.code || !edge.code)
        return (struct form){.cycles = INFINITY};
    struct stmt *turn = new_stmt(STMT_BLOCK, at), *run = new_stmt(STMT_BLOCK, at), *runs = new_stmt(STMT_WHILE, at);
    append(turn, new_declaration(stop, clone_expr(r->row.range.bound)));
    LIST_EACH(stmt, interior.setup->children)
        append(turn, *stmt);
    append(run, long_form(p, &inside, &form));
    append(run, form.code);
    append(run, new_expression(build_assign(use(r->row.next), use(stop))));
    /* One strip, unless it is the row's last. */
    struct stmt *step = new_expression(edge.loop->step);
    edge.loop->step = NULL;
    append(edge.loop->body, step);
    append(edge.loop->body, new_stmt(STMT_BREAK, at));
    append(turn, new_if(build_binary(OP_GREATER, use(stop), use(r->row.next)), run, edge.code));
    runs->expr = has_room(&r->row, 1);
    runs->body = turn;
    form.cycles += 2 * (cycles_of_turn(&r->row, &edge) + estimate_cycles(interior.setup, r->row.target));
    edge.loop->frequency = 1;
    runs->frequency = 2;
    form.code = runs;
    add_detail(&form, "with its edges apart");
    return form;
}

static struct form whole_form(const struct planner *p, const struct counted_row *r)
{
    struct form form = best_width(r), peeled = form.code ? peeled_form(p, r) : form;
    if (peeled.cycles < form.cycles)
        return peeled;
    struct stmt *first = form.code ? long_form(p, r, &form) : NULL;
    if (first) {
        first->frequency = 0.001F;
        LIST_PUSH(form.code->children, first);
        for (int i = form.code->children.count - 1; i > 0; i--)
            form.code->children.items[i] = form.code->children.items[i - 1];
        form.code->children.items[0] = first;
    }
    return form;
}

/* ---- Variants of the body ---- */

static struct stmt *versioned(struct expr *test, struct stmt *usual, struct stmt *otherwise)
{
    if (!test)
        return usual;
    struct stmt *branch = new_if(test, usual, otherwise);
    branch->frequency = 0.999F;
    return branch;
}

/* The test may load what only the loop's iterations make it safe to. */
static struct expr *guard_of(struct stmt *loop, struct independence independence)
{
    struct dimension range;
    return independence.guard && is_counted_loop(loop, &range) ? build_both(dimension_count(&range), independence.guard)
                                                               : NULL;
}

struct reuse {
    const struct planner *p;
    const struct row *row;
    bool jams;
    bool has_jammed, has_staged, has_unrolled;
};

static bool stage_around(struct stmt *loop, struct reuse *r, bool is_parallel)
{
    bool has_staged = stage_reloaded_rows(loop, is_parallel, r->row->body, r->row->range.index, r->p->options);
    r->has_staged |= has_staged;
    return has_staged;
}

/* Works on the outermost loops that hold others. */
static bool reuse_in(struct stmt *loop, void *context)
{
    struct reuse *r = context;
    if (!is_plain_loop(loop) || !holds_loop(loop->body))
        return true;
    bool is_marked = mark_of(r->p, loop);
    struct independence independence = r->jams && tree_size(loop) <= MOST_JAMMED_NODES
                                           ? independence_of(r->p, loop)
                                           : (struct independence){.obstacle.what = ""};
    struct stmt *original = clone_stmt(loop),
                *jammed = independence.obstacle.what ? NULL : unroll_and_jam(loop, JAM_FACTOR);
    if (!jammed)
        return !stage_around(loop, r, is_marked);
    struct stmt *tiles = jammed->children.items[jammed->children.count - 2];
    original->frequency /= 100;
    *loop = *versioned(guard_of(original, independence), jammed, original);
    stage_around(tiles, r, is_marked);
    r->has_jammed = true;
    return false;
}

/* Where each lane walks a row of its own, neighbouring turns load neighbours, which then form interleaved groups. */
static bool unroll_row_walks(struct stmt *loop, void *context)
{
    enum { GROUP_BYTES = 16, MOST_NODES = 80 };
    struct reuse *r = context;
    struct dimension range;
    if (!is_counted_loop(loop, &range) || holds_loop(loop->body))
        return true;
    long factor = 1;
    const struct variance *variance = variance_along(r->row->body, r->row->range.index);
    LIST_EACH(access, loop->frequency >= 8 && tree_size(loop->body) <= MOST_NODES ? accesses_in_part(r->row->body, loop)
                                                                                  : (access_list){0})
        if (!access->is_write && type_size(access->expr->type) >= 4 && access_is_dense(access, range.index) &&
            !access->is_of_variable && varies_with(variance, access->expr) &&
            !access_is_dense(access, r->row->range.index))
            factor = GROUP_BYTES / type_size(access->expr->type) > factor ? GROUP_BYTES / type_size(access->expr->type)
                                                                          : factor;
    struct stmt *unrolled = factor > 1 ? unroll(loop, (int)factor) : NULL;
    if (unrolled)
        *loop = *unrolled;
    r->has_unrolled |= unrolled != NULL;
    return false;
}

static void try_variant(const struct planner *p, const struct counted_row *variant, struct expr *guard,
                        const char *detail, struct form *best, struct expr **best_guard)
{
    struct counted_row r = *variant;
    r.to_beat = fmin(r.to_beat, best->cycles);
    struct form form = whole_form(p, &r);
    if (!(form.cycles < gain_of_variant * best->cycles))
        return;
    add_detail(&form, detail);
    *best = form;
    *best_guard = guard;
}

/* One strip, whose lanes take all the row's iterations in turn. */
static struct form flattened_form(const struct counted_row *r, int width)
{
    struct counted_row lanes = {r->row, width, true, INFINITY};
    lanes.row.body = flatten_histories(&r->row.range, r->row.body, width, r->iterations);
    if (!lanes.row.body)
        return (struct form){.cycles = INFINITY};
    struct stmt *block = new_stmt(STMT_BLOCK, r->row.at);
    lanes.row.range.bound = append_value(block, "lanes", fold(OP_ADD, use(r->row.next), build_long(width, r->row.at)));
    struct form form = form_of_width(&lanes, width, false);
    append(block, form.code);
    form.code = form.code ? block : NULL;
    add_detail(&form, "refilling each lane as its iteration ends");
    return form;
}

/* Promotion, register tiles and panels. `guard` gets what the form needs to hold. */
static struct form best_variant(const struct planner *p, const struct counted_row *r, struct expr **guard)
{
    struct form best = whole_form(p, r);
    struct counted_row promoted = *r;
    struct expr *apart = NULL;
    if (!best.code || !holds_loop(r->row.body) || best.cycles > most_gain_of_variants * r->to_beat)
        return best;
    for (int multiple = 2; multiple <= 4 && r->row.nest_iterations && multiple * narrowest(&r->row) <= WIDEST;
         multiple++) {
        struct form flat = flattened_form(r, multiple * narrowest(&r->row));
        best = burden(&flat) < gain_of_variant * burden(&best) ? flat : best;
    }
    promoted.row.body = clone_stmt(r->row.body);
    if (promote_elements(&r->row.range, promoted.row.body, p->options, &apart))
        try_variant(p, &promoted, apart, "keeping elements in registers", &best, guard);
    for (int jams = 0; jams < 2; jams++) {
        struct counted_row variant = promoted;
        variant.row.body = flattened(clone_stmt(promoted.row.body));
        struct reuse reuse = {p, &variant.row, .jams = jams};
        visit_stmt(variant.row.body, &(struct visitor){.stmt = reuse_in, .context = &reuse});
        if (jams ? reuse.has_jammed : reuse.has_staged)
            try_variant(p, &variant, clone_expr(apart),
                        !jams              ? "reading from packed panels"
                        : reuse.has_staged ? "in register tiles over packed panels"
                                           : "in register tiles",
                        &best, guard);
    }
    struct reuse reuse = {p, &promoted.row, .jams = false};
    visit_stmt(promoted.row.body, &(struct visitor){.stmt = unroll_row_walks, .context = &reuse});
    if (reuse.has_unrolled)
        try_variant(p, &promoted, clone_expr(apart), "transposing what it loads", &best, guard);
    return best;
}

/* ---- The loop ---- */

/* An index as wide as an address is written in terms of its position, where the analyses see it. */
static void write_out_index(struct stmt *body)
{
    struct stmt *first = body->children.count ? body->children.items[0] : body;
    if (first->kind != STMT_DECLARATION || !facts_of(first->symbol)->never_wraps ||
        type_size(first->symbol->type) < 8 || may_change(usage_of(body), first->symbol))
        return;
    body->children.items[0] = new_stmt(STMT_EMPTY, first->first);
    replace_in_stmt(body, use(first->symbol), first->initializer->value);
}

/* A row counts up by one in a signed type; any other loop becomes one over its positions. */
static struct counted_row row_of(const struct planner *p, struct stmt *loop, struct independence independence,
                                 struct stmt *block)
{
    const struct token *at = loop->first;
    struct dimension range;
    is_counted_loop(loop, &range);
    struct expr *count = dimension_count(&range);
    struct counted_row r = {{p->options, p->kernel, p->target, at, range, flattened(clone_stmt(loop->body)),
                             .reductions = independence.reductions, .in_order = independence.in_order,
                             .nest_iterations = symbol_map_find(&p->iterations, range.index)},
                            expected_turns(loop),
                            count->kind == EXPR_INTEGER,
                            INFINITY};

    if (counts_up_plainly(&range)) {
        r.row.next = append_variable(block, "next", as_long(clone_expr(range.first)));
        r.row.range.bound = append_value(block, "end", fold(OP_ADD, use(r.row.next), count));
    } else {
        r.row.next = append_variable(block, "next", build_long(0, at));
        r.row.range = (struct dimension){new_variable("position", LONG_TYPE, at), build_long(0, at),
                                         append_value(block, "count", count), build_long(1, at), OP_LESS};
        range.first = append_value(block, "first", clone_expr(range.first));
        struct stmt *body = new_stmt(STMT_BLOCK, at);
        facts_of(range.index)->never_wraps = true;
        append(body, new_declaration(range.index, dimension_value(&range, use(r.row.range.index))));
        append(body, r.row.body);
        r.row.body = flattened(body);
    }
    unroll_short_loops(r.row.body, MOST_UNROLLED_TURNS);
    r.row.body = flattened(r.row.body);
    write_out_index(r.row.body);
    meld_calls(r.row.body);
    r.row.range.test = OP_LESS;
    r.row.range.first = use(r.row.next);
    return r;
}

struct form narrow_form(const struct planner *p, struct stmt *loop, struct independence independence, bool overlaps)
{
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first);
    struct row row = row_of(p, loop, independence, block).row;
    int width = narrowest(&row);
    row.is_short = true;
    struct strips strips = run_strips(&row, (struct widths){overlaps * width, !overlaps * width});
    if (!strips.code)
        return refused(&strips);
    if (overlaps) {
        struct expr *last =
            append_value(block, "last", fold(OP_SUBTRACT, clone_expr(row.range.bound), build_long(width, row.at)));
        append(strips.loop->body,
               new_if(build_binary(OP_EQUAL, use(row.next), clone_expr(last)), new_stmt(STMT_BREAK, row.at), NULL));
        strips.loop->expr = NULL;
        strips.loop->step =
            build_assign(use(row.next), fold(OP_MIN, fold(OP_ADD, use(row.next), build_long(width, row.at)), last));
    }
    append(block, overlaps ? strips.code->body : strips.code);
    return (struct form){block, .width = width, .takes_turns = strips.takes_turns};
}

struct form vector_form(const struct planner *p, struct stmt *loop, struct independence independence, double to_beat)
{
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first);
    struct counted_row r = row_of(p, loop, independence, block);
    r.to_beat = to_beat;
    struct counted_row dense = r;
    struct expr *guard = NULL, *dense_guard = NULL;
    struct form form = best_variant(p, &r, &guard);
    if (!form.code)
        return form;
    dense.row.body = clone_stmt(r.row.body);
    struct expr *is_dense =
        assume_unit_stride(dense.row.body, r.row.range.index, p->kernel->body ? p->kernel->body : p->root);
    struct form unit = is_dense ? best_variant(p, &dense, &dense_guard) : form;
    struct strips narrow = guard || independence.guard
                               ? run_strips(&r.row, (struct widths){.masked = narrowest(&r.row)})
                               : (struct strips){0};
    form.code = versioned(guard, form.code, narrow.code);
    if (unit.cycles < gain_of_variant * form.cycles) {
        unit.code = versioned(build_both(is_dense, dense_guard), unit.code, form.code);
        /* Around inner loops the stride may well be a row's length, so the axis must pay without this version. */
        unit.cycles = holds_loop(r.row.body) ? form.cycles : unit.cycles;
        form = unit;
        add_detail(&form, "where its strides are 1");
    }
    append(block, form.code);
    struct stmt *scalar = clone_stmt(loop);
    approximate_alike(&r.row, &narrow, scalar);
    struct expr *test = guard_of(loop, independence);
    form.code = new_stmt(STMT_BLOCK, loop->first);
    if (independence.common_test) {
        struct symbol *holds = append_variable(form.code, "holds", use(independence.common_test));
        append(form.code, versioned(use(holds), new_stmt(STMT_BLOCK, loop->first),
                                    new_expression(build_assign(use(holds), test))));
        test = use(holds);
    }
    append(form.code, versioned(test, block, scalar));
    form.cycles += test ? estimate_cycles(new_expression(test), p->target) / 2 : 0;
    if (test)
        add_detail(&form, "if a test finds that its arrays do not overlap");
    return form;
}
