/* version.c: loop versioning for unit stride. A stride that is known only at run time is mostly 1.
 *
 *     for (i) y[i] = x[i * s];    becomes    if (s == 1) for (i) y[i] = x[i]; else as before
 *
 * The length of a row is no such stride. It shows itself by bounding some loop. */
#include "analysis/affine.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

struct search {
    struct expr *stride;
    bool found;
};

static bool find_stride(struct expr *expr, void *context)
{
    struct search *search = context;
    search->found |= expr_equal(expr, search->stride);
    return true;
}

static bool find_in_header(struct stmt *stmt, void *context)
{
    if (is_plain_loop(stmt))
        visit_expr(stmt->expr, &(struct visitor){.expr = find_stride, .context = context});
    return true;
}

/* `slope` as the size of an element times one variable or member, or null. */
static struct expr *sole_factor(poly slope, const struct access *access)
{
    if (!slope || slope->terms.count != 1 || slope->terms.items[0].atoms.count != 1 ||
        slope->terms.items[0].factor != type_size(access->expr->type))
        return NULL;
    return without_conversions(slope->terms.items[0].atoms.items[0]);
}

struct expr *assume_unit_stride(struct stmt *body, struct symbol *index, struct stmt *kernel_body)
{
    usage uses = usage_of(body);
    struct expr *test = NULL;
    LIST_EACH(access, accesses_of(body)) {
        poly slope, rest;
        struct search search = {
            poly_split(access_offset(access), use(index), &slope, &rest) ? sole_factor(slope, access) : NULL, false};
        if (!search.stride || (named_variable(search.stride) && facts_of(search.stride->symbol)->is_extent) ||
            !is_invariant(search.stride, uses) || !is_harmless(new_expression(search.stride)))
            continue;
        visit_stmt(kernel_body, &(struct visitor){.stmt = find_in_header, .context = &search});
        visit_expr(test, &(struct visitor){.expr = find_stride, .context = &search});
        if (search.found)
            continue;
        struct expr *stride = clone_expr(search.stride), *one = build_integer(1, stride->type, stride->first);
        test = build_both(test, build_binary(OP_EQUAL, clone_expr(stride), clone_expr(one)));
        replace_in_stmt(body, stride, one);
    }
    return test;
}
