/* blocks.c: flat code, and jumps turned into branches. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"

enum { MOST_NODES = 4000 }; /* some steps take quadratic time */

static void append_flat(struct stmt *block, struct stmt *stmt);

static bool sets_constant(struct stmt *stmt, const struct symbol *variable)
{
    struct expr *value = NULL;
    long constant;
    if (stmt->kind == STMT_DECLARATION && stmt->symbol == variable && stmt->initializer)
        value = stmt->initializer->value;
    else if (stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN &&
             named_variable(stmt->expr->operands.items[0]) == variable)
        value = stmt->expr->operands.items[1];
    return value && constant_integer(value, &constant);
}

/* `for (k = 0, sum = 0; ...; k++)` is countable once the rest stands before it. */
static void hoist_other_starts(struct stmt *block, struct stmt *loop)
{
    struct symbol *index = loop->step && is_store(loop->step) ? named_variable(loop->step->operands.items[0]) : NULL;
    struct stmt *starts = flattened(block_from(loop, 0)), *own = NULL, *others = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(start, starts->children)
        if (index && !own && sets_constant(*start, index))
            own = *start;
        else
            append(others, *start);
    if (!own || stmt_mentions(others, index))
        return;
    append_flat(block, others);
    loop->children = (stmt_list){0};
    append(loop, own);
}

static void flatten_branches(struct stmt *stmt)
{
    stmt->body = flattened(stmt->body);
    if (stmt->otherwise && !(stmt->otherwise = flattened(stmt->otherwise))->children.count)
        stmt->otherwise = NULL;
    if (stmt->otherwise && !stmt->body->children.count)
        *stmt = *new_if(build_unary(OP_NOT, stmt->expr), stmt->otherwise, NULL);
}

static void append_flat(struct stmt *block, struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            append_flat(block, *child);
    } else if (stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_BINARY && stmt->expr->op == OP_COMMA) {
        LIST_EACH(operand, stmt->expr->operands)
            append_flat(block, new_expression(*operand));
    } else if (stmt->kind != STMT_EMPTY) {
        if (stmt->kind == STMT_IF)
            flatten_branches(stmt);
        else if (stmt->body)
            stmt->body = flattened(stmt->body);
        if (stmt->kind == STMT_FOR)
            hoist_other_starts(block, stmt);
        append(block, stmt);
    }
}

struct stmt *flattened(struct stmt *stmt)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append_flat(block, stmt);
    return block;
}

struct stmt *block_from(const struct stmt *block, int first)
{
    struct stmt *rest = new_stmt(STMT_BLOCK, block->first);
    for (int i = first; i < block->children.count; i++)
        append(rest, block->children.items[i]);
    return rest;
}

static bool always_jumps(const struct stmt *block, enum stmt_kind jump)
{
    const struct stmt *last = block && block->children.count ? block->children.items[block->children.count - 1] : NULL;
    return last && (last->kind == jump ||
                    (last->kind == STMT_IF && always_jumps(last->body, jump) && always_jumps(last->otherwise, jump)));
}

/* What follows a branch that jumps moves into the other branch, which comes last: a `simd` loop keeps lexical order. */
static bool remove_jumps_in_branches(struct stmt *block, int position, enum stmt_kind jump)
{
    struct stmt *branch = block->children.items[position], *rest = block_from(block, position + 1);
    if (!branch->otherwise)
        branch->otherwise = new_stmt(STMT_BLOCK, branch->first);
    if (!always_jumps(branch->body, jump) && always_jumps(branch->otherwise, jump))
        *branch = *new_if(build_unary(OP_NOT, branch->expr), branch->otherwise, branch->body);
    if (!always_jumps(branch->body, jump) && rest->children.count)
        return false;
    block->children.count = position + 1;
    LIST_EACH(stmt, rest->children)
        append(branch->otherwise, *stmt);
    bool is_done = remove_jumps(branch->body, jump) && remove_jumps(branch->otherwise, jump);
    flatten_branches(branch);
    return is_done;
}

bool remove_jumps(struct stmt *block, enum stmt_kind jump)
{
    for (int i = 0; i < block->children.count; i++) {
        struct stmt *child = block->children.items[i];
        if (child->kind == jump)
            block->children.count = i;
        else if (jumps_from(child, jump))
            return child->kind == STMT_IF && remove_jumps_in_branches(block, i, jump);
    }
    return true;
}

static bool remove_continues(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_plain_loop(stmt) && stmt->body->kind == STMT_BLOCK)
        remove_jumps(stmt->body, STMT_CONTINUE);
    return true;
}

void remove_inner_continues(struct stmt *block)
{
    visit_stmt(block, &(struct visitor){.stmt = remove_continues});
}

static bool find_ordered_access(struct expr *expr, void *found)
{
    *(bool *)found |= (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) != 0;
    return true;
}

const char *obstacle_to_tidying(struct stmt *stmt)
{
    bool has_ordered_access = false;
    if (holds_construct(stmt, ~0U))
        return "it holds another construct";
    if (holds_statement(stmt, STMT_LABEL) || holds_statement(stmt, STMT_GOTO) || holds_statement(stmt, STMT_SWITCH))
        return "it holds a switch or a label";
    visit_stmt(stmt, &(struct visitor){.expr = find_ordered_access, .context = &has_ordered_access});
    if (has_ordered_access)
        return "it uses volatile or atomic data";
    LIST_EACH(used, usage_of(stmt)) {
        struct symbol *variable = used->symbol;
        if (used->is_declared &&
            (variable->has_static_storage || variable->has_cleanup || facts_of(variable)->is_extent))
            return arena_format("the lanes would share '%s'", variable->name);
    }
    return tree_size(stmt) > MOST_NODES ? "its body is too long" : NULL;
}

static bool spell_out_extreme(struct expr *expr, void *context)
{
    (void)context;
    if (expr->kind == EXPR_BINARY && (expr->op == OP_MIN || expr->op == OP_MAX))
        overwrite(expr, build_extreme(expr->op == OP_MIN ? OP_LESS : OP_GREATER, expr->operands.items[0],
                                      expr->operands.items[1]));
    return true;
}

struct stmt *tidied(struct stmt *body, const struct symbol *index)
{
    body = flattened(clone_apart(body));
    visit_stmt(body, &(struct visitor){.expr = spell_out_extreme});
    remove_jumps(body, STMT_CONTINUE);
    remove_inner_continues(body);
    simplify_values(body, index);
    return body;
}
