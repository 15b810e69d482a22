/* induction.c: `*p++` and `at += n` hide that neighbouring lanes reach neighbouring elements. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/normalise.h"

static bool can_count(const struct symbol *variable)
{
    const struct type *type = variable ? variable->type : type_basic(TYPE_VOID);
    return (type->kind == TYPE_POINTER && !type_is_variably_modified(type)) ||
           (type_is_integer(type) && type_size(type) >= 4);
}

static bool is_own(const struct symbol *variable, usage all)
{
    return usage_find(all, variable).is_declared && !usage_find(all, variable).escapes;
}

/* A step of a counter that is made whenever `expr` is evaluated, and is the only mention of it in `whole`. */
static struct expr *find_step(struct expr *expr, struct stmt *whole)
{
    if (!expr || is_conditional(expr) || (expr->kind == EXPR_BINARY && expr->op == OP_COMMA))
        return NULL;
    struct symbol *counter = expr->kind == EXPR_STEP ? named_variable(expr->operands.items[0]) : NULL;
    if (can_count(counter) && expr != whole->expr && count_mentions(whole, counter) == 1)
        return expr;
    struct expr *step = NULL;
    for (int i = 0; i < expr->operands.count && !step; i++)
        step = find_step(expr->operands.items[i], whole);
    return step;
}

static void append_with_steps_apart(struct stmt *block, struct stmt *stmt, usage all)
{
    struct expr *head = stmt->kind == STMT_EXPRESSION                         ? stmt->expr
                        : stmt->kind == STMT_DECLARATION && stmt->initializer ? stmt->initializer->value
                                                                              : NULL;
    struct stmt *after = new_stmt(STMT_BLOCK, stmt->first);
    for (struct expr *step; (step = find_step(head, stmt)) && is_own(named_variable(step->operands.items[0]), all);
         *step = *step->operands.items[0])
        append(step->is_postfix ? after : block, new_expression(clone_expr(step)));
    append(block, stmt);
    LIST_EACH(step, after->children)
        append(block, *step);
}

/* What one turn adds, if the statement at `position` is all that changes the counter; else null. */
static struct expr *advance_of(struct stmt *loop, int position, struct symbol **counter)
{
    const struct stmt *stmt = loop->body->children.items[position];
    struct expr *store = stmt->kind == STMT_EXPRESSION ? stmt->expr : NULL;
    if (!store || (store->kind != EXPR_STEP && store->kind != EXPR_UPDATE) || store->op > OP_SUBTRACT ||
        !can_count(*counter = named_variable(store->operands.items[0])))
        return NULL;
    struct expr *amount = store->kind == EXPR_STEP ? build_long(1, stmt->first) : store->operands.items[1];
    struct stmt others = *loop;
    others.body = block_from(loop->body, 0);
    others.body->children.items[position] = new_stmt(STMT_EMPTY, stmt->first);
    usage uses = usage_of(&others);
    if (may_change(uses, *counter) || usage_find(uses, *counter).is_declared || !type_is_integer(amount->type) ||
        !is_invariant(amount, usage_of(loop)) || !is_harmless(new_expression(amount)))
        return NULL;
    return store->op == OP_ADD ? clone_expr(amount) : fold(OP_SUBTRACT, build_long(0, stmt->first), clone_expr(amount));
}

static struct expr *advanced(struct symbol *counter, struct expr *turns, struct expr *amount)
{
    struct expr *distance = fold(OP_MULTIPLY, turns, amount);
    return build_binary(OP_ADD, use(counter),
                        type_is_integer(counter->type) ? build_conversion(distance, counter->type) : distance);
}

/* Each turn gets a counter of its own, and the original catches up in `after`. */
static void derive_in_loop(struct stmt *loop, struct stmt *after, usage all)
{
    struct dimension header;
    if (loop_read_header(loop, &header) || header.step->kind != EXPR_INTEGER ||
        (header.step->integer != 1 && header.step->integer != -1) || !type_is_integer(header.index->type) ||
        !is_invariant(dimension_count(&header), usage_of(loop)) || may_change(usage_of(loop->body), header.index) ||
        jumps_from(loop->body, STMT_CONTINUE))
        return;
    stmt_list children = loop->body->children;
    loop->body->children = (stmt_list){0};
    LIST_EACH(child, children)
        append_with_steps_apart(loop->body, *child, all);
    struct stmt *starts = new_stmt(STMT_BLOCK, loop->first);
    for (int i = 0; i < loop->body->children.count; i++) {
        struct symbol *counter;
        struct expr *amount = advance_of(loop, i, &counter);
        if (!amount || !is_own(counter, all))
            continue;
        struct expr *turns =
            fold(OP_MULTIPLY, fold(OP_SUBTRACT, use(header.index), clone_expr(header.first)), header.step);
        rename_variable(loop->body, counter,
                        append_variable(starts, counter->name, advanced(counter, turns, clone_expr(amount))));
        append(after, new_expression(build_assign(use(counter), advanced(counter, dimension_count(&header), amount))));
    }
    append(starts, loop->body);
    loop->body = flattened(starts);
}

static void derive_in_block(struct stmt *block, usage all)
{
    stmt_list children = block ? block->children : (stmt_list){0};
    if (block)
        block->children = (stmt_list){0};
    LIST_EACH(child, children) {
        derive_in_block((*child)->body, all);
        derive_in_block((*child)->otherwise, all);
        append(block, *child);
        derive_in_loop(*child, block, all);
    }
}

void derive_counters(struct stmt *block)
{
    derive_in_block(block, usage_of(block));
}
