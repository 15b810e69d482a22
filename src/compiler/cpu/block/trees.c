/* trees.c: complete unrolling of the loops of tree reductions and scans. Each step's threads and shuffles are then
 * constants, and need no bounds or masks at run time.
 *
 *     for (gap = 2; gap; gap /= 2) { if (x < gap) s[x] += s[x + gap]; barrier; }
 * becomes
 *     if (x < 2) s[x] += s[x + 2]; barrier; if (x < 1) s[x] += s[x + 1]; barrier;
 */
#include "cpu/block/block.h"
#include "ir/loop.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"

enum { MOST_TURNS = 10, LARGEST_STEP = 80, MOST_UNROLLED_NODES = 2500 };

static bool value_with(struct expr *expr, struct expr *variable, long value, long *out)
{
    struct expr *copy = clone_expr(expr);
    replace_in_expr(copy, variable, build_integer(value, type_unqualified(variable->type), expr->first));
    simplify(copy, NULL);
    return constant_integer(copy, out);
}

/* What a step such as `gap /= 2` stores. */
static struct expr *stored_value(struct expr *step)
{
    struct expr *target = step->operands.items[0];
    struct expr *amount = step->kind == EXPR_STEP ? build_integer(1, INT_TYPE, step->first) : step->operands.items[1];
    return as_operand(step->kind == EXPR_ASSIGN ? amount : build_binary(step->op, target, amount),
                      type_unqualified(target->type));
}

/* A counted loop with barriers walks over tiles, and gains nothing. */
static bool is_tree(struct stmt *loop)
{
    return needs_warp(loop->body) || (holds_barrier(loop->body) && !is_counted_loop(loop, NULL) &&
                                      !holds_loop(loop->body) && tree_size(loop->body) <= LARGEST_STEP);
}

static bool unroll_steps(struct stmt *loop, void *context)
{
    if (loop->kind != STMT_FOR || loop->children.count != 1 || !loop->expr || !loop->step || !is_tree(loop))
        return true;
    visit_stmt(loop->body, &(struct visitor){.stmt = unroll_steps, .context = context});
    struct stmt *start = loop->children.items[0], *turns = new_stmt(STMT_BLOCK, loop->first);
    struct symbol *counter = assigned_variable(loop->step);
    struct expr *first = start->kind == STMT_DECLARATION && start->symbol == counter && start->initializer
                             ? start->initializer->value
                         : start->kind == STMT_EXPRESSION && start->expr->kind == EXPR_ASSIGN &&
                                 assigned_variable(start->expr) == counter
                             ? start->expr->operands.items[1]
                             : NULL;
    long value = 0, goes_on = 1;
    if (!counter || !first || !type_is_integer(counter->type) || !constant_integer(first, &value) ||
        !is_plain_scalar(context, counter) || may_change(usage_of(loop->body), counter) ||
        jumps_from(loop->body, STMT_BREAK) || jumps_from(loop->body, STMT_CONTINUE))
        return false;
    append(turns, start);
    for (int turn = 0; value_with(loop->expr, use(counter), value, &goes_on) && goes_on; turn++) {
        if (turn == MOST_TURNS || (turn + 1) * tree_size(loop->body) > MOST_UNROLLED_NODES ||
            !value_with(stored_value(loop->step), use(counter), value, &value))
            return false;
        append(turns, clone_apart(loop->body));
        append(turns, new_expression(build_assign(use(counter), build_integer(value, counter->type, loop->first))));
    }
    if (!goes_on)
        *loop = *turns;
    return false;
}

void unroll_trees(const struct options *options, struct thread_code *code)
{
    struct body body = {.tree = code->body, .options = options};
    find_roles(&body);
    visit_stmt(code->body, &(struct visitor){.stmt = unroll_steps, .context = &body});
    propagate_values(&body);
}
