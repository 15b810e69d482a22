/* inline.c: a call may hold barriers, so it becomes statements, which go before the statement that held it. Operators
 * that evaluate an operand only sometimes become branches on the way. */
#include "dialects/cuda/inline.h"

#include "c/diagnostic.h"
#include "ir/returns.h"
#include "ir/tree.h"
#include "ir/usage.h"

#include <string.h>

enum { SMALL_ARGUMENT_NODES = 16, MOST_NESTED_CALLS = 200, MOST_CALLS = 20000 };

struct inliner {
    struct module *module;
    const struct target *target;
    struct thread_code *code;
    symbol_list active;
    const struct token *site; /* the user's call of the built-in function that is being inlined, or null */
    bool is_alone;            /* that function works on memory that no other CPU thread reaches */
    bool is_in_switch;
    bool *may_hold_lock; /* an atomic that can take one has been met */
    int *calls;          /* inlined so far */
    struct stmt *out;
};

static struct stmt *expanded(struct inliner *in, struct stmt *stmt);
static void expand_stmt(struct inliner *in, struct stmt *stmt);
static bool expand_node(struct expr *expr, void *context);

static void expand_expr(struct inliner *in, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){.expr = expand_node, .context = in});
}

static struct expr *no_value(const struct token *at)
{
    return build_conversion(build_integer(0, INT_TYPE, at), type_basic(TYPE_VOID));
}

/* ---- Calls ---- */

static bool renew_variable(struct stmt *stmt, void *scope)
{
    struct symbol *variable = stmt->kind == STMT_DECLARATION ? stmt->symbol : NULL;
    if (!variable || (variable->spaces & FOR_BLOCK))
        return true;
    if (type_is_variably_modified(variable->type))
        error_at(variable->token, "an array of variable size is not allowed in a kernel");
    if (variable->kind == SYMBOL_VARIABLE && !variable->has_static_storage && !variable->spaces) {
        struct symbol *own = new_variable(variable->name, variable->type, variable->token);
        own->type = type_qualified(own->type, variable->type->qualifiers & QUALIFIER_VOLATILE);
        own->alignment = variable->alignment;
        rename_variable(scope, variable, own);
    }
    return true;
}

static bool count_node(struct expr *expr, void *count)
{
    *(int *)count += expr->type->qualifiers & QUALIFIER_VOLATILE ? SMALL_ARGUMENT_NODES + 1 : 1;
    return true;
}

static bool is_small(struct expr *argument)
{
    int nodes = 0;
    visit_expr(argument, &(struct visitor){.expr = count_node, .context = &nodes});
    return nodes <= SMALL_ARGUMENT_NODES && !has_side_effects(argument);
}

/* If the body is one formula and the arguments are small, it can stand in place of the call. */
static struct expr *as_formula(struct stmt *body, const struct expr *call, symbol_list parameters)
{
    struct stmt *only = sole_statement(body);
    if (only->kind != STMT_RETURN || !only->expr || has_side_effects(only->expr))
        return NULL;
    for (int i = 0; i < parameters.count; i++)
        if (!is_small(call->operands.items[i + 1]) || may_change(usage_of(only), parameters.items[i]))
            return NULL;
    for (int i = 0; i < parameters.count; i++)
        replace_in_expr(only->expr, use(parameters.items[i]), call->operands.items[i + 1]);
    return only->expr;
}

static struct stmt *body_of(struct inliner *in, struct function *function)
{
    struct stmt *body = in->module->lower_function(in->module, function);
    in->code->has_labels |= holds_statement(body, STMT_LABEL);
    renew_labels(body);
    return body;
}

/* Reports the first call that goes beyond a limit. */
static bool may_inline(const struct inliner *in, const struct expr *call)
{
    if (*in->calls > MOST_CALLS)
        return false;
    if (in->active.count > MOST_NESTED_CALLS) {
        error_at(call->first, "a kernel's calls are nested more than %d levels deep", MOST_NESTED_CALLS);
        *in->calls = MOST_CALLS + 1;
    } else if (++*in->calls > MOST_CALLS) {
        error_at(in->active.items[0]->token, "'%s' has more than %d calls once its callees are inlined",
                 in->active.items[0]->name, MOST_CALLS);
    }
    return *in->calls <= MOST_CALLS;
}

