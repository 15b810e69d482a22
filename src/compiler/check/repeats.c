/* repeats.c: a kernel that only computes with what it loads uses the same addresses whenever its arguments are the
 * same. The checker need not watch it do so twice, so it gets a second version without checks.
 * A value is "loaded" if it depends on memory. No address, and no choice of whether to touch memory, may be. */
#include "analysis/variance.h"
#include "check/check.h"
#include "ir/library.h"
#include "ir/tree.h"

struct flow {
    const struct kernel *kernel;
    const struct variance *loaded;
    bool under_loaded_test;
    bool depends_on_data;
};

static bool is_in_memory(const struct flow *flow, const struct expr *expr)
{
    const struct capture *capture = expr->kind == EXPR_NAME ? find_capture(flow->kernel->captures, expr->symbol) : NULL;
    return expr->type->kind != TYPE_ARRAY && (is_memory_place(expr) || (capture && capture->kind == CAPTURE_REFERENCE));
}

static bool is_load(struct expr *expr, void *flow)
{
    return is_in_memory(flow, expr);
}

static bool is_loaded(const struct flow *flow, struct expr *expr)
{
    return varies_with(flow->loaded, expr);
}

static bool is_beyond_analysis(const struct flow *flow, const struct expr *expr)
{
    struct library_function known;
    const struct symbol *callee = expr->kind == EXPR_CALL ? called_function(expr) : NULL;
    if (expr->kind == EXPR_CALL)
        return !callee || !library_lookup(callee, &known) || known.kind != LIBRARY_PURE;
    if (is_store(expr)) /* such as to a complex variable's real part */
        return expr->operands.items[0]->kind != EXPR_NAME && !is_memory_place(expr->operands.items[0]);
    if (expr->kind == EXPR_NAME)
        return expr->symbol->kind == SYMBOL_VARIABLE && expr->symbol->has_static_storage &&
               !find_capture(flow->kernel->captures, expr->symbol);
    return expr->kind == EXPR_ADDRESS || expr->kind == EXPR_VERBATIM || expr->kind == EXPR_BLOCK;
}

static bool follow_stmt(struct stmt *stmt, void *context);

static bool follow_expr(struct expr *expr, void *context)
{
    struct flow *flow = context;
    struct expr **operands = expr->operands.items;
    flow->depends_on_data |= is_beyond_analysis(flow, expr) || (flow->under_loaded_test && is_in_memory(flow, expr));
    if (expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE)
        LIST_EACH(operand, expr->operands)
            flow->depends_on_data |= is_loaded(flow, *operand);
    if (!is_conditional(expr) || flow->under_loaded_test || !is_loaded(flow, operands[0]))
        return true;
    for (int i = 0; i < expr->operands.count; i++) {
        flow->under_loaded_test = i > 0;
        if (operands[i])
            visit_expr(operands[i], &(struct visitor){follow_stmt, follow_expr, flow});
    }
    flow->under_loaded_test = false;
    return false;
}

static bool steers_by_data(const struct flow *flow, struct stmt *stmt)
{
    bool steers = false;
    switch (stmt->kind) {
    case STMT_EMPTY:
    case STMT_EXPRESSION:
    case STMT_BLOCK:
    case STMT_IF:
        return false;
    case STMT_DECLARATION:
        return type_is_variably_modified(stmt->symbol->type) || stmt->symbol->has_static_storage;
    case STMT_CONSTRUCT:
        LIST_EACH(dimension, stmt->construct->nest)
            steers |= is_loaded(flow, dimension->first) || is_loaded(flow, dimension->bound) ||
                      is_loaded(flow, dimension->step);
        LIST_EACH(item, stmt->construct->privates)
            steers |= item->item->kind != EXPR_NAME || item->declared;
        return steers || flow->under_loaded_test || !is_construct(stmt, CONSTRUCT_LOOP);
    default:
        return flow->under_loaded_test || is_loaded(flow, stmt->expr);
    }
}

static bool follow_stmt(struct stmt *stmt, void *context)
{
    struct flow *flow = context;
    const struct visitor follow = {follow_stmt, follow_expr, flow};
    flow->depends_on_data |= steers_by_data(flow, stmt);
    if (stmt->kind != STMT_IF || flow->under_loaded_test || !is_loaded(flow, stmt->expr))
        return true;
    visit_expr(stmt->expr, &follow);
    flow->under_loaded_test = true;
    visit_stmt(stmt->body, &follow);
    if (stmt->otherwise)
        visit_stmt(stmt->otherwise, &follow);
    flow->under_loaded_test = false;
    return false;
}

static bool depends_on_data(const struct kernel *kernel)
{
    struct flow flow = {.kernel = kernel};
    flow.loaded = taint_of(kernel->body, is_load, &flow);
    visit_stmt(kernel->body, &(struct visitor){follow_stmt, follow_expr, &flow});
    return flow.depends_on_data;
}

struct stmt *unchecked_body(const struct kernel *kernel)
{
    return depends_on_data(kernel) ? NULL : without_iteration_marks(kernel->cpu.body);
}

struct stmt *body_with_shortcut(const struct kernel *kernel)
{
    const struct token *at = kernel->token;
    const char *call = arena_format("ferry_kernel_%s_unchecked(ferry_raw, ferry_gang)", kernel->name);
    struct stmt *shortcut = new_stmt(STMT_BLOCK, at), *body = new_stmt(STMT_BLOCK, at);
    append(shortcut, new_expression(build_external(call, type_basic(TYPE_VOID), at)));
    append(shortcut, new_stmt(STMT_RETURN, at));
    append(body, new_if(build_external("ferry_checker_repeats()", INT_TYPE, at), shortcut, NULL));
    LIST_EACH(stmt, kernel->cpu.body->children)
        append(body, *stmt);
    return body;
}
