/* stage.c: packing. A row that an inner loop reads again in each turn of an outer one is copied once to a private
 * array. In vector code such an array has its lanes side by side, so gathers and far strides become loads from a dense
 * panel.
 *
 *     for (j) for (k < n) s += a[i][k] * b[j][k];
 * becomes
 *     for (j) { if (first time) { staged = min(n, ROOM); for (k < staged) panel[k] = a[i][k]; }
 *               for (k < staged) s += panel[k] * b[j][k];
 *               for (k = staged; k < n) s += a[i][k] * b[j][k]; }
 *
 * If the outer loop might write the row, a test at run time sets `staged` to 0. */
#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "target.h"
#include "transform/transform.h"

enum { ROOM = 2048, MOST_PANELS = 4 };

struct stager {
    struct stmt *outer, *before;
    bool is_parallel;
    struct symbol *index;
    const struct variance *variance;
    const struct options *options;
    usage body_uses;
    usage uses;           /* of the outer loop */
    access_list accesses; /* likewise */
};

static const struct access *access_of(const struct stager *s, const struct expr *read)
{
    LIST_EACH(access, s->accesses)
        if (access->expr == read)
            return access;
    return NULL;
}

/* Whether only the inner index moves it, and it is worth a copy: it is scattered over the lanes, or its rows lie far
 * apart. */
static bool is_reloaded(const struct stager *s, struct expr *read, struct symbol *inner)
{
    const struct access *access = access_of(s, read);
    struct expr *start = clone_expr(read);
    replace_in_expr(start, use(inner), build_integer(0, inner->type, read->first));
    if (!access || usage_find(s->body_uses, root_variable(read)).is_written || !expr_mentions(read, inner) ||
        !varies_with(s->variance, read) || !is_steady(start, s->uses) || has_side_effects(read) ||
        read->type->kind == TYPE_COMPLEX)
        return false;
    poly stride, rest;
    long bytes;
    return !access_is_dense(access, s->index) || !poly_split(access_offset(access), use(inner), &stride, &rest) ||
           !poly_is_constant(stride, &bytes) || bytes > 4L * CACHE_LINE_BYTES;
}

struct read_search {
    const struct stager *s;
    access_list found;
};

static bool find_read(struct expr *expr, void *context)
{
    struct read_search *search = context;
    if (access_of(search->s, expr))
        LIST_PUSH(search->found, *access_of(search->s, expr));
    return true;
}

/* Iterations of a parallel loop do not write what others read. False if there is no test. */
static bool find_guard(const struct stager *s, struct stmt *inner, struct expr *read, struct expr **guard)
{
    if (s->is_parallel && !stores_to_memory(inner))
        return true;
    struct read_search search = {s, {0}};
    visit_expr(read, &(struct visitor){.expr = find_read, .context = &search});
    LIST_EACH(loaded, search.found)
        LIST_EACH(write, s->accesses) {
            access_list pair = {0};
            struct overlap_test test = {.apart = NULL};
            LIST_PUSH(pair, *loaded);
            LIST_PUSH(pair, *write);
            struct use own =
                write->is_of_variable ? usage_find(s->body_uses, root_variable(write->base)) : (struct use){0};
            bool is_unreachable = own.is_declared && !own.escapes && !expr_mentions(read, own.symbol);
            if (!write->is_write || is_unreachable || !may_alias(loaded, write, s->options))
                continue;
            if (arrays_of(pair).count < 2 || test_overlap(arrays_of(pair), s->options, &test))
                return false;
            *guard = build_both(*guard, build_both(assumptions_expr(test.assumptions, read->first), test.apart));
        }
    return true;
}

static struct stmt *loop_over(struct dimension range, struct expr *first, struct expr *end, struct stmt *body,
                              float frequency)
{
    struct stmt *turn = new_stmt(STMT_BLOCK, body->first);
    struct dimension positions = {new_variable("position", LONG_TYPE, body->first), clone_expr(first), clone_expr(end),
                                  build_long(1, body->first), OP_LESS};
    facts_of(range.index)->never_wraps = true;
    append(turn, new_declaration(range.index, dimension_value(&range, use(positions.index))));
    append(turn, body);
    struct stmt *loop = dimension_as_loop(&positions, turn);
    loop->frequency = frequency;
    return loop;
}

