/* block_loops.c: a loop inside a piece keeps that piece from being vectorised. A short one is unrolled. One in which
 * neighbouring threads touch neighbouring elements gets a barrier, so that the threads take each turn together. */
#include "analysis/analysis.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "schedule/block.h"

enum { MOST_UNROLLED_TURNS = 32, MOST_UNROLLED_NODES = 4096 };

/* for (T counter = first; counter < bound; counter += step), whose body leaves the counter alone and runs to its end.
 */
struct counted {
    struct symbol *counter;
    struct expr *first, *bound, *step;
    bool includes_bound;
};

static bool is_counted(struct stmt *loop, struct counted *out)
{
    const struct stmt *start = loop->kind == STMT_FOR && loop->children.count == 1 ? loop->children.items[0] : NULL;
    struct expr *test = loop->expr, *step = loop->step;
    if (!start || start->kind != STMT_DECLARATION || !start->initializer || !type_is_integer(start->symbol->type) ||
        !test || test->kind != EXPR_BINARY || (test->op != OP_LESS && test->op != OP_LESS_EQUAL) || !step)
        return false;
    *out = (struct counted){start->symbol, start->initializer->value, test->operands.items[1],
                            step->kind == EXPR_UPDATE ? step->operands.items[1] : build_long(1, step->first),
                            test->op == OP_LESS_EQUAL};
    return named_variable(test->operands.items[0]) == out->counter && assigned_variable(step) == out->counter &&
           step->kind != EXPR_ASSIGN && step->op == OP_ADD && !may_change(usage_of(loop->body), out->counter) &&
           !jumps_from(loop->body, STMT_BREAK) && !holds_statement(loop->body, STMT_RETURN);
}

/* How many nodes it has once all its loops are unrolled, which may be too many. */
static long unrolled_nodes(struct stmt *stmt, long *turns);

static void add_unrolled_nodes(struct stmt *stmt, void *sum)
{
    *(long *)sum += unrolled_nodes(stmt, &(long){0});
}

static long unrolled_nodes(struct stmt *stmt, long *turns)
{
    struct counted loop;
    long first, bound, step, nodes = 0;
    *turns = 1;
    if (!holds_loop(stmt))
        return count_nodes(stmt);
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE || stmt->kind == STMT_DO) {
        if (!is_counted(stmt, &loop) || !constant_integer(loop.first, &first) ||
            !constant_integer(loop.bound, &bound) || !constant_integer(loop.step, &step) || step <= 0 || bound < first)
            return MOST_UNROLLED_NODES + 1;
        *turns = (bound + loop.includes_bound - first + step - 1) / step;
    }
    each_substatement(stmt, add_unrolled_nodes, &nodes);
    return *turns > MOST_UNROLLED_TURNS || nodes > MOST_UNROLLED_NODES ? MOST_UNROLLED_NODES + 1 : *turns * nodes;
}

static void keep_in_step(struct stmt *loop)
{
    struct stmt *body = new_stmt(STMT_BLOCK, loop->first),
                *barrier = new_construct(CONSTRUCT_BARRIER, NULL, loop->first);
    barrier->construct->levels = LEVEL_VECTOR;
    append(body, barrier);
    append(body, loop->body);
    loop->body = body;
}

struct access_check {
    struct block_schedule *block;
    int accesses;
    bool is_scattered;
};

static bool check_access(struct expr *expr, void *context)
{
    struct access_check *check = context;
    struct block_schedule *block = check->block;
    check->is_scattered |= (expr->type->qualifiers & QUALIFIER_VOLATILE) != 0;
    if (expr->kind != EXPR_INDEX && expr->kind != EXPR_DEREFERENCE)
        return true;
    struct expr *address = clone_expr(expr->operands.items[expr->kind == EXPR_INDEX]);
    if (rises_with_x(block, address))
        address = origin_of(block, address);
    for (int axis = 1; axis < AXES; axis++)
        replace_in_expr(address, use(block->thread[axis]), build_integer(0, INT_TYPE, expr->first));
    check->accesses++;
    check->is_scattered |= !is_uniform(block, address);
    return true;
}

