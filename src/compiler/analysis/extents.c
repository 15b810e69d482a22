/* extents.c: the part of an array that a region reaches through a pointer without a clause. */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct use_check {
    const struct symbol *pointer;
    bool is_passed_on;
    bool is_copied; /* it initialises another pointer */
};

static bool may_point_into(struct expr *value, const struct symbol *pointer)
{
    if (!value || value->type->kind != TYPE_POINTER)
        return false;
    value = without_conversions(value);
    if (value->kind == EXPR_CHOICE)
        return may_point_into(value->operands.items[1], pointer) || may_point_into(value->operands.items[2], pointer);
    return root_variable(value) == pointer;
}

static bool find_copy(struct stmt *stmt, void *context)
{
    struct use_check *check = context;
    if (stmt->kind == STMT_DECLARATION && stmt->initializer)
        check->is_copied |= may_point_into(stmt->initializer->value, check->pointer);
    return true;
}

static bool find_other_use(struct expr *expr, void *context)
{
    struct use_check *check = context;
    bool retypes =
        expr->kind == EXPR_CAST && !is_decay(expr) && expr->type->kind == TYPE_POINTER &&
        expr->operands.items[0]->type->kind == TYPE_POINTER &&
        !type_compatible(type_unqualified(expr->type->base), type_unqualified(expr->operands.items[0]->type->base));
    if (retypes || expr->kind == EXPR_CALL || expr->kind == EXPR_ASSIGN || expr->kind == EXPR_CHOICE)
        LIST_EACH(operand, expr->operands)
            check->is_passed_on |= may_point_into(*operand, check->pointer);
    return true;
}

struct inference {
    const struct region *region;
    usage uses;
    access_list accesses;
    struct data_item *item;
    bool has_failed;
};

static bool is_written_through(const struct inference *inference, const struct symbol *variable)
{
    LIST_EACH(access, inference->accesses)
        if (access->is_write && access->base && named_variable(access->base) == variable)
            return true;
    return false;
}

/* Whether the host can read this before the region, as in s.n, p->n or *p, and the region leaves it alone. */
static bool is_steady_input(const struct inference *inference, struct expr *place)
{
    while (place->kind == EXPR_MEMBER && !place->member->is_bit_field)
        place = place->operands.items[0];
    struct symbol *variable = named_variable(place->kind == EXPR_DEREFERENCE ? place->operands.items[0] : place);
    const struct capture *capture = variable ? find_capture(inference->region->captures, variable) : NULL;
    if (!capture || capture->rule == FERRY_ADDRESS_DEVICE || is_written_through(inference, variable))
        return false;
    return type_is_scalar(variable->type) ? !may_change(inference->uses, variable)
                                          : !usage_find(inference->uses, variable).is_written;
}

/* Replaces what may have another value on the device by a variable of the item. */
static bool take_input(struct expr *expr, void *context)
{
    struct inference *inference = context;
    const struct capture *capture =
        expr->kind == EXPR_NAME ? find_capture(inference->region->captures, expr->symbol) : NULL;
    bool may_differ = capture && (capture->kind == CAPTURE_REFERENCE || capture->prefers_device);
    if (!may_differ && expr->kind != EXPR_MEMBER && expr->kind != EXPR_DEREFERENCE)
        return true;
    if (!type_is_integer(expr->type) || !is_steady_input(inference, expr)) {
        inference->has_failed = true;
        return false;
    }
    struct expr *input = NULL;
    LIST_EACH(known, inference->item->inputs)
        if (expr_equal((*known)->operands.items[1], expr))
            input = *known;
    if (!input) {
        struct symbol *variable = new_variable("input", type_unqualified(expr->type), expr->first);
        facts_of(variable)->is_generated = true;
        input = NEW(struct expr, .kind = EXPR_ASSIGN, .operands = EXPRS(use(variable), clone_expr(expr)));
        LIST_PUSH(inference->item->inputs, input);
    }
    *expr = *input->operands.items[0];
    return false;
}

/* A copy of `value` that the host can compute before the region, or null. */
static struct expr *for_host(struct inference *inference, const struct expr *value)
{
    struct expr *copy = clone_expr(value);
    inference->has_failed = false;
    visit_expr(copy, &(struct visitor){.expr = take_input, .context = inference});
    return !inference->has_failed && is_invariant(copy, inference->uses) ? copy : NULL;
}

/* One end of an extent. Accesses under the same condition whose ends differ by a constant share a limit. */
struct limit {
    poly value;
    struct expr *condition;
};
typedef LIST(struct limit) limit_list;

