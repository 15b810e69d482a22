/* values.c: gives each value of a local scalar a variable of its own, in the narrowest scope, and writes indices and
 * pointers out where they are used. */
#include "analysis/flow.h"
#include "ir/tree.h"
#include "normalise/normalise.h"

enum { MOST_COPIED_NODES = 80 };

struct simplifier {
    usage all; /* of the whole body, as it was at the start */
    const struct symbol *index;
};

static bool declares_plain_scalar(const struct simplifier *s, const struct stmt *stmt)
{
    return stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_VARIABLE &&
           type_is_scalar(stmt->symbol->type) && !usage_find(s->all, stmt->symbol).escapes;
}

static void give_own_copy(struct stmt *body, struct symbol *variable)
{
    if (!body || !stmt_mentions(body, variable) || reads_before_writing(body, variable))
        return;
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    struct symbol *copy = twin_of(variable);
    rename_variable(body, variable, copy);
    append(block, new_declaration(copy, NULL));
    LIST_EACH(stmt, body->children)
        append(block, *stmt);
    *body = *block;
}

/* Nothing after `stmt` reads the value that it leaves in the variable. */
static void move_into(struct stmt *stmt, struct symbol *variable)
{
    struct stmt *start = stmt->kind == STMT_FOR && stmt->children.count == 1 ? stmt->children.items[0] : NULL;
    if (start && start->kind == STMT_EXPRESSION && start->expr->kind == EXPR_ASSIGN &&
        named_variable(start->expr->operands.items[0]) == variable &&
        !expr_mentions(start->expr->operands.items[1], variable)) {
        *start = *new_declaration(variable, start->expr->operands.items[1]);
        rename_variable(stmt, variable, twin_of(variable));
    } else if (!expr_mentions(stmt->expr, variable) && !expr_mentions(stmt->step, variable)) {
        give_own_copy(stmt->body, variable);
        give_own_copy(stmt->otherwise, variable);
    }
}

static void narrow_scope(struct stmt *block, int declared_at)
{
    struct symbol *variable = block->children.items[declared_at]->symbol;
    for (int i = block->children.count - 1; i > declared_at; i--) {
        struct stmt *stmt = block->children.items[i];
        if (stmt->body && stmt_mentions(stmt, variable) && !reads_before_writing(block_from(block, i + 1), variable))
            move_into(stmt, variable);
    }
}

/* The variable's value after `stmt`, if all that it does is to change that. Only an index gains from losing a branch.
 */
static struct expr *value_after(struct stmt *stmt, struct symbol *variable)
{
    if (!stmt)
        return use(variable);
    stmt = sole_statement(stmt);
    if (stmt->kind == STMT_IF && type_is_integer(variable->type) && !has_side_effects(stmt->expr)) {
        struct expr *then = value_after(stmt->body, variable), *otherwise = value_after(stmt->otherwise, variable);
        return then && otherwise ? build_choice(stmt->expr, then, otherwise) : NULL;
    }
    struct expr *store = stmt->kind == STMT_EXPRESSION ? stmt->expr : NULL;
    if (!store || !is_store(store) || named_variable(store->operands.items[0]) != variable)
        return NULL;
    struct expr *operand =
        store->kind == EXPR_STEP ? build_integer(1, INT_TYPE, stmt->first) : store->operands.items[1];
    return store->kind == EXPR_ASSIGN
               ? operand
               : build_conversion(build_binary(store->op, use(variable), operand), variable->type);
}

/* Turns the variable's next assignment in this block into the declaration of another. */
static void renew_at_assignment(struct stmt *block, int declared_at)
{
    struct symbol *variable = block->children.items[declared_at]->symbol;
    for (int i = declared_at + 1; i < block->children.count; i++) {
        struct expr *value = value_after(block->children.items[i], variable);
        if (value) {
            block->children.items[i] = new_declaration(twin_of(variable), value);
            rename_variable(block_from(block, i + 1), variable, block->children.items[i]->symbol);
            return;
        }
    }
}

