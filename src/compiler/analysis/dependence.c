/* dependence.c: two accesses to one array never meet in different iterations if some subscript keeps them apart. That
 * subscript is stride * index + rest, and it does so if the rest, over all inner loops, spans less than the stride; or
 * if the rest moves only in multiples of something that the index never spans, as in a[j * n + i]. Accesses through
 * different pointers are kept apart by their types, by `restrict`, or by a test of their ranges at run time. */
#include "analysis/dependence.h"

#include "analysis/access.h"
#include "ir/private.h"
#include "ir/tree.h"

/* Accesses are compared in pairs, so a huge body would take too much time and memory. */
enum { MOST_PAIRS = 250000 };

struct proof {
    const struct dimension *dimension;
    assumption_list assumptions;
    struct expr *apart;
};

static const struct span *span_of(const struct access *access, const struct symbol *index)
{
    const struct span *span = access->spans;
    while (span && span->index != index)
        span = span->outer;
    return span;
}

static bool apart_by_stride(struct proof *proof, poly stride, struct range a, struct range b)
{
    if (!a.low || !b.low)
        return false;
    long step = proof->dimension->step->kind == EXPR_INTEGER ? proof->dimension->step->integer : 1, gap, width;
    stride = poly_multiply(stride, poly_constant((poly_sign(stride) < 0 ? -1L : 1L) * (step < 0 ? -step : step)));
    if (poly_is_zero(poly_subtract(a.low, a.high)) && poly_is_zero(poly_subtract(b.low, b.high)) &&
        poly_is_constant(poly_subtract(a.low, b.low), &gap) && poly_is_constant(stride, &width) && width && gap % width)
        return true;
    poly room = poly_subtract(stride, poly_constant(1));
    poly first = poly_subtract(room, poly_subtract(a.high, b.low)),
         second = poly_subtract(room, poly_subtract(b.high, a.low));
    /* What is negative for any positive sizes is not worth a test. */
    return first && second && poly_sign(first) >= 0 && poly_sign(second) >= 0 &&
           assume_not_negative(&proof->assumptions, first) && assume_not_negative(&proof->assumptions, second);
}

/* What the subscript gains when its only inner index grows by one, if both subscripts agree in all else. */
static poly row_length(poly rest, const struct access *access, const struct span *own, poly *offset)
{
    poly length = NULL, coefficient;
    for (const struct span *span = access->spans; span != own; span = span->outer) {
        if (!poly_split(rest, use(span->index), &coefficient, &rest) || (length && !poly_is_zero(coefficient)))
            return NULL;
        length = poly_is_zero(coefficient) ? length : coefficient;
    }
    *offset = rest;
    return length;
}

static bool is_multiple(poly p, poly of)
{
    for (long factor = -4; factor <= 4; factor++)
        if (poly_is_zero(poly_subtract(p, poly_multiply(of, poly_constant(factor)))))
            return true;
    return false;
}

static bool apart_by_column(struct proof *proof, poly stride, const struct access *a, poly rest_a,
                            const struct access *b, poly rest_b)
{
    const struct span *own = span_of(a, proof->dimension->index);
    poly offset_a = NULL, offset_b = NULL;
    poly row_a = row_length(rest_a, a, own, &offset_a), row_b = row_length(rest_b, b, own, &offset_b);
    long unit;
    if (!poly_is_constant(stride, &unit) || unit != 1 || !poly_is_zero(poly_subtract(row_a, row_b)) ||
        !is_multiple(poly_subtract(offset_a, offset_b), row_a))
        return false;
    return assume_not_negative(&proof->assumptions,
                               poly_subtract(row_a, poly_add(poly_subtract(own->high, own->low), poly_constant(1))));
}

