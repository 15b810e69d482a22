/* dependence.c: data dependence testing, subscript by subscript, with symbolic sizes. Two accesses to one array never
 * meet in different iterations if some subscript keeps them apart. Over the inner loops, a subscript covers a window
 * that moves with the index: stride * i + [low, high]. There are four tests:
 *
 *     a[k][i]      a[k + 1][j]     ZIV: neither moves, and they differ by a constant
 *     a[i]         a[i - 3]        strong SIV: single elements with one stride meet at one distance, or never
 *     a[i * n + j]                 the range test: the windows are narrower than the stride
 *     a[j * n + i]                 delinearisation: the rest moves in multiples of a length that the index never spans
 *
 * What a test needs of the sizes, as that j stays below n, becomes an assumption that is tested at run time, together
 * with the no-wrap assumptions of the subscripts. Accesses through different bases are left to alias.c. */
#include "analysis/dependence.h"

#include "analysis/alias.h"
#include "ir/private.h"
#include "ir/tree.h"

#include <limits.h>
#include <stdlib.h>

/* Beyond a few accesses to an array, all are first tried as one. Pairs would take too long in a huge body. */
enum { FEW_ACCESSES = 8, MOST_PAIRS = 20000, FARTHEST_ROW = 4 };
enum { ANY_DIRECTION = DEPENDENCE_FORWARD | DEPENDENCE_BACKWARD };

struct window {
    poly stride, low, high; /* null if unknown */
    assumption_list assumptions;
};

/* If the bounds of an inner loop make the two ends move differently, the window covers all that the rest reaches. */
static struct window window_of(const struct access *access, int position, const struct span *own, unsigned flags)
{
    struct subscript subscript = access->subscripts.items[position];
    struct footprint turn = footprint_of(access, subscript, own, flags);
    struct window window = {.assumptions = turn.assumptions};
    struct expr *index = use(own->index);
    poly high_stride;
    if (poly_split(turn.low, index, &window.stride, &window.low) &&
        poly_split(turn.high, index, &high_stride, &window.high) && poly_equal(window.stride, high_stride))
        return window;
    if (!turn.low || !poly_split(subscript.value, index, &window.stride, &subscript.value))
        return (struct window){0};
    for (const struct span *span = access->spans; span != own; span = span->outer)
        if (poly_mentions(window.stride, span->index))
            return (struct window){0};
    struct footprint rest = footprint_of(access, subscript, own->outer, flags);
    LIST_EACH(assumption, rest.assumptions)
        assume_not_negative(&window.assumptions, *assumption);
    return (struct window){rest.low ? window.stride : NULL, rest.low, rest.high, window.assumptions};
}

static bool assume_each(assumption_list *assumptions, assumption_list more)
{
    LIST_EACH(assumption, more)
        if (!assume_not_negative(assumptions, *assumption))
            return false;
    return true;
}

/* What is negative for any positive sizes is not worth a test. */
static bool assume_likely(assumption_list *assumptions, poly p)
{
    return p && poly_sign(p) >= 0 && assume_not_negative(assumptions, p);
}

/* Whether the windows meet in the same iteration at most. `advance` is their move from one iteration to the next. */
static bool is_narrower(poly advance, struct window a, struct window b, assumption_list *assumptions)
{
    poly room = poly_add(poly_multiply(advance, poly_constant(poly_sign(advance) < 0 ? -1 : 1)), poly_constant(-1));
    assumption_list needed = {0};
    return assume_likely(&needed, poly_subtract(room, poly_subtract(a.high, b.low))) &&
           assume_likely(&needed, poly_subtract(room, poly_subtract(b.high, a.low))) &&
           assume_each(assumptions, needed);
}

static struct dependence at_distance(long distance)
{
    unsigned direction = distance > 0 ? DEPENDENCE_FORWARD : DEPENDENCE_BACKWARD;
    return (struct dependence){.directions = distance ? direction : 0, .distance = labs(distance)};
}

static const struct dependence unknown = {.directions = ANY_DIRECTION, .distance = 1};