static bool is_steady(struct expr *expr, usage uses)
{
    if (expr->kind == EXPR_ADDRESS || is_decay(expr))
        return has_steady_address(expr->operands.items[0], uses);
    if (expr->kind != EXPR_CAST && expr->kind != EXPR_UNARY && expr->kind != EXPR_BINARY && expr->kind != EXPR_CHOICE)
        return is_invariant(expr, uses);
    LIST_EACH(operand, expr->operands)
        if (*operand && !is_steady(*operand, uses))
            return false;
    return true;
}

bool has_steady_address(struct expr *place, usage uses)
{
    if (place->kind == EXPR_NAME)
        return !usage_find(uses, place->symbol).is_declared;
    if (place->kind == EXPR_MEMBER)
        return has_steady_address(place->operands.items[0], uses);
    if (!is_memory_place(place))
        return false;
    LIST_EACH(operand, place->operands)
        if (!is_steady(*operand, uses))
            return false;
    return true;
}

static bool cancel_address(struct expr *expr, void *context)
{
    (void)context;
    struct expr *pointer = expr->kind == EXPR_DEREFERENCE ? without_conversions(expr->operands.items[0]) : NULL;
    if (pointer && pointer->kind == EXPR_ADDRESS && type_compatible(pointer->operands.items[0]->type, expr->type))
        *expr = *pointer->operands.items[0];
    return true;
}

/* `const double *p = array` would hide the array behind a conversion. */
static struct expr *without_added_qualifiers(struct expr *value)
{
    while (value->kind == EXPR_CAST && value->type->kind == TYPE_POINTER &&
           value->operands.items[0]->type->kind == TYPE_POINTER &&
           type_compatible(value->operands.items[0]->type->base, value->type->base))
        value = value->operands.items[0];
    return value;
}

/* Returns whether the declaration is no longer needed. A division stays where it is, unless the lanes share it out. */
static bool write_out(const struct simplifier *s, struct stmt *declaration, struct stmt *rest)
{
    struct symbol *variable = declaration->symbol;
    struct expr *value = declaration->initializer ? declaration->initializer->value : NULL;
    if (!value)
        return !declaration->initializer && !stmt_mentions(rest, variable);
    usage changed = usage_of(rest);
    LIST_EACH(used, s->all)
        if (used->escapes && type_is_scalar(used->symbol->type)) {
            LIST_PUSH(changed, *used);
            changed.items[changed.count - 1].is_declared = false;
            LIST_EACH(known, changed)
                known->escapes |= known->symbol == used->symbol;
        }
    if (!(type_is_integer(variable->type) || variable->type->kind == TYPE_POINTER) ||
        type_is_variably_modified(variable->type) || may_change(changed, variable) || expr_mentions(value, variable) ||
        !is_steady(value, changed) || tree_size(new_expression(value)) > MOST_COPIED_NODES ||
        (type_is_integer(variable->type) && !is_harmless(new_expression(value)) && !expr_mentions(value, s->index)))
        return false;
    value = clone_expr(without_added_qualifiers(value));
    value->is_implicit &= is_decay(value);
    replace_in_stmt(rest, use(variable), value);
    visit_stmt(rest, &(struct visitor){.expr = cancel_address});
    return true;
}

static void simplify(const struct simplifier *s, struct stmt *block)
{
    if (!block)
        return;
    struct stmt *kept = new_stmt(STMT_BLOCK, block->first);
    for (int i = 0; i < block->children.count; i++) {
        struct stmt *stmt = block->children.items[i];
        if (declares_plain_scalar(s, stmt)) {
            narrow_scope(block, i);
            renew_at_assignment(block, i);
            if (write_out(s, stmt, block_from(block, i + 1)))
                continue;
        }
        simplify(s, stmt->body);
        simplify(s, stmt->otherwise);
        append(kept, stmt);
    }
    *block = *kept;
}

void simplify_values(struct stmt *block, const struct symbol *index)
{
    simplify(&(struct simplifier){usage_of(block), index}, block);
}
