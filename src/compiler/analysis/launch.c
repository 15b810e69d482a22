/* launch.c: run-time tests, inferred extents and spread's slices are expressions of device code that the host evaluates
 * first. That is right if the expression is made only of captured variables, which the host has too; if the device code
 * changes none of them, and has no private copy of one; and if each load is of memory that the host can read back. */
#include "analysis/launch.h"

#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"

struct launch {
    struct stmt *body;
    symbol_map captures;
    usage uses;
    symbol_map copied;     /* variables of which a construct has private copies */
    access_list *accesses; /* found on need, like the next */
    symbol_map writes;     /* an access_list for each variable that a base starts from */
};

static bool note_copies(struct stmt *stmt, void *context)
{
    struct launch *launch = context;
    if (stmt->kind == STMT_CONSTRUCT)
        LIST_EACH(item, stmt->construct->privates)
            if (root_variable(item->item))
                symbol_map_set(&launch->copied, root_variable(item->item), launch);
    return true;
}

struct launch *launch_of(capture_list captures, struct stmt *body)
{
    struct launch *launch = NEW(struct launch, .body = body, .uses = usage_of(body));
    LIST_EACH(capture, captures)
        if (!symbol_map_find(&launch->captures, capture->symbol))
            symbol_map_set(&launch->captures, capture->symbol, capture);
    visit_stmt(body, &(struct visitor){.stmt = note_copies, .context = launch});
    return launch;
}

static access_list accesses_in_body(struct launch *launch)
{
    if (launch->accesses)
        return *launch->accesses;
    access_list accesses = accesses_of(launch->body);
    launch->accesses = arena_copy(&accesses, sizeof accesses);
    LIST_EACH(access, accesses) {
        const struct symbol *root = access->is_write && access->base ? root_variable(access->base) : NULL;
        access_list *writes = symbol_map_find(&launch->writes, root);
        if (root && !writes)
            symbol_map_set(&launch->writes, root, writes = NEW(access_list, 0));
        if (root)
            LIST_PUSH(*writes, *access);
    }
    return accesses;
}

static bool is_written_by_name(struct launch *launch, struct expr *place)
{
    accesses_in_body(launch);
    const access_list *writes = symbol_map_find(&launch->writes, root_variable(place));
    struct address address = affine_address(NULL, place);
    LIST_EACH(write, writes ? *writes : (access_list){0})
        if (expr_equal(write->base, address.base) && !differ_by_constant(write->subscripts, address.subscripts))
            return true;
    return false;
}

struct check {
    struct launch *launch;
    bool fails;
};

static bool is_known_variable(struct launch *launch, const struct symbol *variable)
{
    const struct capture *capture = symbol_map_find(&launch->captures, variable);
    return capture && !usage_find(launch->uses, variable).is_declared &&
           !(type_is_scalar(variable->type) && may_change(launch->uses, variable)) &&
           (capture->kind == CAPTURE_VALUE || !symbol_map_find(&launch->copied, variable));
}

static bool is_known_load(struct launch *launch, struct expr *place)
{
    const struct capture *capture = symbol_map_find(&launch->captures, root_variable(place));
    return capture && capture->rule != FERRY_ADDRESS_DEVICE && capture->rule != FERRY_ADDRESS_SNAPSHOT &&
           !(capture->kind == CAPTURE_REFERENCE && capture->symbol->type->kind == TYPE_POINTER) &&
           !(place->kind == EXPR_MEMBER && place->member->is_bit_field) && !is_written_by_name(launch, place);
}

static bool check_expr(struct expr *expr, void *context)
{
    struct check *check = context;
    struct launch *launch = check->launch;
    bool is_address = (expr->kind == EXPR_ADDRESS || is_decay(expr)) && expr->operands.items[0]->kind == EXPR_NAME;
    if (is_overlap_test(expr)) {
        for (int i = 1; i < expr->operands.count; i++)
            check->fails |= !known_at_launch(launch, expr->operands.items[i]);
        return false;
    }
    if (is_store(expr) || expr->kind == EXPR_CALL || expr->kind == EXPR_BLOCK || expr->kind == EXPR_VERBATIM) {
        check->fails = true;
    } else if (is_address) {
        const struct symbol *variable = expr->operands.items[0]->symbol;
        check->fails |= !symbol_map_find(&launch->captures, variable) || variable->is_register ||
                        (!type_is_scalar(variable->type) && !is_known_variable(launch, variable));
    } else if (expr->kind == EXPR_NAME) {
        check->fails |= !is_known_variable(launch, expr->symbol);
    } else if (is_memory_place(expr) && type_is_scalar(expr->type)) {
        check->fails |= !is_known_load(launch, expr);
    }
    return !check->fails && !is_address;
}

bool known_at_launch(struct launch *launch, struct expr *value)
{
    struct check check = {launch, false};
    visit_expr(value, &(struct visitor){.expr = check_expr, .context = &check});
    return !check.fails;
}

bool is_argument_value(const struct kernel *kernel, struct expr *value)
{
    usage needed = {0};
    usage_add_expr(&needed, value);
    LIST_EACH(used, needed) {
        const struct capture *capture = find_capture(kernel->captures, used->symbol);
        if (!capture || capture->kind != CAPTURE_VALUE || capture->prefers_device)
            return false;
    }
    return is_invariant(value, usage_of(kernel->body));
}

bool may_overwrite(struct launch *launch, struct expr *value, struct stmt *except, const struct options *options)
{
    access_list loads = accesses_of(new_expression(value));
    if (!loads.count)
        return false;
    int writes = 0;
    LIST_EACH(load, loads) {
        LIST_EACH(access, accesses_in_body(launch))
            writes += access->is_write && may_alias(access, load, options);
        LIST_EACH(access, accesses_in_part(launch->body, except))
            writes -= access->is_write && may_alias(access, load, options);
    }
    return writes || !has_only_pure_calls(launch->body);
}

struct expr *precondition_of(const struct expr *value)
{
    if (!value || !value->operands.count)
        return NULL;
    struct expr *first = value->operands.items[0], *all = precondition_of(first);
    for (int i = 1; i < value->operands.count; i++) {
        struct expr *needed = precondition_of(value->operands.items[i]);
        if (needed && is_conditional(value)) {
            bool follows_true = value->kind == EXPR_CHOICE ? i == 1 : value->op == OP_AND;
            struct expr *is_skipped = follows_true ? build_unary(OP_NOT, clone_expr(first)) : clone_expr(first);
            needed = build_binary(OP_OR, is_skipped, needed);
        }
        all = build_both(all, needed);
    }
    bool follows_pointer = is_memory_place(value) && first->type->kind == TYPE_POINTER && !is_decay(first);
    struct expr *nonzero = may_trap_in_division(value) ? value->operands.items[1] : follows_pointer ? first : NULL;
    if (!nonzero)
        return all;
    return build_both(all, build_binary(OP_NOT_EQUAL, as_long(clone_expr(nonzero)), build_long(0, value->first)));
}

struct expr *value_or_zero(struct expr *value)
{
    struct expr *precondition = precondition_of(value);
    return precondition ? build_choice(precondition, value, build_long(0, value->first)) : value;
}

struct expr *condition_at_launch(struct launch *launch, struct footprint *footprint)
{
    struct expr *all = NULL;
    LIST_EACH(condition, footprint->conditions)
        if (known_at_launch(launch, *condition))
            all = build_both(build_both(all, precondition_of(*condition)), clone_expr(*condition));
        else
            footprint->is_tight = false;
    return all;
}