static bool apart_in(struct proof *proof, const struct access *a, poly value_a, const struct access *b, poly value_b)
{
    struct symbol *index = proof->dimension->index;
    const struct span *own_a = span_of(a, index), *own_b = span_of(b, index);
    poly stride_a, stride_b, rest_a, rest_b;
    long gap;
    if (!poly_split(value_a, use(index), &stride_a, &rest_a) || !poly_split(value_b, use(index), &stride_b, &rest_b))
        return false;
    if (poly_is_constant(value_a, &gap) && poly_is_constant(poly_subtract(value_a, value_b), &gap))
        return gap != 0;
    if (!own_a || !own_b || poly_is_zero(stride_a) || !poly_is_zero(poly_subtract(stride_a, stride_b)))
        return false;
    for (const struct span *span = a->spans; span != own_a; span = span->outer)
        if (poly_mentions(stride_a, span->index))
            return false;
    int kept = proof->assumptions.count;
    struct range range_a = range_over(rest_a, a->spans, own_a, &proof->assumptions);
    struct range range_b = range_over(rest_b, b->spans, own_b, &proof->assumptions);
    long unit;
    bool is_column =
        poly_is_constant(stride_a, &unit) && unit == 1 && !poly_is_zero(poly_subtract(range_a.low, range_a.high));
    if (!is_column && apart_by_stride(proof, stride_a, range_a, range_b))
        return true;
    proof->assumptions.count = kept;
    return apart_by_column(proof, stride_a, a, rest_a, b, rest_b);
}

static bool apart_in_one_array(struct proof *proof, const struct access *a, const struct access *b)
{
    for (int i = 0; i < a->subscripts.count && i < b->subscripts.count; i++) {
        const struct subscript *first = &a->subscripts.items[i], *second = &b->subscripts.items[i];
        if (!poly_is_zero(poly_subtract(first->element_bytes, second->element_bytes)))
            break;
        if (apart_in(proof, a, first->value, b, second->value))
            return true;
        if (!first->value && poly_is_zero(poly_subtract(first->element_bytes, poly_constant(1))))
            break; /* the members of a union */
    }
    return false;
}

/* C11 6.5p7. */
static bool types_keep_apart(const struct type *a, const struct type *b)
{
    if (!type_is_scalar(a) || !type_is_scalar(b) || type_size(a) == 1 || type_size(b) == 1 || a->kind == TYPE_COMPLEX ||
        b->kind == TYPE_COMPLEX)
        return false;
    return type_size(a) != type_size(b) || type_is_floating(a) != type_is_floating(b) ||
           (a->kind == TYPE_POINTER) != (b->kind == TYPE_POINTER);
}

static bool is_restricted(const struct access *access)
{
    return !access->is_of_variable && (access->base->type->qualifiers & QUALIFIER_RESTRICT);
}

/* C11 6.7.3.1: a pointer that was derived from a restricted one may reach the same data. */
static bool excludes(const struct access *a, const struct access *other)
{
    const struct symbol *variable = named_variable(other->base);
    return is_restricted(a) && (is_restricted(other) || other->is_of_variable || (variable && variable->is_parameter));
}

static bool cannot_overlap(const struct access *a, const struct access *b, const struct options *options)
{
    if (!options->loose_aliasing && types_keep_apart(a->expr->type, b->expr->type))
        return true;
    return a->base && b->base &&
           ((a->is_of_variable && b->is_of_variable) || excludes(a, b) || excludes(b, a) || options->safe_pointers);
}

/* The addresses from the access's first byte to just past its last. */
static bool address_range(struct proof *proof, const struct access *access, struct expr **begin, struct expr **end)
{
    const struct token *at = access->expr->first;
    struct range range = {poly_constant(0),
                          poly_constant(type_size(access->base->type) - type_size(access->expr->type))};
    if (!access->is_of_variable || !type_size(access->base->type))
        range = range_over(access_offset(access), access->spans, NULL, &proof->assumptions);
    if (!range.low)
        return false;
    struct expr *base = clone_expr(access->base);
    base = as_long(access->is_of_variable ? build_address(base) : base);
    *begin = fold(OP_ADD, clone_expr(base), poly_expr(range.low, at));
    *end = fold(OP_ADD, base, poly_expr(poly_add(range.high, poly_constant(type_size(access->expr->type))), at));
    return true;
}