static struct symbol *position_of(const struct stmt *loop)
{
    return loop->children.items[0]->symbol;
}

static void stage_reads(const struct stager *s, struct stmt *inner, struct dimension range, expr_list reads,
                        struct expr *guard)
{
    const struct token *at = inner->first;
    struct expr *zero = build_long(0, at), *count = dimension_count(&range);
    long room = ROOM / reads.count;
    bool fits = count->kind == EXPR_INTEGER && count->integer <= room && !guard;
    struct symbol *is_filled = append_variable(s->before, "is_filled", build_integer(0, INT_TYPE, at));
    struct expr *most = fold(OP_MIN, clone_expr(count), build_long(room, at));
    if (guard)
        most = build_choice(build_both(clone_expr(count), guard), most, clone_expr(zero));
    /* A test that loads waits until the loop is known to run. */
    bool waits = !is_safe_to_test(most);
    struct expr *staged = fits ? count : use(append_variable(s->before, "staged", waits ? clone_expr(zero) : most));
    struct stmt *copies = new_stmt(STMT_BLOCK, at), *fill = new_stmt(STMT_BLOCK, at), *block = new_stmt(STMT_BLOCK, at);
    struct stmt *filling = loop_over(range, zero, staged, copies, inner->frequency);
    struct stmt *reading = loop_over(range, zero, staged, clone_stmt(inner->body), inner->frequency);
    LIST_EACH(read, reads) {
        struct symbol *panel =
            new_variable("panel", type_array(type_unqualified((*read)->type), fits ? count->integer : room), at);
        append(s->before, new_declaration(panel, NULL));
        append(copies,
               new_expression(build_assign(build_index(use(panel), use(position_of(filling))), clone_expr(*read))));
        replace_in_stmt(reading, *read, build_index(use(panel), use(position_of(reading))));
    }
    append(fill, !waits ? NULL : new_expression(build_assign(clone_expr(staged), most)));
    append(fill, filling);
    append(fill, new_expression(build_assign(use(is_filled), build_long(1, at))));
    append(block, new_if(build_unary(OP_NOT, use(is_filled)), fill, NULL));
    block->children.items[0]->frequency = 1 / (s->outer->frequency + 1);
    append(block, reading);
    append(block, fits ? NULL : loop_over(range, staged, count, inner->body, 0.01F));
    *inner = *block;
}

static bool stage_in(struct stmt *inner, void *context)
{
    const struct stager *s = context;
    struct dimension range;
    if (!is_counted_loop(inner, &range) || holds_loop(inner->body))
        return true;
    if (!is_steady(range.first, s->uses) || !is_steady(range.step, s->uses) ||
        !is_invariant(dimension_count(&range), s->uses))
        return false;
    expr_list reads = {0};
    struct expr *guard = NULL;
    LIST_EACH(read, early_reads(inner->body)) {
        bool is_new = reads.count < MOST_PANELS;
        LIST_EACH(known, reads)
            is_new &= !expr_equal(*known, *read);
        if (is_new && is_reloaded(s, *read, range.index) && find_guard(s, inner, *read, &guard))
            LIST_PUSH(reads, clone_expr(*read));
    }
    if (reads.count)
        stage_reads(s, inner, range, reads, guard);
    return false;
}

bool stage_reloaded_rows(struct stmt *outer, bool is_parallel, struct stmt *body, struct symbol *index,
                         const struct options *options)
{
    struct stager s = {outer,
                       new_stmt(STMT_BLOCK, outer->first),
                       is_parallel,
                       index,
                       variance_along(body, index),
                       options,
                       usage_of(body),
                       usage_of(outer),
                       accesses_of(outer)};
    if (has_only_pure_calls(outer))
        visit_stmt(outer->body, &(struct visitor){.stmt = stage_in, .context = &s});
    if (!s.before->children.count)
        return false;
    append(s.before, moved(outer));
    *outer = *s.before;
    return true;
}
