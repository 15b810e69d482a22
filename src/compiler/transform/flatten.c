/* flatten.c: loop flattening. Where iterations live for random times, as a particle's histories do, a strip would wait
 * for its longest. Instead, each lane takes every so-manyth iteration, and starts its next as soon as one ends.
 *
 *     for (i) { start; while (test) turn; finish; }
 * becomes, for each lane i,
 *     for (;;) { if (!lives) { if (has begun) { finish; i += width; } if (i >= end) break; start; }
 *                lives = test; if (lives) turn; }
 *
 * Needs: iterations that may run in any order. */
#include "ir/loop.h"
#include "ir/tree.h"
#include "transform/transform.h"

static bool is_shift(struct expr *expr)
{
    expr = without_conversions(expr);
    return expr->kind == EXPR_BINARY && (expr->op == OP_SHIFT_LEFT || expr->op == OP_SHIFT_RIGHT);
}

/* Generators multiply by large odd constants, or mix a number with a shift of itself. */
static bool find_generator(struct expr *expr, void *found)
{
    enum { LARGE = 1 << 12 };
    if ((expr->kind != EXPR_BINARY && expr->kind != EXPR_UPDATE) || !type_is_integer(expr->type))
        return true;
    long factor;
    LIST_EACH(operand, expr->operands)
        *(bool *)found |= expr->op == OP_BIT_XOR ? is_shift(*operand)
                                                 : expr->op == OP_MULTIPLY && constant_integer(*operand, &factor) &&
                                                       (unsigned long)factor > LARGE && factor % 2;
    return true;
}

bool ends_at_random(struct stmt *loop)
{
    bool draws = false;
    if (is_plain_loop(loop) && !is_counted_loop(loop, NULL))
        visit_stmt(loop, &(struct visitor){.expr = find_generator, .context = &draws});
    return draws;
}

/* A variable that outlives the start is declared in `state`, and only assigned in `start`. */
static bool add_to_start(struct stmt *stmt, struct stmt *later, struct stmt *whole, struct stmt *state,
                         struct stmt *start)
{
    if (stmt->kind != STMT_DECLARATION || !stmt_mentions(later, stmt->symbol)) {
        append(start, stmt);
        return true;
    }
    struct expr *value = stmt->initializer ? stmt->initializer->value : NULL;
    if (stmt->symbol->kind != SYMBOL_VARIABLE || stmt->symbol->has_static_storage ||
        facts_of(stmt->symbol)->is_extent || type_is_variably_modified(stmt->symbol->type) ||
        (stmt->initializer && (!value || stmt->symbol->type->kind == TYPE_ARRAY)))
        return false;
    struct symbol *old = stmt->symbol, *kept = twin_of(old);
    rename_variable(whole, old, kept);
    append(state, new_declaration(kept, NULL));
    append(start, value ? new_expression(build_assign(use(kept), stmt->initializer->value)) : NULL);
    return true;
}

static struct stmt *set(struct symbol *flag, long value)
{
    return new_expression(build_assign(use(flag), build_long(value, flag->token)));
}

/* A loop that runs once, so that `break` still ends the history. */
static struct stmt *one_turn(struct stmt *loop, struct symbol *lives)
{
    const struct token *at = loop->first;
    struct stmt *once = new_stmt(STMT_FOR, at), *body = once->body = new_stmt(STMT_BLOCK, at);
    struct stmt *test = loop->expr ? new_if(build_unary(OP_NOT, loop->expr), new_stmt(STMT_BREAK, at), NULL) : NULL;
    append(body, loop->kind == STMT_DO ? NULL : test);
    append(body, loop->body);
    append(body, loop->step ? new_expression(loop->step) : NULL);
    append(body, loop->kind == STMT_DO ? test : NULL);
    append(body, set(lives, 1));
    append(body, new_stmt(STMT_BREAK, at));
    once->frequency = 1;
    return once;
}

struct stmt *flatten_histories(const struct dimension *range, struct stmt *original, int width, double iterations)
{
    const struct token *at = original->first;
    struct stmt *body = clone_apart(original), *later = new_stmt(STMT_BLOCK, at), *loop = NULL;
    stmt_list before = {0};
    LIST_EACH(stmt, body->children) {
        loop = !loop && ends_at_random(*stmt) ? *stmt : loop;
        if (loop)
            append(later, *stmt);
        else
            LIST_PUSH(before, *stmt);
    }
    if (!loop || jumps_from(body, STMT_CONTINUE) || jumps_from(loop->body, STMT_CONTINUE))
        return NULL;
    LIST_EACH(stmt, loop->children)
        LIST_PUSH(before, *stmt);
    struct stmt *state = new_stmt(STMT_BLOCK, at), *start = new_stmt(STMT_BLOCK, at),
                *finish = new_stmt(STMT_BLOCK, at);
    struct symbol *own = append_variable(state, range->index->name, as_long(use(range->index)));
    struct symbol *lives = append_variable(state, "lives", build_long(0, at));
    struct symbol *has_begun = append_variable(state, "has_begun", build_long(0, at));
    replace_in_stmt(body, use(range->index), as_operand(use(own), range->index->type));
    LIST_EACH(stmt, before)
        if (!add_to_start(*stmt, later, body, state, start))
            return NULL;
    for (int i = 1; i < later->children.count; i++)
        append(finish, later->children.items[i]);
    append(finish, new_expression(build_update(OP_ADD, use(own), build_long(width, at))));

    struct stmt *change = new_stmt(STMT_BLOCK, at), *turns = new_stmt(STMT_FOR, at);
    append(change, new_if(use(has_begun), finish, NULL));
    append(change,
           new_if(build_binary(OP_GREATER_EQUAL, use(own), clone_expr(range->bound)), new_stmt(STMT_BREAK, at), NULL));
    append(change, set(has_begun, 1));
    append(change, start);
    turns->body = new_stmt(STMT_BLOCK, at);
    append(turns->body, new_if(build_unary(OP_NOT, use(lives)), change, NULL));
    append(turns->body, set(lives, 0));
    append(turns->body, one_turn(loop, lives));
    turns->frequency = (float)(loop->frequency * iterations / width);
    append(state, turns);
    return state;
}
