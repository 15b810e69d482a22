/* uniform.c: which variables have one value in all threads that can see them. That holds if each value is
 * uniform, and is assigned by the same threads that ran the declaration. */
#include "cpu/block/block.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct variable_notes *notes_of(struct block_schedule *block, const struct symbol *variable)
{
    struct symbol_facts *facts = facts_of((struct symbol *)variable);
    if (!facts->notes || facts->notes->round != block->round)
        facts->notes = NEW(struct variable_notes, .round = block->round);
    return facts->notes;
}

struct symbol *assigned_variable(struct expr *expr)
{
    return is_store(expr) && expr->operands.items[0]->kind == EXPR_NAME ? expr->operands.items[0]->symbol : NULL;
}

static void note_variables(struct block_schedule *block)
{
    block->round = arena_allocate(1);
    LIST_EACH(used, usage_of(block->code.body)) {
        const struct type *type = used->symbol->type;
        struct variable_notes *notes = notes_of(block, used->symbol);
        notes->is_threads = used->is_declared && !used->symbol->has_static_storage;
        notes->escapes = used->escapes;
        notes->varies = notes->is_threads && (used->escapes || !(type_is_integer(type) || type->kind == TYPE_POINTER));
    }
    for (int axis = 0; axis < AXES; axis++)
        notes_of(block, block->thread[axis])->varies = true;
}

bool is_wide(struct stmt *stmt)
{
    return holds_construct(stmt, 1U << CONSTRUCT_BARRIER);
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
    return stmt->kind == STMT_BLOCK && (!has_own_label(stmt) || is_wide(stmt));
}

struct walk {
    struct block_schedule *block;
    const void *region;
    bool is_final, is_in_piece;
    bool *has_changed;
};

static bool find_varying(struct expr *expr, void *context)
{
    struct walk *walk = context;
    if (expr->kind == EXPR_NAME && notes_of(walk->block, expr->symbol)->varies)
        *walk->has_changed = true;
    if ((expr->type->qualifiers & QUALIFIER_VOLATILE) || expr->kind == EXPR_COMPOUND)
        *walk->has_changed = true;
    return true;
}

bool is_uniform(struct block_schedule *block, struct expr *expr)
{
    bool varies = has_side_effects(expr);
    visit_expr(expr, &(struct visitor){.expr = find_varying, .context = &(struct walk){block, .has_changed = &varies}});
    return !varies;
}

static void let_vary(const struct walk *walk, const struct symbol *variable)
{
    struct variable_notes *notes = notes_of(walk->block, variable);
    *walk->has_changed |= notes->is_threads && !notes->varies;
    notes->varies |= notes->is_threads;
}

static bool let_targets_vary(struct expr *expr, void *walk)
{
    if (assigned_variable(expr))
        let_vary(walk, assigned_variable(expr));
    return true;
}

static void walk_value(const struct walk *walk, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){.expr = let_targets_vary, .context = (void *)walk});
}

static void walk_assignment(const struct walk *walk, const struct symbol *variable, struct expr *value)
{
    walk_value(walk, value);
    if (walk->is_in_piece || notes_of(walk->block, variable)->region != walk->region || !is_uniform(walk->block, value))
        let_vary(walk, variable);
}

static void walk_effect(const struct walk *walk, struct expr *expr)
{
    if (expr && expr->kind == EXPR_BINARY && expr->op == OP_COMMA) {
        walk_effect(walk, expr->operands.items[0]);
        walk_effect(walk, expr->operands.items[1]);
    } else if (expr && assigned_variable(expr)) {
        walk_assignment(walk, assigned_variable(expr), expr->kind == EXPR_STEP ? NULL : expr->operands.items[1]);
    } else {
        walk_value(walk, expr);
    }
}

static void walk_stmt(struct walk walk, struct stmt *stmt);

/* Threads that leave a loop early keep older values, and so do those that skip the rest of a turn. */
static void walk_loop(struct walk walk, struct stmt *loop)
{
    struct walk inner = walk;
    if (!is_uniform(walk.block, loop->expr) || jumps_from(loop->body, STMT_BREAK))
        inner.region = loop;
    LIST_EACH(start, loop->children)
        walk_stmt((*start)->kind == STMT_DECLARATION ? inner : walk, *start);
    walk_effect(&inner, loop->step);
    if (jumps_from(loop->body, STMT_CONTINUE))
        inner.region = &loop->body;
    walk_stmt(inner, loop->body);
}

static void walk_stmt(struct walk walk, struct stmt *stmt)
{
    if (!stmt)
        return;
    if (stmt->kind == STMT_EXPRESSION) {
        walk_effect(&walk, stmt->expr);
        return;
    }
    if (stmt->kind == STMT_DECLARATION) {
        notes_of(walk.block, stmt->symbol)->region = walk.region;
        if (stmt->initializer || walk.is_in_piece)
            walk_assignment(&walk, stmt->symbol, stmt->initializer ? stmt->initializer->value : NULL);
        return;
    }
    walk.is_in_piece |= walk.is_final && !is_opened_block(stmt) && !is_wide(stmt);
    walk_value(&walk, stmt->expr);
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO) {
        walk_loop(walk, stmt);
        return;
    }
    if (has_own_label(stmt) || stmt->kind == STMT_SWITCH || !is_uniform(walk.block, stmt->expr))
        walk.region = stmt;
    walk.is_in_piece |= has_own_label(stmt) && walk.block->code.has_labels;
    LIST_EACH(child, stmt->children)
        walk_stmt(walk, *child);
    walk_stmt(walk, stmt->body);
    walk_stmt(walk, stmt->otherwise);
}

void find_uniform_variables(struct block_schedule *block, bool is_final)
{
    note_variables(block);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        walk_stmt((struct walk){.block = block, .is_final = is_final, .has_changed = &has_changed}, block->code.body);
    }
}