static const struct access *seen_from(access_list wider, const struct access *access)
{
    LIST_EACH(other, wider)
        if (other->expr == access->expr && expr_equal(other->base, access->base) && access_offset(other))
            return other;
    return access;
}

static bool includes_test(const struct expr *all, const struct expr *test)
{
    return all && (expr_equal(all, test) || (all->op == OP_AND && (includes_test(all->operands.items[0], test) ||
                                                                   expr_equal(all->operands.items[1], test))));
}

static bool test_apart(struct proof *proof, const struct access *a, const struct access *b)
{
    struct expr *begin_a, *end_a, *begin_b, *end_b;
    if (!a->base || !b->base || !address_range(proof, a, &begin_a, &end_a) ||
        !address_range(proof, b, &begin_b, &end_b))
        return false;
    struct expr *test =
        build_binary(OP_OR, build_binary(OP_LESS_EQUAL, end_a, begin_b), build_binary(OP_LESS_EQUAL, end_b, begin_a));
    if (!includes_test(proof->apart, test))
        proof->apart = build_both(proof->apart, test);
    return true;
}

static const char *name_of(const struct access *access)
{
    const struct symbol *variable = root_variable(access->expr);
    return variable ? variable->name : "memory";
}

static bool is_private(const struct construct *loop, const struct access *access)
{
    return access->base && root_variable(access->base) && find_private(loop->privates, root_variable(access->base));
}

/* Of those that need a proof. It stops soon after the limit. */
static long count_pairs(access_list accesses, const struct options *options)
{
    long pairs = 0;
    LIST_EACH(write, accesses)
        if (write->is_write && pairs <= MOST_PAIRS)
            LIST_EACH(other, accesses)
                pairs += expr_equal(write->base, other->base) || !cannot_overlap(write, other, options);
    return pairs;
}

const char *prove_independent(struct stmt *loop, struct stmt *context, const struct options *options)
{
    struct construct *construct = loop->construct;
    access_list accesses = accesses_of(loop), wider = context == loop ? accesses : accesses_of(context);
    struct proof proof = {0};
    if (count_pairs(accesses, options) > MOST_PAIRS)
        return "it has too many accesses to compare";
    LIST_EACH(write, accesses) {
        if (!write->is_write || is_private(construct, write))
            continue;
        LIST_EACH(other, accesses) {
            if ((other->is_write && other < write) || (write->is_atomic && other->is_atomic) ||
                is_private(construct, other))
                continue;
            if (write->base && expr_equal(write->base, other->base)) {
                LIST_EACH(dimension, construct->nest) {
                    proof.dimension = dimension;
                    if (!apart_in_one_array(&proof, write, other))
                        return arena_format("its iterations may depend on each other through '%s'", name_of(write));
                }
            } else if (!cannot_overlap(write, other, options) &&
                       !test_apart(&proof, seen_from(wider, write), seen_from(wider, other))) {
                return write == other
                           ? arena_format("the elements of '%s' that it writes are not known", name_of(write))
                           : arena_format("'%s' and '%s' may overlap", name_of(write), name_of(other));
            }
        }
    }
    construct->guard = build_both(assumptions_expr(proof.assumptions, loop->first), proof.apart);
    return NULL;
}

bool prove_no_overlap(struct stmt *loop, const struct options *options, struct expr **guard)
{
    access_list accesses = accesses_of(loop);
    struct proof proof = {0};
    if (count_pairs(accesses, options) > MOST_PAIRS)
        return false;
    LIST_EACH(write, accesses)
        LIST_EACH(other, accesses)
            if (write->is_write && !(write->base && expr_equal(write->base, other->base)) &&
                !cannot_overlap(write, other, options) && !test_apart(&proof, write, other))
                return false;
    *guard = build_both(assumptions_expr(proof.assumptions, loop->first), proof.apart);
    return true;
}