static void inline_call(struct inliner *in, struct expr *call, struct function *function)
{
    struct stmt *body = body_of(in, function), *scope = new_stmt(STMT_BLOCK, call->first);
    struct expr *formula = as_formula(body, call, function->parameters);
    if (formula) {
        *call = *formula;
        return;
    }
    struct symbol *result = call->type->kind == TYPE_VOID ? NULL : new_variable("result", call->type, call->first);
    for (int i = 0; i < function->parameters.count; i++)
        append(scope, new_declaration(function->parameters.items[i], NULL));
    append(scope, body);
    visit_stmt(scope, &(struct visitor){.stmt = renew_variable, .context = scope});
    for (int i = 0; i < function->parameters.count; i++)
        scope->children.items[i]->initializer = NEW(struct initializer, .value = call->operands.items[i + 1]);
    append(body, replace_returns(body, result));

    struct inliner inner = *in;
    if (function->first->file->is_system && !in->site) {
        const struct symbol *root = function->parameters.count ? root_variable(call->operands.items[1]) : NULL;
        inner.site = call->first;
        inner.is_alone = root && (root->spaces & FOR_BLOCK) && innermost_element(root->type)->kind != TYPE_POINTER;
    }
    inner.active.items = arena_copy(in->active.items, (size_t)in->active.capacity * sizeof(struct symbol *));
    LIST_PUSH(inner.active, function->symbol);
    append(in->out, result ? new_declaration(result, NULL) : NULL);
    expand_stmt(&inner, scope);
    *call = *(result ? use(result) : no_value(call->first));
}

static void respell_callee(struct expr *call, const char *spelling)
{
    call->operands.items[0] = build_external(spelling, call->operands.items[0]->type, call->first);
}

/* The name without the suffix of its version. */
static const char *native_name(const char *name)
{
    const char *suffix = strstr(name + 1, "__");
    return suffix ? arena_string(name, (size_t)(suffix - name)) : name;
}

static bool is_failure(const struct symbol *callee)
{
    return !strcmp(callee->name, "__assert_fail") || !strcmp(callee->name, "__builtin_trap");
}

/* On a CPU the library's function would end the program, and not just the launch. */
static void fail_thread(struct inliner *in, struct expr *call, const struct symbol *callee)
{
    expr_list arguments = EXPRS(build_intrinsic(INTRINSIC_DEVICE, call->first));
    for (int i = 1; i < call->operands.count; i++)
        LIST_PUSH(arguments, call->operands.items[i]);
    const char *report = strcmp(callee->name, "__assert_fail") ? "ferry_grid_trap" : "ferry_grid_assertion";
    append(in->out, new_expression(build_external_call(report, type_basic(TYPE_VOID), arguments)));
    append(in->out, new_stmt(STMT_RETURN, call->first));
    *call = *no_value(call->first);
}

static bool is_expanded(const struct symbol *callee)
{
    return callee && (callee->spaces || is_failure(callee) || (callee->function && !is_library_symbol(callee))) &&
           !callee->type->is_variadic;
}

static void expand_call(struct inliner *in, struct expr *call, struct symbol *callee)
{
    bool is_block_barrier = !strcmp(callee->name, "__syncthreads");
    *in->may_hold_lock |=
        !strcmp(native_name(callee->name), "atomicCAS") || !strcmp(native_name(callee->name), "atomicExch");
    if ((callee->spaces & IS_NATIVE) && in->target->kind == TARGET_CUDA) {
        respell_callee(call, native_name(callee->name));
    } else if (is_failure(callee)) {
        if (in->target->kind == TARGET_CPU)
            fail_thread(in, call, callee);
    } else if (callee->spaces & IS_PRIMITIVE) {
        bool is_alone = in->is_alone && in->target->kind == TARGET_CPU && !in->module->options->checks_mappings;
        respell_callee(call, arena_format("%s%s", callee->name, is_alone ? "_alone" : ""));
    } else if (is_block_barrier || !strcmp(callee->name, "__syncwarp")) {
        append(in->out, new_barrier(is_block_barrier ? LEVEL_THREAD : LEVEL_VECTOR, in->site ? in->site : call->first));
        *call = *no_value(call->first);
    } else if (callee->function && !symbols_include(in->active, callee)) {
        if (may_inline(in, call))
            inline_call(in, call, callee->function);
    } else if (callee->function && needs_block(in->module, callee)) {
        error_at(call->first, "'%s' is recursive, so it cannot use threadIdx and its kin, shared variables or barriers",
                 callee->name);
    }
}

/* ---- Expressions ---- */

static bool find_expanded(struct expr *expr, void *found)
{
    *(bool *)found |= is_expanded(called_function(expr)) || expr->kind == EXPR_BLOCK;
    return true;
}