static bool gains_from_step(struct block_schedule *block, struct stmt *loop)
{
    struct access_check check = {.block = block};
    visit_stmt(loop, &(struct visitor){.expr = check_access, .context = &check});
    return loop->expr && is_uniform(block, loop->expr) && !jumps_from(loop->body, STMT_BREAK) &&
           has_only_pure_calls(loop) && !check.is_scattered;
}

static bool find_subtraction(struct expr *expr, void *found)
{
    *(bool *)found |= (expr->kind == EXPR_BINARY && expr->op == OP_SUBTRACT) || expr->kind == EXPR_UNARY;
    return true;
}

static bool is_fixed(struct block_schedule *block, struct expr *expr, usage changed)
{
    return is_uniform(block, expr) && is_invariant(expr, changed);
}

/* `for (i = origin + x; i < n; i += stride) body` becomes
 * `for (passed = 0; origin + passed < n; passed += stride) if (i < n) body`, with i = origin + passed + x. */
static bool share_stride(struct block_schedule *block, struct stmt *stmt)
{
    struct counted loop;
    bool subtracts = false;
    if (!is_counted(stmt, &loop) || !rises_with_x(block, loop.first) || is_wide(stmt) ||
        jumps_from(stmt->body, STMT_CONTINUE))
        return false;
    usage changed = usage_of(stmt);
    struct expr *origin = origin_of(block, loop.first);
    const struct type *type = loop.counter->type;
    visit_expr(loop.first, &(struct visitor){.expr = find_subtraction, .context = &subtracts});
    if (!is_fixed(block, origin, changed) || !is_fixed(block, loop.bound, changed) ||
        !is_fixed(block, loop.step, changed) ||
        (subtracts && !(type_is_signed(type) && type_is_signed(loop.bound->type))))
        return false;
    struct symbol *passed = new_variable("passed", LONG_TYPE, stmt->first);
    struct expr *counter = build_binary(OP_ADD, loop.first, build_conversion(use(passed), type));
    struct stmt *turn = new_if(stmt->expr, stmt->body, NULL);
    struct expr *test =
        build_binary(stmt->expr->op, fold(OP_ADD, origin, use(passed)), as_long(clone_expr(loop.bound)));
    replace_in_stmt(turn, use(loop.counter), counter);
    *stmt =
        *new_counted_loop(passed, build_long(0, stmt->first), test, as_long(build_conversion(loop.step, type)), turn);
    stmt->expr = test;
    return true;
}

static bool find_equality(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_BINARY && expr->op == OP_EQUAL;
    return true;
}

/* Few threads pass a test like `threadIdx.x == 0`, and they are better off alone. */
static bool is_exclusive(struct block_schedule *block, struct stmt *stmt)
{
    bool found = false;
    visit_expr(stmt->expr, &(struct visitor){.expr = find_equality, .context = &found});
    return stmt->kind == STMT_SWITCH || (stmt->kind == STMT_IF && found && !is_uniform(block, stmt->expr));
}

static bool arrange_loop(struct stmt *stmt, void *context)
{
    struct block_schedule *block = context;
    long turns = 0;
    if (stmt->kind != STMT_FOR && stmt->kind != STMT_WHILE && stmt->kind != STMT_DO)
        return !is_exclusive(block, stmt);
    if (!is_wide(stmt) && unrolled_nodes(stmt, &turns) <= MOST_UNROLLED_NODES) {
        visit_parts(stmt, &(struct visitor){.stmt = arrange_loop, .context = block});
        *stmt = *new_hint(arena_format("GCC unroll %ld", turns + 1), moved(stmt), stmt->first);
        return false;
    }
    if (is_wide(stmt))
        return true;
    bool is_strided = share_stride(block, stmt);
    if (is_strided || gains_from_step(block, stmt))
        keep_in_step(stmt);
    if (is_strided)
        find_uniform_variables(block, false);
    return is_wide(stmt);
}

void arrange_loops(struct block_schedule *block)
{
    find_uniform_variables(block, false);
    visit_stmt(block->code.body, &(struct visitor){.stmt = arrange_loop, .context = block});
}