/* The number of strides by which `a` is ahead of `b`, if that is a small number; else 0. */
static long rows_ahead(poly advance, struct window a, struct window b)
{
    long gap;
    for (long rows = -FARTHEST_ROW; rows <= FARTHEST_ROW && !poly_is_constant(advance, &gap); rows++)
        if (poly_gap(poly_subtract(a.low, b.low), poly_multiply(advance, poly_constant(rows)), &gap))
            return rows;
    return 0;
}

static struct dependence between_windows(struct window a, struct window b, long step, assumption_list *assumptions)
{
    long gap, width;
    if (!poly_equal(a.stride, b.stride))
        return unknown;
    if (poly_is_zero(a.stride)) {
        bool are_apart = (poly_gap(a.low, b.high, &gap) && gap > 0) || (poly_gap(b.low, a.high, &gap) && gap > 0);
        return are_apart ? at_distance(0) : unknown;
    }
    poly advance = poly_multiply(a.stride, poly_constant(step ? step : 1));
    bool are_elements = poly_equal(a.low, a.high) && poly_equal(b.low, b.high);
    if (step && are_elements && poly_gap(a.low, b.low, &gap) && poly_is_constant(advance, &width) && gap != LONG_MIN)
        return at_distance(gap % width ? 0 : gap / width);
    long rows = step ? rows_ahead(advance, a, b) : 0;
    poly shift = poly_multiply(advance, poly_constant(rows));
    b.low = poly_add(b.low, shift);
    b.high = poly_add(b.high, shift);
    return is_narrower(advance, a, b, assumptions) ? at_distance(rows) : unknown;
}

/* What the subscript gains when its only inner index grows by one. */
static poly row_length(poly rest, const struct access *access, const struct span *own, poly *offset)
{
    poly length = NULL, coefficient;
    for (const struct span *span = access->spans; span != own; span = span->outer) {
        if (!poly_split(rest, use(span->index), &coefficient, &rest) || (length && !poly_is_zero(coefficient)))
            return NULL;
        length = poly_is_zero(coefficient) ? length : coefficient;
    }
    for (const struct span *span = access->spans; length && span != own; span = span->outer)
        if (poly_mentions(length, span->index))
            return NULL;
    *offset = rest;
    return length;
}

/* The length of the rows, if the access walks a column that the index selects. */
static poly column_of(const struct access *access, int position, const struct span *own, poly *offset)
{
    poly stride, rest;
    long unit;
    bool selects_column = poly_split(access->subscripts.items[position].value, use(own->index), &stride, &rest) &&
                          poly_is_constant(stride, &unit) && unit == 1;
    return selects_column ? row_length(rest, access, own, offset) : NULL;
}

static bool assume_no_wrap_in(const struct access *access, int position, const struct span *own,
                              assumption_list *assumptions)
{
    struct subscript subscript = access->subscripts.items[position];
    if (!subscript.assumed.count)
        return true;
    struct footprint turn = footprint_of(access, subscript, own, FOOTPRINT_FIXED_BOUNDS);
    return turn.low && assume_each(assumptions, turn.assumptions);
}

static bool apart_by_column(const struct access *a, const struct access *b, int position, const struct span *own,
                            assumption_list *assumptions)
{
    poly offset_a = NULL, offset_b = NULL, row = column_of(a, position, own, &offset_a);
    if (!poly_equal(row, column_of(b, position, own, &offset_b)))
        return false;
    bool are_rows_apart = false;
    for (long rows = -FARTHEST_ROW; rows <= FARTHEST_ROW; rows++)
        are_rows_apart |= poly_equal(poly_subtract(offset_a, offset_b), poly_multiply(row, poly_constant(rows)));
    struct access header = {.expr = a->expr, .spans = own};
    struct footprint columns =
        footprint_of(&header, (struct subscript){.value = poly_atom(use(own->index))}, own->outer, 0);
    poly count = poly_add(poly_subtract(columns.high, columns.low), poly_constant(1));
    return are_rows_apart && assume_not_negative(assumptions, poly_subtract(row, count)) &&
           assume_each(assumptions, columns.assumptions) && assume_no_wrap_in(a, position, own, assumptions) &&
           assume_no_wrap_in(b, position, own, assumptions);
}