static void widen(limit_list *limits, struct limit next, int direction)
{
    long gap;
    LIST_EACH(limit, *limits)
        if ((limit->condition == next.condition || expr_equal(limit->condition, next.condition)) &&
            poly_is_constant(poly_subtract(next.value, limit->value), &gap)) {
            limit->value = gap * direction > 0 ? next.value : limit->value;
            return;
        }
    LIST_PUSH(*limits, next);
}

/* A limit whose condition fails lies far beyond the other end. */
static struct expr *extreme_of(struct inference *inference, limit_list limits, int direction, const struct token *at)
{
    struct expr *all = NULL;
    LIST_EACH(limit, limits) {
        struct expr *next = for_host(inference, poly_expr(limit->value, at));
        if (limit->condition)
            next = build_choice(clone_expr(limit->condition), next, build_long(-direction * (1L << 60), at));
        all = all ? fold(direction < 0 ? OP_MIN : OP_MAX, all, next) : next;
    }
    return all;
}

/* What the host can tell of whether the access happens at all; null if nothing. */
static struct expr *condition_of(struct inference *inference, const struct access *access, const struct token *at)
{
    struct expr *all = access->condition ? for_host(inference, access->condition) : NULL;
    for (const struct span *span = access->spans; span; span = span->outer) {
        poly room = poly_subtract(span->high, span->low);
        struct expr *value = room ? for_host(inference, poly_expr(room, at)) : NULL;
        if (value)
            all = build_both(all, build_binary(OP_GREATER_EQUAL, value, build_long(0, at)));
    }
    return all;
}

static bool infer_extent(struct inference *inference, struct symbol *pointer, bool is_copied)
{
    const struct token *at = pointer->token;
    struct data_item *item = inference->item;
    limit_list lows = {0}, highs = {0};
    assumption_list assumptions = {0};
    LIST_EACH(access, inference->accesses) {
        if (!access->base && (is_copied || root_variable(access->expr) == pointer))
            return false;
        if (!access->base || named_variable(access->base) != pointer || access->is_of_variable)
            continue;
        struct range range = range_over(access->subscripts.items[0].value, access->spans, NULL, &assumptions);
        if (access->is_fenced_off || !range.low || !for_host(inference, poly_expr(range.low, at)) ||
            !for_host(inference, poly_expr(range.high, at)))
            return false;
        struct expr *condition = condition_of(inference, access, at);
        widen(&lows, (struct limit){range.low, condition}, -1);
        widen(&highs, (struct limit){range.high, condition}, 1);
        item->flags |= access->is_write ? FERRY_MAP_FROM : 0;
    }
    item->guard = assumptions_expr(assumptions, at);
    if (!lows.count || (item->guard && !(item->guard = for_host(inference, item->guard))))
        return false;
    struct expr *low = extreme_of(inference, lows, -1, at), *high = extreme_of(inference, highs, 1, at);
    struct expr *length = fold(OP_ADD, fold(OP_SUBTRACT, high, clone_expr(low)), build_long(1, at));
    item->expr = build_section(use(pointer), low, length);
    item->guard = build_both(item->guard, build_binary(OP_GREATER, clone_expr(length), build_long(0, at)));
    return true;
}

static void infer_region(struct region *region)
{
    struct inference inference = {.region = region, .uses = usage_of(region->body)};
    LIST_EACH(capture, region->captures) {
        struct symbol *pointer = capture->symbol;
        if (!capture->infers_extent || may_change(inference.uses, pointer) || !type_is_complete(pointer->type->base) ||
            innermost_element(pointer->type->base)->kind == TYPE_POINTER)
            continue;
        struct use_check check = {.pointer = pointer};
        visit_stmt(region->body, &(struct visitor){find_copy, find_other_use, &check});
        if (!inference.accesses.count)
            inference.accesses = accesses_of(region->body);
        inference.item = NEW(struct data_item, .name = pointer->name, .flags = FERRY_MAP_TO | FERRY_MAP_IMPLICIT,
                             .only_if_unknown = true);
        if (check.is_passed_on || !infer_extent(&inference, pointer, check.is_copied))
            continue;
        capture->implicit = NEW(data_list, 0);
        LIST_PUSH(*capture->implicit, *inference.item);
        capture->rule = FERRY_ADDRESS_POINTER;
    }
}

void infer_extents(struct module *module)
{
    LIST_EACH(action, module->regions)
        infer_region((*action)->region);
}
