/* promote.c: scalar promotion. An element that an inner loop keeps updating stays in a variable meanwhile.
 *
 *     for (k) c[i] += a[k];    becomes    if (n > 0) { t = c[i]; for (k) t += a[k]; c[i] = t; }
 *
 * Needs: nothing else in the loop reaches that element. One test before the whole row rules that out where it can.
 * For rows behind pointers, a test stands before each inner loop, and the loop as it was behind it. */
#include "analysis/dependence.h"
#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

struct promoter {
    const struct options *options;
    bool is_row_apart, has_changed;
};

static bool is_only_way_to_array(access_list accesses, const struct expr *element)
{
    const struct expr *base = NULL;
    LIST_EACH(access, accesses)
        base = access->expr == element ? access->base : base;
    LIST_EACH(access, accesses)
        if (expr_equal(access->base, base) && !expr_equal(access->expr, element))
            return false;
    return base != NULL;
}

static expr_list updated_elements(struct stmt *loop)
{
    usage uses = usage_of(loop);
    expr_list elements = {0};
    LIST_EACH(stmt, loop->body->children) {
        struct expr *store = (*stmt)->kind == STMT_EXPRESSION && is_store((*stmt)->expr) ? (*stmt)->expr : NULL;
        struct expr *element = store ? store->operands.items[0] : NULL;
        if (!element || !is_memory_place(element) || !type_is_arithmetic(element->type) || has_side_effects(element) ||
            (element->kind == EXPR_MEMBER && element->member->is_bit_field))
            continue;
        bool is_new = true;
        LIST_EACH(known, elements)
            is_new &= !expr_equal(*known, element);
        LIST_EACH(part, element->operands)
            is_new &= is_steady(*part, uses);
        if (is_new && is_only_way_to_array(accesses_of(loop), element))
            LIST_PUSH(elements, clone_expr(element));
    }
    return elements;
}

static bool promote_in(struct stmt *loop, void *context)
{
    struct promoter *p = context;
    struct dimension range;
    if (!is_counted_loop(loop, &range) || holds_loop(loop->body) || jumps_from(loop->body, STMT_CONTINUE))
        return true;
    expr_list elements = updated_elements(loop);
    struct expr *guard = NULL;
    if (!elements.count || (!p->is_row_apart && !prove_no_overlap(loop, p->options, &guard)))
        return false;
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first), *promoted = clone_stmt(loop),
                *after = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(element, elements) {
        struct symbol *value = append_variable(block, "element", clone_expr(*element));
        replace_in_stmt(promoted->body, *element, use(value));
        append(after, new_expression(build_assign(*element, use(value))));
    }
    append(block, promoted);
    append(block, after);
    *loop = *new_if(build_both(dimension_count(&range), guard), block, guard ? moved(loop) : NULL);
    loop->frequency = 0.99F;
    p->has_changed = true;
    return false;
}

bool promote_elements(const struct dimension *range, struct stmt *body, const struct options *options,
                      struct expr **guard)
{
    struct expr *apart = NULL;
    struct promoter p = {options, prove_no_overlap(dimension_as_loop(range, body), options, &apart), false};
    p.is_row_apart &= !apart || is_harmless(new_expression(apart));
    visit_stmt(body, &(struct visitor){.stmt = promote_in, .context = &p});
    *guard = p.has_changed && p.is_row_apart ? apart : NULL;
    return p.has_changed;
}