/* Over the whole loop, as in a[i] = a[i + n] for i < n. */
static bool are_plainly_apart(const struct access *a, const struct access *b, int position, const struct span *own,
                              assumption_list *assumptions)
{
    struct footprint x = footprint_of(a, a->subscripts.items[position], own->outer, FOOTPRINT_FIXED_BOUNDS);
    struct footprint y = footprint_of(b, b->subscripts.items[position], own->outer, FOOTPRINT_FIXED_BOUNDS);
    long gap;
    return ((poly_gap(x.low, y.high, &gap) && gap > 0) || (poly_gap(y.low, x.high, &gap) && gap > 0)) &&
           assume_each(assumptions, x.assumptions) && assume_each(assumptions, y.assumptions);
}

struct answer {
    struct dependence dependence;
    assumption_list assumptions;
};

static bool is_column(struct window window)
{
    long unit;
    return poly_is_constant(window.stride, &unit) && unit == 1 && !poly_equal(window.low, window.high);
}

/* Of two answers, the more useful. */
static void keep_better(struct answer *best, struct answer next)
{
    unsigned old = best->dependence.directions, now = next.dependence.directions;
    if (now ? old == ANY_DIRECTION && now != ANY_DIRECTION : old || next.assumptions.count < best->assumptions.count)
        *best = next;
}

static struct answer in_subscript(const struct access *a, const struct access *b, int position, const struct span *own)
{
    struct answer best = {.dependence = unknown};
    for (unsigned flags = 0; flags <= FOOTPRINT_FIXED_BOUNDS && best.dependence.directions;
         flags += FOOTPRINT_FIXED_BOUNDS) {
        struct window x = window_of(a, position, own, flags), y = window_of(b, position, own, flags);
        struct answer next = {.assumptions = x.assumptions};
        if (!is_column(x) && assume_each(&next.assumptions, y.assumptions)) {
            next.dependence = between_windows(x, y, own->step, &next.assumptions);
            keep_better(&best, next);
        }
    }
    struct answer by_column = {0}, by_range = {0};
    if (best.dependence.directions && apart_by_column(a, b, position, own, &by_column.assumptions))
        return by_column;
    if ((best.dependence.directions || best.assumptions.count) &&
        are_plainly_apart(a, b, position, own, &by_range.assumptions))
        keep_better(&best, by_range);
    return best;
}

/* The access with one subscript, of bytes. Scalars of one type that start at different bytes lie apart. */
static struct access flattened(const struct access *access)
{
    struct access flat = *access;
    flat.subscripts = (subscript_list){0};
    LIST_PUSH(flat.subscripts, byte_offset(access->subscripts));
    return flat;
}

static struct answer in_one_array(const struct access *a, const struct access *b, const struct span *own)
{
    struct answer best = {.dependence = unknown};
    if (a->may_leave_row || b->may_leave_row) {
        struct access x = flattened(a), y = flattened(b);
        bool are_alike = type_is_scalar(a->expr->type) && type_compatible(a->expr->type, b->expr->type);
        return are_alike ? in_subscript(&x, &y, 0, own) : best;
    }
    for (int i = 0; i < a->subscripts.count && i < b->subscripts.count && best.dependence.directions; i++) {
        const struct subscript *first = &a->subscripts.items[i], *second = &b->subscripts.items[i];
        if (!poly_equal(first->element_bytes, second->element_bytes))
            break;
        if (first->value && second->value)
            keep_better(&best, in_subscript(a, b, i, own));
        else if ((a->is_in_union || b->is_in_union) && poly_equal(first->element_bytes, poly_constant(1)))
            break;
    }
    return best;
}

/* ---- Whole loops ---- */

struct proof {
    struct dependence dependence;
    assumption_list assumptions;
    int pairs;
};

static void add_dependence(struct proof *proof, struct dependence more, const char *reason)
{
    struct dependence *all = &proof->dependence;
    if (!more.directions)
        return;
    all->distance = all->directions && all->distance < more.distance ? all->distance : more.distance;
    all->directions |= more.directions;
    all->reason = all->reason ? all->reason : reason;
}

