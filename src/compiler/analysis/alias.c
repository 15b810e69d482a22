/* alias.c: alias analysis, and run-time alias checks. Two accesses with different bases lie apart if they are of two
 * variables, if C forbids their types to share memory, or if `restrict` says so. Otherwise their footprints are
 * compared when the program runs:
 *
 *     for (i = 0; i < n; i++) y[i] = x[i - 1] + x[i + 1];
 * needs
 *     y + n <= x - 1 || x + n + 1 <= y
 *
 * Footprints of one base whose ends differ by constants form one area. A few areas are compared inline; many, in a
 * loop. */
#include "analysis/alias.h"

#include "ir/symbol_map.h"
#include "ir/tree.h"

enum { MOST_INLINE_TESTS = 24, MOST_AREAS = 2000 };

void note_steady_parameters(const struct function *function, usage uses)
{
    LIST_EACH(parameter, function->parameters)
        facts_of(*parameter)->keeps_argument = !may_change(uses, *parameter);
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

/* The restricted variable or member that is the access's base, or null. */
static const void *restricted_base(const struct access *access)
{
    const struct expr *base = access->base;
    if (access->is_of_variable || !(base->type->qualifiers & QUALIFIER_RESTRICT))
        return NULL;
    return base->kind == EXPR_NAME ? (const void *)base->symbol : base->kind == EXPR_MEMBER ? base->member : NULL;
}

/* C11 6.7.3.1: a pointer that is based on a restricted one may reach the same data. An argument cannot be based on a
 * variable of the function that it is passed to. */
static bool excludes(const struct access *a, const struct access *other)
{
    const void *restricted = restricted_base(a);
    if (!restricted || other->is_of_variable || restricted_base(other))
        return restricted && restricted != restricted_base(other);
    const struct symbol *pointer = named_variable(a->base);
    struct symbol *variable = named_variable(other->base);
    return pointer && !pointer->has_static_storage && variable && variable != pointer &&
           facts_of(variable)->keeps_argument;
}

bool may_alias(const struct access *a, const struct access *b, const struct options *options)
{
    if (!options->loose_aliasing && !a->is_in_union && !b->is_in_union &&
        types_keep_apart(a->expr->type, b->expr->type))
        return false;
    if (!a->base || !b->base || expr_equal(a->base, b->base))
        return true;
    return !(a->is_of_variable && b->is_of_variable) && !excludes(a, b) && !excludes(b, a) && !options->safe_pointers;
}

bool differ_by_constant(subscript_list a, subscript_list b)
{
    long gap;
    for (int i = 0; i < a.count && i < b.count && a.items[i].value && b.items[i].value; i++)
        if (poly_is_constant(a.items[i].value, &gap) && poly_gap(a.items[i].value, b.items[i].value, &gap) && gap)
            return true;
    return false;
}

array_list arrays_of(access_list accesses)
{
    typedef LIST(struct array *) array_pointers;
    symbol_map by_root = {0};
    array_pointers all = {0}, rootless = {0};
    LIST_EACH(access, accesses) {
        const struct symbol *root = access->base ? root_variable(access->base) : NULL;
        array_pointers *candidates = root ? symbol_map_find(&by_root, root) : &rootless;
        if (!candidates)
            symbol_map_set(&by_root, root, candidates = NEW(array_pointers, 0));
        struct array *array = NULL;
        LIST_EACH(candidate, *candidates)
            if (expr_equal((*candidate)->base, access->base))
                array = *candidate;
        if (!array) {
            array = NEW(struct array, .base = access->base);
            LIST_PUSH(all, array);
            if (access->base)
                LIST_PUSH(*candidates, array);
        }
        LIST_PUSH(array->accesses, *access);
    }
    array_list arrays = {0};
    LIST_EACH(array, all)
        LIST_PUSH(arrays, **array);
    return arrays;
}

const char *name_of_access(const struct access *access)
{
    const struct symbol *variable = root_variable(access->base ? access->base : access->expr);
    return variable ? variable->name : "memory";
}

/* ---- Tests at run time ---- */

struct area {
    const struct access *access; /* the first of those that it covers */
    int array;
    poly begin, end; /* in bytes from the base; null if unknown */
    assumption_list assumptions;
    bool is_written, is_tested;
};
typedef LIST(struct area) area_list;

static struct area area_of(const struct access *access, int array)
{
    struct area area = {access, array, .is_written = access->is_write};
    long whole = access->is_of_variable ? type_size(access->base->type) : 0;
    if (whole) {
        area.begin = poly_constant(0);
        area.end = poly_constant(whole);
    } else if (access->base) {
        struct footprint bytes = footprint_of(access, byte_offset(access->subscripts), NULL, FOOTPRINT_FIXED_BOUNDS);
        area.end = poly_add(bytes.high, poly_constant(type_size(access->expr->type)));
        area.begin = area.end ? bytes.low : NULL;
        area.assumptions = bytes.assumptions;
    }
    return area;
}

static bool absorb(struct area *area, const struct area *next)
{
    long before = 0, beyond = 0;
    bool are_unknown = !area->begin && !next->begin;
    if (!type_compatible(area->access->expr->type, next->access->expr->type) ||
        area->access->is_in_union != next->access->is_in_union || area->access->is_atomic != next->access->is_atomic ||
        !(are_unknown || (poly_gap(area->begin, next->begin, &before) && poly_gap(next->end, area->end, &beyond))))
        return false;
    area->begin = before > 0 ? next->begin : area->begin;
    area->end = beyond > 0 ? next->end : area->end;
    area->is_written |= next->is_written;
    LIST_EACH(assumption, next->assumptions)
        assume_not_negative(&area->assumptions, *assumption);
    return true;
}

static area_list areas_of(array_list arrays)
{
    area_list areas = {0};
    for (int array = 0; array < arrays.count; array++) {
        int first = areas.count;
        LIST_EACH(access, arrays.items[array].accesses) {
            struct area next = area_of(access, array);
            int known = first;
            while (known < areas.count && !absorb(&areas.items[known], &next))
                known++;
            if (known == areas.count && areas.count <= MOST_AREAS)
                LIST_PUSH(areas, next);
        }
    }
    return areas;
}

static struct expr *address_in(const struct area *area, poly offset)
{
    struct expr *base = clone_expr(area->access->base);
    base = as_long(area->access->is_of_variable ? build_address(base) : base);
    return fold(OP_ADD, base, poly_expr(offset, area->access->expr->first));
}

static struct expr *inline_test(const struct area *a, const struct area *b)
{
    return build_binary(OP_OR, build_binary(OP_LESS_EQUAL, address_in(a, a->end), address_in(b, b->begin)),
                        build_binary(OP_LESS_EQUAL, address_in(b, b->end), address_in(a, a->begin)));
}

static const char test_function[] = "ferry_lie_apart"; /* in the prelude */

bool is_overlap_test(const struct expr *expr)
{
    struct symbol *callee = called_function(expr);
    return callee && facts_of(callee)->spelling == test_function;
}

static struct expr *test_in_loop(area_list areas)
{
    const struct token *at = areas.items[0].access->expr->first;
    expr_list arguments = EXPRS(build_long(0, at));
    LIST_EACH(area, areas)
        if (area->is_tested) {
            arguments.items[0]->integer++;
            LIST_PUSH(arguments, build_long(2L * area->array + area->is_written, at));
            LIST_PUSH(arguments, address_in(area, area->begin));
            LIST_PUSH(arguments, address_in(area, area->end));
        }
    return build_external_call(test_function, INT_TYPE, arguments);
}

static bool may_conflict(const struct area *a, const struct area *b, const struct options *options)
{
    return a->array != b->array && (a->is_written || b->is_written) &&
           !(a->access->is_atomic && b->access->is_atomic) && may_alias(a->access, b->access, options);
}

const char *test_overlap(array_list arrays, const struct options *options, struct overlap_test *out)
{
    area_list areas = areas_of(arrays);
    if (areas.count > MOST_AREAS)
        return "it has too many accesses to compare";
    int tests = 0;
    LIST_EACH(a, areas)
        for (struct area *b = a + 1; b < areas.items + areas.count; b++) {
            if (!may_conflict(a, b, options))
                continue;
            if (!a->begin || !b->begin)
                return arena_format("'%s' and '%s' may overlap", name_of_access((a->is_written ? a : b)->access),
                                    name_of_access((a->is_written ? b : a)->access));
            a->is_tested = b->is_tested = true;
            if (++tests <= MOST_INLINE_TESTS)
                out->apart = build_both(out->apart, inline_test(a, b));
        }
    if (tests > MOST_INLINE_TESTS)
        out->apart = test_in_loop(areas);
    LIST_EACH(area, areas)
        LIST_EACH(assumption, area->is_tested ? area->assumptions : (assumption_list){0})
            assume_not_negative(&out->assumptions, *assumption);
    return NULL;
}
