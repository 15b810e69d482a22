/* inputs.c: the values and pointers of a spread loop that the host can know before the launch. */
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "spread/request.h"

struct host_check {
    const struct kernel *kernel;
    usage uses;
    const struct symbol *variable;
    bool fails;
};

bool loads_pointer(const struct expr *expr)
{
    return is_memory_place(expr) && expr->type->kind == TYPE_POINTER;
}

bool is_stored_variable(const struct capture *capture)
{
    return capture && capture->kind == CAPTURE_REFERENCE && capture->symbol->type->kind == TYPE_POINTER;
}

static bool find_copies(struct stmt *stmt, void *context)
{
    struct host_check *check = context;
    check->fails |= stmt->kind == STMT_CONSTRUCT && find_private(stmt->construct->privates, check->variable);
    return true;
}

static void check_variable(struct host_check *check, const struct symbol *variable)
{
    const struct capture *capture = find_capture(check->kernel->captures, variable);
    check->fails |= !capture || capture->rule == FERRY_ADDRESS_DEVICE || capture->rule == FERRY_ADDRESS_SNAPSHOT ||
                    is_stored_variable(capture) ||
                    (type_is_scalar(variable->type) && may_change(check->uses, variable));
    check->variable = variable;
    if (capture && capture->kind != CAPTURE_VALUE)
        visit_stmt(check->kernel->body, &(struct visitor){.stmt = find_copies, .context = check});
}

static bool check_for_host(struct expr *expr, void *context)
{
    struct host_check *check = context;
    if (expr->kind == EXPR_NAME)
        check_variable(check, expr->symbol);
    check->fails |= expr->kind == EXPR_CALL || expr->kind == EXPR_BLOCK || loads_pointer(expr) ||
                    (expr->kind == EXPR_MEMBER && expr->member->is_bit_field);
    return true;
}

bool host_can_compute(const struct kernel *kernel, struct expr *value)
{
    struct host_check check = {.kernel = kernel, .uses = usage_of(kernel->body)};
    visit_expr(value, &(struct visitor){.expr = check_for_host, .context = &check});
    return !check.fails && !has_side_effects(value);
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
    bool follows_pointer = is_memory_place(value) && first->kind == EXPR_NAME && first->type->kind == TYPE_POINTER;
    struct expr *nonzero = may_trap_in_division(value) ? value->operands.items[1] : follows_pointer ? first : NULL;
    if (!nonzero)
        return all;
    return build_both(all, build_binary(OP_NOT_EQUAL, as_long(clone_expr(nonzero)), build_long(0, value->first)));
}

bool is_known_stored_pointer(const struct kernel *kernel, struct expr *pointer)
{
    const struct capture *capture = find_capture(kernel->captures, root_variable(pointer));
    if (pointer->kind == EXPR_NAME)
        return is_stored_variable(capture);
    if (!loads_pointer(pointer))
        return false;
    LIST_EACH(operand, pointer->operands)
        if (!host_can_compute(kernel, *operand))
            return false;
    return capture && capture->kind != CAPTURE_VALUE;
}
