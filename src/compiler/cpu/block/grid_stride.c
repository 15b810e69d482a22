/* grid_stride.c: in a grid-stride loop, one thread alone would leap through memory. All take each turn together. */
#include "cpu/block/block.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "normalise/normalise.h"

static bool uses_own_variable(struct stmt *block, struct expr *expr)
{
    LIST_EACH(used, usage_of(block))
        if (used->is_declared && expr_mentions(expr, used->symbol))
            return true;
    return false;
}

/* `T i = first; while (test) { body; i += step; }` is a for loop, if nothing else uses `i`. */
static void move_into_loop(struct stmt *block, int position)
{
    struct stmt *start = block->children.items[position], *rest = block_from(block, position + 1), *loop = NULL;
    if (start->kind != STMT_DECLARATION || !start->initializer || !type_is_integer(start->symbol->type))
        return;
    LIST_EACH(child, rest->children) {
        if (!stmt_mentions(*child, start->symbol))
            continue;
        if (loop || ((*child)->kind != STMT_WHILE && (*child)->kind != STMT_FOR) || (*child)->children.count)
            return;
        loop = *child;
    }
    if (!loop || !is_invariant(start->initializer->value, usage_of(rest)))
        return;
    stmt_list *body = &loop->body->children;
    struct stmt *last = body->count ? body->items[body->count - 1] : NULL;
    if (!loop->step && last && last->kind == STMT_EXPRESSION && assigned_variable(last->expr) == start->symbol &&
        !jumps_from(loop->body, STMT_CONTINUE) && !uses_own_variable(loop->body, last->expr))
        loop->step = body->items[--body->count]->expr;
    loop->kind = STMT_FOR;
    append(loop, moved(start));
    *start = *new_stmt(STMT_EMPTY, start->first);
}

static bool complete_loops(struct stmt *stmt, void *context)
{
    (void)context;
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->children.count; i++)
        move_into_loop(stmt, i);
    return true;
}

/* for (T counter = first; counter < bound; counter += step), whose body leaves the counter alone and runs to its end.
 */
struct stride {
    struct symbol *counter;
    struct expr *first, *bound, *step;
};

static bool read_stride(struct stmt *loop, struct stride *out)
{
    const struct stmt *start = loop->kind == STMT_FOR && loop->children.count == 1 ? loop->children.items[0] : NULL;
    struct expr *test = loop->expr, *step = loop->step;
    if (!start || start->kind != STMT_DECLARATION || !start->initializer || !test || test->kind != EXPR_BINARY ||
        (test->op != OP_LESS && test->op != OP_LESS_EQUAL) || !step || step->kind != EXPR_UPDATE || step->op != OP_ADD)
        return false;
    *out = (struct stride){start->symbol, start->initializer->value, test->operands.items[1], step->operands.items[1]};
    return named_variable(test->operands.items[0]) == out->counter && assigned_variable(step) == out->counter &&
           type_is_integer(out->bound->type) && type_is_integer(step->operands.items[1]->type) &&
           !may_change(usage_of(loop->body), out->counter) && !jumps_from(loop->body, STMT_BREAK) &&
           !jumps_from(loop->body, STMT_CONTINUE) && !is_wide(loop);
}

/* Whether the row's least counter is still within the bound. If an unsigned row wraps, that one started at 0. */
static struct expr *row_goes_on(const struct stride *loop, enum operator op, struct expr *origin, struct symbol *passed)
{
    const struct token *at = origin->first;
    const struct type *type = loop->bound->type;
    if (type_is_signed(type) || type_size(type) < (long)sizeof(long))
        return build_binary(op, fold(OP_ADD, origin, use(passed)), as_long(clone_expr(loop->bound)));
    struct expr *least = build_conversion(origin, type);
    struct expr *wraps = build_binary(OP_GREATER, clone_expr(least), build_long(-MOST_BLOCK_THREADS, at));
    least = build_choice(wraps, build_integer(0, type, at), least);
    return build_binary(op, build_binary(OP_ADD, least, use(passed)), clone_expr(loop->bound));
}

/* A thread whose unsigned counter starts below 0 never enters the loop. Null for an int, which cannot. */
static struct expr *thread_enters(const struct stride *loop, enum operator op)
{
    if (type_size(loop->counter->type) == sizeof(int) && type_is_signed(loop->counter->type) &&
        type_is_signed(loop->bound->type))
        return NULL;
    return build_binary(op, build_conversion(clone_expr(loop->first), loop->counter->type), clone_expr(loop->bound));
}

static bool is_fixed(struct block_schedule *block, struct expr *expr, struct stmt *loop)
{
    return is_uniform(block, expr) && is_invariant(expr, usage_of(loop));
}

/* `for (i = origin + x; i < n; i += stride) body` becomes
 * `for (passed = 0; origin + passed < n; passed += stride) if (i < n) body`, with i = origin + passed + x. */
static bool share_stride(struct stmt *stmt, void *context)
{
    struct block_schedule *block = context;
    struct stride loop;
    if (!read_stride(stmt, &loop) || !rises_with_x(block, loop.first))
        return true;
    struct expr *origin = origin_of(block, loop.first);
    if (!is_fixed(block, origin, stmt) || !is_fixed(block, loop.bound, stmt) || !is_fixed(block, loop.step, stmt))
        return true;
    const struct token *at = stmt->first;
    const struct type *type = loop.counter->type;
    struct symbol *passed = new_variable("passed", LONG_TYPE, at);
    struct stmt *turn = new_stmt(STMT_BLOCK, at);
    struct expr *test = row_goes_on(&loop, stmt->expr->op, origin, passed);
    append(turn, new_barrier(LEVEL_VECTOR, at));
    append(turn, new_if(build_both(thread_enters(&loop, stmt->expr->op), stmt->expr), stmt->body, NULL));
    replace_in_stmt(turn, use(loop.counter), build_binary(OP_ADD, loop.first, build_conversion(use(passed), type)));
    *stmt = *new_counted_loop(passed, build_long(0, at), test, as_long(build_conversion(loop.step, type)), turn);
    stmt->expr = test;
    find_uniform_variables(block, false);
    return false;
}

void share_strides(struct block_schedule *block)
{
    visit_stmt(block->code.body, &(struct visitor){.stmt = complete_loops});
    find_uniform_variables(block, false);
    visit_stmt(block->code.body, &(struct visitor){.stmt = share_stride, .context = block});
}
