/* promote.c: scalar promotion. An element that an inner loop keeps updating or reading stays in a variable meanwhile.
 *
 *     for (k) c[i] += a[k];    becomes    if (n > 0) { t = c[i]; for (k) t += a[k]; c[i] = t; }
 *
 * Needs: nothing else in the loop reaches that element. One test before the whole row rules that out where it can.
 * For rows behind pointers, a test stands before each inner loop, and the loop as it was behind it. */
#include "analysis/dependence.h"
#include "analysis/variance.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "transform/transform.h"

struct promoter {
    struct body body;
    const struct variance *variance;
    bool is_row_apart, has_changed, needs_row_apart;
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

/* An element that the loop only reads, and that differs among the lanes. */
static bool is_reread(struct promoter *p, const struct loop_changes *changes, struct expr *read)
{
    if (!varies_with(p->variance, read) || has_side_effects(read) || !is_steady(read, changes->uses))
        return false;
    if (keeps_value(changes, read))
        return true;
    bool is_apart = p->is_row_apart && !changes->synchronises;
    LIST_EACH(store, changes->stores)
        is_apart &= store->base && !expr_mentions(read, root_variable(store->base));
    p->needs_row_apart |= is_apart;
    return is_apart;
}

/* The statements that the first turn is certain to run. */
static struct stmt *before_jumps(struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    LIST_EACH(stmt, body->children) {
        if (jumps_from(*stmt, STMT_BREAK) || jumps_from(*stmt, STMT_CONTINUE))
            break;
        append(block, *stmt);
    }
    return block;
}

/* A test that the loop makes a turn; null if there is none. */
static struct expr *first_test(struct stmt *loop)
{
    struct dimension range;
    if (is_counted_loop(loop, &range))
        return dimension_count(&range);
    struct expr *test = loop->kind == STMT_DO || !loop->expr ? build_long(1, loop->first) : clone_expr(loop->expr);
    LIST_EACH(start, loop->children) {
        struct expr *value =
            (*start)->kind == STMT_DECLARATION && (*start)->initializer ? (*start)->initializer->value : NULL;
        if (!value || !is_quiet(value) || loop->children.count > 1 || !type_is_scalar(value->type))
            return NULL;
        replace_in_expr(test, use((*start)->symbol), as_operand(value, (*start)->symbol->type));
    }
    return is_quiet(test) ? test : NULL;
}

static void hoist_reads(struct promoter *p, struct stmt *loop)
{
    struct loop_changes changes = changes_in(&p->body, loop);
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first);
    struct expr *runs = first_test(loop);
    LIST_EACH(read, runs ? early_reads(before_jumps(loop->body)) : (expr_list){0})
        if (is_reread(p, &changes, *read))
            replace_in_stmt(loop->body, *read, use(append_variable(block, "element", clone_expr(*read))));
    if (!block->children.count)
        return;
    append(block, moved(loop));
    *loop = *new_if(runs, block, NULL);
    loop->frequency = 0.99F;
    p->has_changed = true;
}

static bool promote_in(struct stmt *loop, void *context)
{
    struct promoter *p = context;
    struct dimension range;
    if (!is_plain_loop(loop) || holds_loop(loop->body))
        return true;
    bool is_whole = is_counted_loop(loop, &range) && !jumps_from(loop->body, STMT_CONTINUE);
    expr_list elements = is_whole ? updated_elements(loop) : (expr_list){0};
    struct expr *guard = NULL;
    if (!elements.count || (!p->is_row_apart && !prove_no_overlap(loop, p->body.options, &guard))) {
        hoist_reads(p, loop);
        return false;
    }
    p->needs_row_apart |= p->is_row_apart;
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first), *promoted = clone_stmt(loop),
                *after = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(element, elements) {
        struct symbol *value = append_variable(block, "element", clone_expr(*element));
        replace_in_stmt(promoted->body, *element, use(value));
        append(after, new_expression(build_assign(*element, use(value))));
    }
    hoist_reads(p, promoted);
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
    struct promoter p = {{.tree = body, .options = options},
                         variance_along(body, range->index),
                         .is_row_apart = prove_no_overlap(dimension_as_loop(range, body), options, &apart)};
    find_roles(&p.body);
    p.is_row_apart &= is_safe_to_test(apart);
    visit_stmt(body, &(struct visitor){.stmt = promote_in, .context = &p});
    *guard = p.needs_row_apart ? apart : NULL;
    return p.has_changed;
}
