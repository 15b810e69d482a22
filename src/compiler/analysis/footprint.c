/* footprint.c: symbolic range analysis. The indices are eliminated from a subscript one by one, innermost first, as in
 * Fourier-Motzkin elimination: an index with a positive coefficient is replaced by its lower bound for the low end, and
 * by its upper bound for the high end.
 *
 *     for (i = 0; i < n; i++)
 *         for (j = 0; j < i; j++)
 *             x[i + j - 1]             over j: i - 1 to 2 * i - 2, if i - 1 >= 0;   over i too: 0 to 2 * n - 4
 *
 * A condition in which an index has the coefficient 1 or -1 narrows that index's bounds, and so does the condition that
 * an inner loop runs at all. Other conditions are dropped, which makes the footprint wider and no longer tight. */
#include "analysis/footprint.h"

#include "ir/tree.h"

bool assume_not_negative(assumption_list *assumptions, poly p)
{
    long gap;
    if (!p || poly_is_constant(p, &gap) || poly_is_never_negative(p))
        return poly_is_never_negative(p);
    LIST_EACH(known, *assumptions)
        if (poly_gap(p, *known, &gap)) {
            *known = gap < 0 ? p : *known;
            return true;
        }
    LIST_PUSH(*assumptions, p);
    return true;
}

struct expr *assumptions_expr(assumption_list assumptions, const struct token *at)
{
    struct expr *all = NULL;
    LIST_EACH(p, assumptions)
        all = build_both(all, build_binary(OP_GREATER_EQUAL, poly_expr(*p, at), build_long(0, at)));
    return all;
}

struct constraint {
    poly value;
    bool is_not_zero; /* else it is not negative */
};
typedef LIST(struct constraint) constraint_list;

struct elimination {
    const struct access *access;
    unsigned flags;
    constraint_list constraints;
    struct footprint result;
};

static bool mentions_index(poly p, const struct span *spans)
{
    for (; spans; spans = spans->outer)
        if (poly_mentions(p, spans->index))
            return true;
    return false;
}

static poly negated(poly p)
{
    return poly_multiply(p, poly_constant(-1));
}

static poly extreme_of(const struct elimination *e, enum operator op, poly a, poly b)
{
    const struct token *at = e->access->expr->first;
    return poly_of_value(fold(op, poly_expr(a, at), poly_expr(b, at)));
}

/* `direction` is 1 for an upper bound, and -1 for a lower one. */
static poly tighter(struct elimination *e, const struct span *span, poly old, poly next, int direction)
{
    e->result.is_tight &= old && next;
    if (!old || !next)
        return old ? old : next;
    poly gain = direction > 0 ? poly_subtract(old, next) : poly_subtract(next, old);
    if (poly_is_never_negative(gain) || poly_is_never_negative(negated(gain)))
        return poly_is_never_negative(gain) ? next : old;
    bool is_fixed = !mentions_index(next, span->outer), was_fixed = !mentions_index(old, span->outer);
    if (is_fixed && was_fixed && (e->flags & FOOTPRINT_ANY_SIGNS))
        return extreme_of(e, direction > 0 ? OP_MIN : OP_MAX, old, next);
    e->result.is_tight = false;
    return is_fixed && !was_fixed && (e->flags & FOOTPRINT_FIXED_BOUNDS) ? next : old;
}

static void narrow(struct elimination *e, struct span *span, struct constraint constraint)
{
    poly coefficient, rest;
    long sign;
    if (!poly_split(constraint.value, use(span->index), &coefficient, &rest) || !poly_is_constant(coefficient, &sign) ||
        (sign != 1 && sign != -1)) {
        e->result.is_tight = false;
        return;
    }
    poly root = sign > 0 ? negated(rest) : rest;
    if (!constraint.is_not_zero && sign > 0)
        span->low = tighter(e, span, span->low, root, -1);
    else if (!constraint.is_not_zero)
        span->high = tighter(e, span, span->high, root, 1);
    else if (poly_equal(root, span->low))
        span->low = poly_add(root, poly_constant(1));
    else if (poly_equal(root, span->high))
        span->high = poly_add(root, poly_constant(-1));
    else
        e->result.is_tight = false;
}

/* Uses up the constraints on the span's index. */
static struct span narrowed(struct elimination *e, const struct span *whole)
{
    struct span span = *whole;
    constraint_list others = {0};
    LIST_EACH(constraint, e->constraints)
        if (poly_mentions(constraint->value, span.index))
            narrow(e, &span, *constraint);
        else
            LIST_PUSH(others, *constraint);
    poly room = poly_subtract(span.high, span.low);
    if (room && !poly_is_never_negative(room))
        LIST_PUSH(others, (struct constraint){room, false});
    bool is_dense = span.step == 1 || span.step == -1, is_whole = span.low == whole->low && span.high == whole->high;
    e->result.is_tight &= room && span.is_tight && (is_dense || is_whole);
    e->constraints = others;
    return span;
}

static poly eliminated(struct elimination *e, poly p, const struct span *span, int direction)
{
    poly coefficient, rest;
    long constant;
    if (!poly_split(p, use(span->index), &coefficient, &rest))
        return NULL;
    if (poly_is_zero(coefficient))
        return p;
    poly toward = direction > 0 ? span->high : span->low, away = direction > 0 ? span->low : span->high;
    if ((e->flags & FOOTPRINT_ANY_SIGNS) && !poly_is_constant(coefficient, &constant) &&
        !poly_is_never_negative(coefficient) && !mentions_index(coefficient, span->outer))
        return poly_add(rest, poly_add(poly_multiply(extreme_of(e, OP_MAX, coefficient, poly_constant(0)), toward),
                                       poly_multiply(extreme_of(e, OP_MIN, coefficient, poly_constant(0)), away)));
    /* A mixed coefficient, such as n - 1, is most likely a size. */
    bool falls = poly_sign(coefficient) < 0;
    assume_not_negative(&e->result.assumptions, falls ? negated(coefficient) : coefficient);
    return poly_add(rest, poly_multiply(coefficient, falls ? away : toward));
}