/* An assumption about an outer index becomes one about its bounds, so that it can be tested earlier. */
static bool add_assumptions(struct proof *proof, const struct access *access, const struct span *own,
                            assumption_list more)
{
    struct access in_own = {.expr = access->expr, .spans = own};
    LIST_EACH(assumption, more) {
        assumption_list one = {assumption, 1, 1}, wider = {0};
        struct footprint range = {.low = *assumption};
        if (poly_mentions(*assumption, own->index))
            range = footprint_of(&in_own, (struct subscript){.value = *assumption}, own->outer, 0);
        if (assume_everywhere(&in_own, one, &wider))
            assume_each(&proof->assumptions, wider);
        else if (!assume_not_negative(&proof->assumptions, range.low) ||
                 !assume_each(&proof->assumptions, range.assumptions))
            return false;
    }
    return true;
}

/* As the source has it, if that is short. */
static const char *spelling_of(const struct access *access)
{
    enum { MOST_TOKENS = 30 };
    const struct token *first = access->expr->first, *last = access->expr->last;
    if (last <= first || last - first > MOST_TOKENS || first->file != last->file || first->line != last->line)
        return name_of_access(access);
    return arena_string(first->text, (size_t)(last->text + last->length - first->text));
}

static const char *explain_pair(const struct access *a, const struct access *b, struct dependence dependence)
{
    const struct access *write = b->is_write ? b : a, *other = b->is_write ? a : b;
    if (a == b)
        return arena_format("two iterations may write the same '%s' (line %d)", spelling_of(a), a->expr->first->line);
    bool is_elsewhere = other->expr->first->line != write->expr->first->line;
    return arena_format("one iteration %s '%s' (line %d), which another %s as '%s'%s",
                        dependence.directions == ANY_DIRECTION ? "may write" : "writes", spelling_of(write),
                        write->expr->first->line, other->is_write ? "writes" : "reads", spelling_of(other),
                        is_elsewhere ? arena_format(" (line %d)", other->expr->first->line) : "");
}

static void add_pair(struct proof *proof, const struct access *a, const struct access *b, const struct symbol *index)
{
    const struct span *own = span_around(a, index);
    struct answer answer = {.dependence = unknown};
    if (own && own == span_around(b, index))
        answer = in_one_array(a, b, own);
    else if (differ_by_constant(a->subscripts, b->subscripts))
        answer.dependence = at_distance(0);
    if (own && !add_assumptions(proof, a, own, answer.assumptions))
        answer.dependence = unknown;
    if (answer.dependence.directions)
        add_dependence(proof, answer.dependence,
                       proof->dependence.reason ? NULL : explain_pair(a, b, answer.dependence));
}

/* Whether one subscript keeps all the accesses apart, with one window around theirs. This takes linear time. */
static bool apart_as_one(struct proof *proof, access_list accesses, const struct symbol *index, int position)
{
    struct window all = {0};
    const struct access *first = accesses.items;
    const struct span *own = span_around(first, index);
    LIST_EACH(access, accesses) {
        long before = 1, beyond = 1;
        if (!own || span_around(access, index) != own || position >= access->subscripts.count ||
            access->may_leave_row || access->is_in_union ||
            !poly_equal(access->subscripts.items[position].element_bytes,
                        first->subscripts.items[position].element_bytes))
            return false;
        struct window next = window_of(access, position, own, 0);
        if (!next.stride || !assume_each(&all.assumptions, next.assumptions) ||
            (access != first && !(poly_equal(all.stride, next.stride) && poly_gap(all.low, next.low, &before) &&
                                  poly_gap(next.high, all.high, &beyond))))
            return false;
        all = (struct window){next.stride, before > 0 ? next.low : all.low, beyond > 0 ? next.high : all.high,
                              all.assumptions};
    }
    return !is_column(all) && !between_windows(all, all, own->step, &all.assumptions).directions &&
           add_assumptions(proof, first, own, all.assumptions);
}

static bool is_hopeless(const struct proof *proof)
{
    return proof->dependence.directions == ANY_DIRECTION && proof->dependence.distance == 1;
}

static void add_array(struct proof *proof, access_list accesses, const struct symbol *index)
{
    for (int i = 0; accesses.count > FEW_ACCESSES && i < accesses.items[0].subscripts.count; i++)
        if (apart_as_one(proof, accesses, index, i))
            return;
    LIST_EACH(write, accesses)
        for (int i = 0; write->is_write && i < accesses.count && !is_hopeless(proof); i++) {
            const struct access *other = &accesses.items[i];
            if ((other->is_write && other < write) || (write->is_atomic && other->is_atomic))
                continue;
            if (++proof->pairs > MOST_PAIRS)
                add_dependence(proof, unknown, "it has too many accesses to compare");
            else if (!write->base)
                add_dependence(
                    proof, unknown,
                    arena_format("the elements of '%s' that it writes are not known", name_of_access(write)));
            else
                add_pair(proof, other < write ? other : write, other < write ? write : other, index);
        }
}