static bool holds_expanded(struct expr *expr)
{
    bool found = false;
    visit_expr(expr, &(struct visitor){.expr = find_expanded, .context = &found});
    return found;
}

static struct stmt *assigning(struct inliner *in, struct symbol *result, struct expr *value)
{
    return expanded(in, new_expression(result ? build_assign(use(result), value) : value));
}

static struct expr *truth_of(struct expr *value)
{
    return build_unary(OP_NOT, build_unary(OP_NOT, value));
}

static void expand_choice(struct inliner *in, struct expr *expr, struct expr *then, struct expr *otherwise)
{
    struct expr *condition = expr->operands.items[0];
    struct symbol *result = expr->type->kind == TYPE_VOID ? NULL : new_variable("chosen", expr->type, expr->first);
    expand_expr(in, condition);
    if (!then)
        then = clone_expr(condition = append_value(in->out, "tested", condition));
    append(in->out, result ? new_declaration(result, NULL) : NULL);
    append(in->out, new_if(condition, assigning(in, result, then), assigning(in, result, otherwise)));
    *expr = *(result ? use(result) : no_value(expr->first));
}

static void expand_block_value(struct inliner *in, struct expr *expr)
{
    struct stmt *block = expr->block;
    struct expr *value = no_value(expr->first);
    if (expr->type->kind != TYPE_VOID && block->children.items[block->children.count - 1]->kind == STMT_EXPRESSION)
        value = block->children.items[--block->children.count]->expr;
    LIST_EACH(child, block->children)
        expand_stmt(in, *child);
    expand_expr(in, value);
    *expr = *value;
}

static bool expand_node(struct expr *expr, void *context)
{
    struct inliner *in = context;
    struct expr **operands = expr->operands.items;
    if (!holds_expanded(expr))
        return false;
    if (expr->kind == EXPR_BLOCK) {
        expand_block_value(in, expr);
    } else if (expr->kind == EXPR_CHOICE && (holds_expanded(operands[1]) || holds_expanded(operands[2]))) {
        expand_choice(in, expr, operands[1], operands[2]);
    } else if (expr->kind == EXPR_BINARY && (expr->op == OP_AND || expr->op == OP_OR) && holds_expanded(operands[1])) {
        struct expr *decided = build_integer(expr->op == OP_OR, INT_TYPE, expr->first), *rest = truth_of(operands[1]);
        expand_choice(in, expr, expr->op == OP_AND ? rest : decided, expr->op == OP_AND ? decided : rest);
    } else if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA) {
        expand_stmt(in, new_expression(operands[0]));
        expand_expr(in, operands[1]);
        *expr = *operands[1];
    } else if (is_expanded(called_function(expr))) {
        for (int i = 1; i < expr->operands.count; i++)
            expand_expr(in, operands[i]);
        expand_call(in, expr, called_function(expr));
    } else {
        return true;
    }
    return false;
}

/* C++ evaluates the values in braces in order, so where one holds a call, each is kept before the next is found. */
static void expand_parts(struct inliner *in, struct initializer *initializer)
{
    expand_expr(in, initializer->value);
    if (initializer->value && initializer->value->type->kind != TYPE_ARRAY)
        initializer->value = append_value(in->out, "part", initializer->value);
    LIST_EACH(part, initializer->parts)
        expand_parts(in, *part);
}

static void expand_initializer(struct inliner *in, struct initializer *initializer)
{
    bool has_call = false;
    visit_initializer(initializer, &(struct visitor){.expr = find_expanded, .context = &has_call});
    if (has_call && initializer->value)
        expand_expr(in, initializer->value);
    else if (has_call)
        expand_parts(in, initializer);
}

/* ---- Statements ---- */

static bool is_common_volatile(struct expr *place)
{
    const struct symbol *root = root_variable(place);
    if (!(place->type->qualifiers & QUALIFIER_VOLATILE) || place->type->kind == TYPE_ARRAY)
        return false;
    return (root && (root->spaces & FOR_BLOCK)) ||
           (is_memory_place(place) && (!root || root->spaces || root->type->kind == TYPE_POINTER));
}

struct neighbour_search {
    struct expr *target;
    bool found;
};

static bool find_neighbour(struct expr *expr, void *context)
{
    struct neighbour_search *search = context;
    search->found |= expr->kind == EXPR_INDEX && is_common_volatile(expr) && !expr_equal(expr, search->target) &&
                     root_variable(expr) == root_variable(search->target);
    return true;
}