static struct footprint range_over(struct elimination e, poly p, const struct span *outer)
{
    e.result.low = e.result.high = p;
    for (const struct span *whole = e.access->spans; whole != outer; whole = whole->outer) {
        struct span span = narrowed(&e, whole);
        /* An assumption about this index must hold for all its values. */
        assumption_list inner = e.result.assumptions;
        e.result.assumptions = (assumption_list){0};
        LIST_EACH(assumption, inner)
            if (!assume_not_negative(&e.result.assumptions, eliminated(&e, *assumption, &span, -1)))
                return (struct footprint){0};
        e.result.low = eliminated(&e, e.result.low, &span, -1);
        e.result.high = eliminated(&e, e.result.high, &span, 1);
    }
    const struct token *at = e.access->expr->first;
    LIST_EACH(left, e.constraints)
        LIST_PUSH(e.result.conditions, build_binary(left->is_not_zero ? OP_NOT_EQUAL : OP_GREATER_EQUAL,
                                                    poly_expr(left->value, at), build_long(0, at)));
    return e.result.low && e.result.high ? e.result : (struct footprint){0};
}

/* Adds what keeps each value within its type over the loops inside `outer`. */
static bool assume_no_wraps(const struct elimination *e, no_wrap_list assumed, const struct span *outer,
                            assumption_list *assumptions)
{
    LIST_EACH(each, assumed) {
        struct footprint range =
            range_over((struct elimination){e->access, e->flags, e->constraints, {0}}, each->value, outer);
        if (!assume_not_negative(assumptions, poly_subtract(range.low, poly_constant(type_limit(each->type, -1)))) ||
            !assume_not_negative(assumptions, poly_subtract(poly_constant(type_limit(each->type, 1)), range.high)))
            return false;
        LIST_EACH(assumption, range.assumptions)
            assume_not_negative(assumptions, *assumption);
    }
    return true;
}

/* A test is made also where the access does not happen, so only the loops around the test itself count. */
static bool never_wraps(const struct elimination *e, const struct condition *condition)
{
    struct access test = {.expr = e->access->expr, .spans = condition->spans};
    assumption_list needed = {0};
    return assume_no_wraps(&(struct elimination){.access = &test, .constraints = e->constraints}, condition->assumed,
                           NULL, &needed) &&
           !needed.count;
}

static void add_conditions(struct elimination *e, const struct condition *condition)
{
    if (!condition)
        return;
    add_conditions(e, condition->outer);
    if (condition->kind == CONDITION_STEADY)
        LIST_PUSH(e->result.conditions, condition->test);
    else if (condition->value && never_wraps(e, condition))
        LIST_PUSH(e->constraints, (struct constraint){condition->value, condition->kind == CONDITION_NOT_ZERO});
    else
        e->result.is_tight = false;
}

/* Takes out the assumption that the whole subscript fits an unsigned int, unless that always holds. */
static bool is_modular(const struct elimination *e, struct subscript *subscript)
{
    no_wrap_list others = {0};
    assumption_list needed = {0};
    LIST_EACH(each, subscript->assumed)
        if (each->type->kind != TYPE_UINT || !poly_equal(each->value, subscript->value) ||
            (assume_no_wraps(e, (no_wrap_list){each, 1, 1}, NULL, &needed) && !needed.count))
            LIST_PUSH(others, *each);
    bool is_found = others.count < subscript->assumed.count;
    subscript->assumed = others;
    return is_found;
}

struct footprint footprint_of(const struct access *access, struct subscript subscript, const struct span *outer,
                              unsigned flags)
{
    struct elimination e = {access, flags, .result.is_tight = true};
    add_conditions(&e, access->conditions);
    struct footprint footprint = range_over(e, subscript.value, outer);
    if (footprint.low && (flags & FOOTPRINT_MODULAR) && is_modular(&e, &subscript)) {
        /* The high end then fits. Values below zero would be near 2^32, so a test keeps the access from them. */
        poly high =
            poly_of_value(build_conversion(poly_expr(footprint.high, access->expr->first), type_basic(TYPE_UINT)));
        footprint.low = poly_add(high, poly_subtract(footprint.low, footprint.high));
        footprint.high = high;
    }
    bool is_known = footprint.low && assume_no_wraps(&e, subscript.assumed, outer, &footprint.assumptions);
    for (const struct span *span = access->spans; span != outer && is_known; span = span->outer) {
        struct access header = {.expr = access->expr, .spans = span->outer};
        is_known = assume_no_wraps(&(struct elimination){.access = &header, .flags = flags}, span->assumed, outer,
                                   &footprint.assumptions);
    }
    return is_known ? footprint : (struct footprint){0};
}

bool assume_everywhere(const struct access *access, assumption_list given, assumption_list *assumptions)
{
    LIST_EACH(p, given) {
        struct footprint range = {.low = *p};
        if (mentions_index(*p, access->spans))
            range = footprint_of(access, (struct subscript){.value = *p}, NULL, 0);
        if (!assume_not_negative(assumptions, range.low))
            return false;
        LIST_EACH(assumption, range.assumptions)
            assume_not_negative(assumptions, *assumption);
    }
    return true;
}
