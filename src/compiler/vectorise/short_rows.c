/* short_rows.c: loop unswitching on the length of a row. Where rows turn out short, entering the wide strips and the
 * tail costs more than the work. The loop over the rows then gets a version with one narrow strip. If running an
 * iteration twice changes nothing, the last strip overlaps the one before, and needs no mask:
 *
 *     for (i) for (k < n) b[i][k] = f(a);
 * becomes
 *     if (4 <= n && n < 32 && a and b lie apart)
 *         for (i) for (k = 0; k < n; k += 4) { k = min(k, n - 4); b[i][k:4] = f(a); }
 */
#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"
#include "vectorise/plan.h"

enum { MOST_NODES = 500, MOST_STRIPS = 8 };

/* The loop that ends `body`, after nothing but declarations; or null. Collects those. */
static struct stmt *row_in(struct stmt *body, struct stmt *declarations)
{
    if (body->kind != STMT_BLOCK)
        return is_counted_loop(body, NULL) && !holds_loop(body->body) ? body : NULL;
    for (int i = 0; i < body->children.count - 1; i++) {
        if (body->children.items[i]->kind != STMT_DECLARATION)
            return NULL;
        append(declarations, body->children.items[i]);
    }
    return body->children.count ? row_in(body->children.items[body->children.count - 1], declarations) : NULL;
}

/* The row's count in terms of what the loop around does not change; or null. */
static struct expr *steady_count(struct stmt *rows, struct stmt *row, struct stmt *declarations)
{
    struct dimension range;
    is_counted_loop(row, &range);
    struct expr *count = clone_expr(dimension_count(&range));
    usage uses = usage_of(rows);
    for (int i = declarations->children.count - 1; i >= 0; i--) {
        const struct stmt *declaration = declarations->children.items[i];
        if (declaration->initializer && declaration->initializer->value && !may_change(uses, declaration->symbol))
            replace_in_expr(count, use(declaration->symbol),
                            as_operand(declaration->initializer->value, declaration->symbol->type));
    }
    return count->kind != EXPR_INTEGER && is_invariant(count, uses) && is_safe_to_test(count) ? count : NULL;
}

/* Whether the rows read nothing that they write, if `*guard` holds. */
static bool can_repeat(const struct planner *p, struct stmt *rows, struct stmt *row, struct expr **guard)
{
    usage uses = usage_of(row->body);
    LIST_EACH(used, uses)
        if (!used->is_declared && used->is_written && type_is_scalar(used->symbol->type))
            return false;
    LIST_EACH(array, arrays_of(accesses_of(rows))) {
        bool is_read = false, is_written = false;
        LIST_EACH(access, array->accesses) {
            is_read |= access->is_read;
            is_written |= access->is_write;
        }
        if (is_read && is_written)
            return false;
    }
    return has_only_pure_calls(row) && !holds_construct(row, ~0U) && prove_no_overlap(rows, p->options, guard) &&
           is_safe_to_test(*guard);
}

struct stmt *short_row_version(const struct planner *p, struct stmt *rows, struct expr **test)
{
    struct stmt *copy = clone_stmt(rows), *declarations = new_stmt(STMT_BLOCK, rows->first);
    struct stmt *row =
        is_counted_loop(rows, NULL) && tree_size(rows) < MOST_NODES ? row_in(copy->body, declarations) : NULL;
    struct expr *count = row ? steady_count(copy, row, declarations) : NULL, *apart = NULL;
    struct independence independence = count ? independence_of(p, row) : (struct independence){.obstacle.what = ""};
    if (independence.obstacle.what || independence.reductions.count || independence.in_order.count ||
        (independence.guard && !independence.common_test))
        return NULL;
    bool overlaps = p->target.vector_bytes < 64 && can_repeat(p, copy, row, &apart);
    struct form form = narrow_form(p, row, independence, overlaps);
    if (!form.code || form.takes_turns)
        return NULL;
    *row = *form.code;
    *test = build_binary(OP_LESS, count, build_long((long)MOST_STRIPS * form.width, rows->first));
    if (overlaps)
        *test = build_both(
            build_both(*test, build_binary(OP_GREATER_EQUAL, clone_expr(count), build_long(form.width, rows->first))),
            apart);
    *test = build_both(*test, independence.common_test ? use(independence.common_test) : NULL);
    return copy;
}