static struct dependence concluded(struct proof *proof, array_list arrays, const struct options *options,
                                   const struct token *at)
{
    struct overlap_test test = {proof->assumptions, NULL};
    const char *obstacle = is_hopeless(proof) ? NULL : test_overlap(arrays, options, &test);
    if (obstacle)
        add_dependence(proof, unknown, obstacle);
    if (!is_hopeless(proof))
        proof->dependence.guard = build_both(assumptions_expr(test.assumptions, at), test.apart);
    return proof->dependence;
}

struct dependence dependence_between(const struct access *first, const struct access *second,
                                     const struct symbol *index, const struct options *options)
{
    struct proof proof = {0};
    access_list pair = {0};
    LIST_PUSH(pair, *first);
    LIST_PUSH(pair, *second);
    pair.items[0].is_write = true;
    pair.items[0].is_atomic = false;
    if (first->base && expr_equal(first->base, second->base))
        add_pair(&proof, first, second, index);
    return concluded(&proof, arrays_of(pair), options, first->expr->first);
}

/* What a private pointer points to is shared all the same. */
static bool is_private(const struct stmt *loop, const struct access *access)
{
    const struct symbol *variable = access->base ? root_variable(access->base) : NULL;
    const struct private_item *item =
        variable && loop->kind == STMT_CONSTRUCT ? find_private(loop->construct->privates, variable) : NULL;
    if (!item || item->item->kind == EXPR_NAME)
        return item && access->is_of_variable;
    struct expr *whole = item->item;
    while (whole->kind == EXPR_SECTION)
        whole = section_base(whole);
    for (struct expr *part = access->expr; part->operands.count; part = part->operands.items[0])
        if (expr_equal(part, whole) || expr_equal(part->operands.items[0], whole))
            return true;
    return false;
}

/* C keeps an inner subscript within its row, but programs that walk on into the next row are common enough. */
static bool plainly_leaves_row(const struct access *access)
{
    for (int i = 1; i < access->subscripts.count; i++) {
        const struct subscript *subscript = &access->subscripts.items[i];
        long row, element, end;
        if (!poly_is_constant(subscript[-1].element_bytes, &row) ||
            !poly_is_constant(subscript->element_bytes, &element) || element <= 1 || row <= element ||
            access->conditions)
            continue;
        struct footprint range = footprint_of(access, *subscript, NULL, 0);
        if ((poly_is_constant(range.low, &end) && end < 0) ||
            (poly_is_constant(range.high, &end) && end >= row / element))
            return true;
    }
    return false;
}

struct dependence loop_dependence(struct stmt *loop, struct stmt *context, const struct options *options)
{
    struct proof proof = {0};
    dimension_list nest = counted_nest(loop);
    if (!nest.count)
        add_dependence(&proof, unknown, "it changes its own index");
    access_list shared = {0};
    LIST_EACH(access, accesses_in_part(context, loop)) {
        access->may_leave_row |= plainly_leaves_row(access);
        if (!is_private(loop, access))
            LIST_PUSH(shared, *access);
    }
    array_list arrays = arrays_of(shared);
    LIST_EACH(array, arrays)
        LIST_EACH(dimension, nest)
            add_array(&proof, array->accesses, dimension->index);
    return concluded(&proof, arrays, options, loop->first);
}

const char *prove_independent(struct stmt *loop, struct stmt *context, const struct options *options)
{
    struct dependence dependence = loop_dependence(loop, context, options);
    if (!dependence.directions)
        loop->construct->guard = dependence.guard;
    return dependence.reason;
}

bool prove_no_overlap(struct stmt *loop, const struct options *options, struct expr **guard)
{
    struct dependence overlap = concluded(&(struct proof){0}, arrays_of(accesses_of(loop)), options, loop->first);
    *guard = overlap.guard;
    return !overlap.directions;
}
