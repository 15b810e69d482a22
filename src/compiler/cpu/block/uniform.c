/* uniform.c: which values a block computes once. The variance analysis says on which its threads agree; but a variable
 * that is assigned inside a loop over the threads needs a copy for each all the same. */
#include "cpu/block/block.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

struct symbol *assigned_variable(struct expr *expr)
{
    return is_store(expr) && expr->operands.items[0]->kind == EXPR_NAME ? expr->operands.items[0]->symbol : NULL;
}

static bool has_own_label(const struct stmt *block)
{
    LIST_EACH(child, block->children)
        if ((*child)->kind == STMT_LABEL)
            return true;
    return false;
}

bool is_opened_block(struct stmt *stmt)
{
    return stmt->kind == STMT_BLOCK && (!has_own_label(stmt) || holds_barrier(stmt));
}

static void add_written(symbol_list *variables, struct stmt *stmt)
{
    LIST_EACH(used, usage_of(stmt))
        if (used->is_written || used->is_declared)
            LIST_PUSH(*variables, used->symbol);
}

/* A value that is computed once ends the loop over the threads before it, if it reads memory. Only an index or a
 * pointer gains more than that costs. */
static void add_assigned(symbol_list *variables, struct symbol *variable, struct expr *value)
{
    bool is_index = type_is_integer(variable->type) || variable->type->kind == TYPE_POINTER;
    if (!is_index && (!type_is_floating(variable->type) || (value && !is_harmless(new_expression(value)))))
        LIST_PUSH(*variables, variable);
    if (value)
        add_written(variables, new_expression(value));
}

static void walk_effect(symbol_list *variables, struct expr *expr)
{
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA) {
        walk_effect(variables, expr->operands.items[0]);
        walk_effect(variables, expr->operands.items[1]);
    } else if (assigned_variable(expr)) {
        add_assigned(variables, assigned_variable(expr), expr->kind == EXPR_STEP ? NULL : expr->operands.items[1]);
    } else {
        add_written(variables, new_expression(expr));
    }
}

static void walk_stmt(struct stmt *stmt, void *variables)
{
    if (stmt->kind == STMT_EXPRESSION) {
        walk_effect(variables, stmt->expr);
    } else if (stmt->kind == STMT_DECLARATION) {
        add_assigned(variables, stmt->symbol, stmt->initializer ? stmt->initializer->value : NULL);
    } else if (is_opened_block(stmt) || holds_barrier(stmt)) {
        if (stmt->expr)
            add_written(variables, new_expression(stmt->expr));
        if (stmt->step)
            walk_effect(variables, stmt->step);
        each_substatement(stmt, walk_stmt, variables);
    } else {
        add_written(variables, stmt);
    }
}

static bool find_unseen_call(struct expr *expr, void *found)
{
    struct symbol *callee = called_function(expr);
    *(bool *)found |= callee && facts_of(callee)->code && !facts_of(callee)->code->body;
    return true;
}

bool may_hold_unseen_lock(struct stmt *body)
{
    bool found = false;
    visit_stmt(body, &(struct visitor){.expr = find_unseen_call, .context = &found});
    return found;
}

symbol_list variables_for_each_thread(struct stmt *body)
{
    symbol_list written = {0}, own = {0};
    usage uses = usage_of(body);
    if (may_hold_unseen_lock(body))
        add_written(&written, body);
    else
        walk_stmt(body, &written);
    LIST_EACH(variable, written)
        if (usage_find(uses, *variable).is_declared && !(*variable)->has_static_storage)
            LIST_PUSH(own, *variable);
    return own;
}

struct block_facts analyse_block(struct thread_code *code, symbol_list varying)
{
    struct block_facts facts = {.code = code};
    LIST_PUSH(varying, code->thread[0]);
    facts.in_run = variance_of(code->body, varying);
    LIST_PUSH(varying, code->thread[1]);
    LIST_PUSH(varying, code->thread[2]);
    if (code->group)
        LIST_PUSH(varying, code->group);
    facts.in_block = variance_of(code->body, varying);
    return facts;
}

bool is_uniform(const struct block_facts *facts, struct expr *expr)
{
    return !has_side_effects(expr) && !varies_with(facts->in_block, expr);
}

/* ---- Uniform parts of indices ---- */

struct namer {
    struct block_facts facts;
    struct stmt *out;
    bool has_changed;
};

static bool name_part(struct expr *expr, void *context)
{
    struct namer *n = context;
    bool is_sum = expr->kind == EXPR_CAST || (expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY);
    bool is_simple = expr->kind == EXPR_INTEGER || (expr->kind == EXPR_NAME && !intrinsic_of(expr));
    if (!is_sum && !is_simple && type_is_integer(expr->type) && is_uniform(&n->facts, expr)) {
        overwrite(expr, use(append_variable(n->out, "part", clone_expr(expr))));
        n->has_changed = true;
    }
    return is_sum;
}

static void name_parts_in(struct stmt *out, struct stmt *stmt, void *context)
{
    struct namer *n = context;
    struct expr *value =
        stmt->kind == STMT_DECLARATION && stmt->initializer ? stmt->initializer->value
        : stmt->kind == STMT_EXPRESSION && assigned_variable(stmt->expr) && stmt->expr->kind == EXPR_ASSIGN
            ? stmt->expr->operands.items[1]
            : NULL;
    n->out = out;
    if (value && !type_is_floating(value->type) && is_quiet(value) && !is_uniform(&n->facts, value))
        visit_expr(value, &(struct visitor){.expr = name_part, .context = n});
    append(out, stmt);
}

void name_uniform_parts(const struct options *options, struct thread_code *code)
{
    struct namer n = {.facts = analyse_block(code, (symbol_list){0})};
    rewrite_statements(code->body, name_parts_in, &n);
    if (n.has_changed)
        propagate_values(&(struct body){.tree = code->body, .options = options});
}
