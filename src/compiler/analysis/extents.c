/* extents.c: the part of an array that a region reaches through a pointer without a clause. */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct use_check {
    const struct symbol *pointer;
    bool is_passed_on;
};

static bool find_other_use(struct expr *expr, void *context)
{
    struct use_check *check = context;
    bool is_call_or_store = expr->kind == EXPR_CALL || expr->kind == EXPR_ASSIGN;
    LIST_EACH(operand, expr->operands)
        if (is_call_or_store && (*operand)->type->kind == TYPE_POINTER && root_variable(*operand) == check->pointer)
            check->is_passed_on = true;
    return true;
}

static struct expr *widened(struct expr *bound, poly other, enum operator keeps_left_if, poly *last)
{
    const struct token *at = bound->first;
    long gap;
    if (*last && poly_is_constant(poly_subtract(*last, other), &gap)) {
        if (keeps_left_if == OP_LESS ? gap <= 0 : gap >= 0)
            return bound;
        if (expr_equal(bound, poly_expr(*last, at)))
            *last = NULL;
    }
    struct expr *next = poly_expr(other, at);
    /* A call, unlike a choice, does not double in size with each further access. */
    const char *function = keeps_left_if == OP_LESS ? "ferry_least" : "ferry_greatest";
    bound = *last ? build_intrinsic_call(function, LONG_TYPE, EXPRS(bound, next)) : next;
    *last = other;
    return bound;
}

static bool infer_extent(struct symbol *pointer, access_list accesses, usage uses, struct data_item *item)
{
    const struct token *at = pointer->token;
    struct expr *low = use(pointer), *high = use(pointer);
    poly last_low = NULL, last_high = NULL;
    assumption_list assumptions = {0};
    LIST_EACH(access, accesses) {
        if (!access->base && root_variable(access->expr) == pointer)
            return false;
        if (!access->base || named_variable(access->base) != pointer || access->is_of_variable)
            continue;
        struct range range = range_over(access->subscripts.items[0].value, access->spans, NULL, &assumptions);
        if (access->is_fenced_off || !range.low || !is_invariant(poly_expr(range.low, at), uses) ||
            !is_invariant(poly_expr(range.high, at), uses))
            return false;
        for (const struct span *span = access->spans; span; span = span->outer) {
            poly room = poly_subtract(span->high, span->low);
            if (room && is_invariant(poly_expr(room, at), uses) && !span->outer)
                assume_not_negative(&assumptions, room);
        }
        low = widened(low, range.low, OP_LESS, &last_low);
        high = widened(high, range.high, OP_GREATER, &last_high);
        item->flags |= access->is_write ? FERRY_MAP_FROM : 0;
    }
    if (!last_low)
        return false;
    struct expr *length = fold(OP_ADD, fold(OP_SUBTRACT, high, clone_expr(low)), build_long(1, at));
    item->expr = build_section(use(pointer), low, length);
    item->guard = assumptions_expr(assumptions, at);
    if (item->guard && !is_invariant(item->guard, uses))
        return false;
    item->guard = build_both(item->guard, build_binary(OP_GREATER, clone_expr(length), build_long(0, at)));
    return true;
}

static void infer_region(struct region *region)
{
    usage uses = usage_of(region->body);
    access_list accesses = {0};
    LIST_EACH(capture, region->captures) {
        struct symbol *pointer = capture->symbol;
        if (!capture->infers_extent || may_change(uses, pointer) || !type_is_complete(pointer->type->base) ||
            innermost_element(pointer->type->base)->kind == TYPE_POINTER)
            continue;
        struct use_check check = {pointer, false};
        visit_stmt(region->body, &(struct visitor){.expr = find_other_use, .context = &check});
        if (!accesses.count)
            accesses = accesses_of(region->body);
        struct data_item item = {
            .name = pointer->name, .flags = FERRY_MAP_TO | FERRY_MAP_IMPLICIT, .only_if_unknown = true};
        if (check.is_passed_on || !infer_extent(pointer, accesses, uses, &item))
            continue;
        capture->implicit = NEW(data_list, 0);
        LIST_PUSH(*capture->implicit, item);
        capture->rule = FERRY_ADDRESS_POINTER;
    }
}

void infer_extents(struct module *module)
{
    LIST_EACH(action, module->regions)
        infer_region((*action)->region);
}