/* Older code has a warp pass values through volatile memory with no barrier. So all read, then write, then go on.
 * Where a barrier could do harm, that is kept for statements like `v[i] += v[i + 16]`. */
static void keep_warp_in_step(struct inliner *in, struct expr *expr)
{
    if (in->target->kind == TARGET_CUDA || (expr->kind != EXPR_ASSIGN && expr->kind != EXPR_UPDATE) ||
        !is_common_volatile(expr->operands.items[0]))
        return;
    struct expr *value = expr->operands.items[1];
    struct neighbour_search search = {expr->operands.items[0], false};
    visit_expr(value, &(struct visitor){.expr = find_neighbour, .context = &search});
    if (!search.found && (*in->may_hold_lock || in->is_in_switch || in->code->has_labels))
        return;
    expr->operands.items[1] = append_value(in->out, "read", value);
    append(in->out, new_barrier(LEVEL_VECTOR, expr->first));
    append(in->out, new_expression(clone_expr(expr)));
    append(in->out, new_barrier(LEVEL_VECTOR, expr->first));
    *expr = *no_value(expr->first);
}

/* A loop whose test or step holds a call gets them as statements of its body. */
static void open_loop(struct stmt *loop)
{
    struct stmt *body = new_stmt(STMT_BLOCK, loop->first), *exit = NULL;
    if (loop->expr)
        exit = new_if(build_unary(OP_NOT, loop->expr), new_stmt(STMT_BREAK, loop->first), NULL);
    append(body, loop->kind == STMT_DO ? NULL : exit);
    append(body, absorb_continues(loop->body));
    append(body, loop->kind == STMT_DO ? exit : loop->step ? new_expression(loop->step) : NULL);
    loop->kind = STMT_FOR;
    loop->expr = loop->step = NULL;
    loop->body = body;
}

static void expand_loop(struct inliner *in, struct stmt *loop)
{
    stmt_list starts = loop->children;
    if (starts.count > 1)
        loop->children = (stmt_list){0};
    else if (starts.count && starts.items[0]->kind == STMT_DECLARATION)
        expand_initializer(in, starts.items[0]->initializer);
    else if (starts.count)
        expand_expr(in, starts.items[0]->expr);
    for (int i = loop->children.count; i < starts.count; i++)
        expand_stmt(in, starts.items[i]);
    if (holds_expanded(loop->expr) || holds_expanded(loop->step))
        open_loop(loop);
}

static void expand_stmt(struct inliner *in, struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK) {
        append(in->out, expanded(in, stmt));
        return;
    }
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO)
        expand_loop(in, stmt);
    else if (stmt->kind == STMT_DECLARATION)
        expand_initializer(in, stmt->initializer);
    else if (stmt->kind == STMT_CONSTRUCT)
        error_at(stmt->first, "a directive cannot stand in a __global__ function, or in what one calls");
    else
        expand_expr(in, stmt->expr);
    if (stmt->kind == STMT_EXPRESSION) {
        keep_warp_in_step(in, stmt->expr);
        if (!has_side_effects(stmt->expr))
            return;
    }
    struct inliner inner = *in;
    inner.is_in_switch |= stmt->kind == STMT_SWITCH;
    if (stmt->body && stmt->body->kind != STMT_EMPTY)
        stmt->body = expanded(&inner, stmt->body);
    if (stmt->otherwise)
        stmt->otherwise = expanded(in, stmt->otherwise);
    append(in->out, stmt);
}

/* Always a block. */
static struct stmt *expanded(struct inliner *in, struct stmt *stmt)
{
    struct inliner inner = *in;
    inner.out = new_stmt(STMT_BLOCK, stmt->first);
    inner.out->last = stmt->last;
    stmt_list children = stmt->kind == STMT_BLOCK ? stmt->children : (stmt_list){&stmt, 1, 1};
    LIST_EACH(child, children)
        expand_stmt(&inner, *child);
    return inner.out;
}

struct thread_code inline_kernel(struct module *module, struct function *kernel, const struct target *target)
{
    struct thread_code code = {0};
    struct inliner in = {
        .module = module, .target = target, .code = &code, .may_hold_lock = &(bool){false}, .calls = &(int){0}};
    LIST_PUSH(in.active, kernel->symbol);
    struct stmt *body = body_of(&in, kernel);
    visit_stmt(body, &(struct visitor){.stmt = renew_variable, .context = body});
    code.body = expanded(&in, body);
    resolve_names(&code, target);
    return code;
}
