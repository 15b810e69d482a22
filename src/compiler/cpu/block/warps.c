/* warps.c: shuffles and votes in vector registers. Where a block's rows are whole warps, a piece that has any runs one
 * warp at a time, in 32 lanes, and needs no barrier.
 *
 *     for (gap = 2; gap; gap /= 2) v += @permute(v, @lane ^ gap);
 * becomes
 *     v += @permute(v, 2, 3, 0, 1, ...); v += @permute(v, 1, 0, 3, 2, ...);
 */
#include "cpu/block/block.h"
#include "ir/loop.h"
#include "normalise/body.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"
#include "vectorise/row.h"

enum { MOST_TURNS = 10, MOST_UNROLLED_NODES = 2500 };

static bool find_lanes_meeting(struct expr *expr, void *found)
{
    *(bool *)found |= intrinsic_of(expr) == INTRINSIC_PERMUTE || intrinsic_of(expr) == INTRINSIC_BALLOT;
    return !*(bool *)found;
}

bool needs_warp(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.expr = find_lanes_meeting, .context = &found});
    return found;
}

static bool settle_choice(struct expr *expr, void *in_lanes)
{
    if (intrinsic_of(expr) == INTRINSIC_WARPS_IN_LANES)
        overwrite(expr, build_integer(*(bool *)in_lanes, INT_TYPE, expr->first));
    return true;
}

void choose_form_of_warps(struct thread_code *code, bool may_use_lanes)
{
    const struct token *at = code->body->first;
    long rest = 0;
    struct expr *odd =
        build_binary(OP_BIT_AND, clone_expr(code->extents[0]), build_integer(WARP_LANES - 1, INT_TYPE, at));
    code->has_whole_warps = may_use_lanes && needs_warp(code->body) && !(constant_integer(odd, &rest) && rest) &&
                            !may_hold_unseen_lock(code->body);
    if (code->has_whole_warps)
        assume_on_entry(code, build_unary(OP_NOT, odd));
    visit_stmt(code->body, &(struct visitor){.expr = settle_choice, .context = &code->has_whole_warps});
}

/* ---- Constant amounts ---- */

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

/* Complete unrolling, by following the counter through its constant values. */
static bool unroll_shuffles(struct stmt *loop, void *context)
{
    if (loop->kind != STMT_FOR || loop->children.count != 1 || !loop->expr || !loop->step || !needs_warp(loop->body))
        return true;
    visit_stmt(loop->body, &(struct visitor){.stmt = unroll_shuffles, .context = context});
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

static bool settle_lane(struct expr *expr, void *lane)
{
    long mask = 0;
    if (expr->kind == EXPR_BINARY && expr->op == OP_BIT_AND &&
        intrinsic_of(expr->operands.items[0]) == INTRINSIC_LANE && constant_integer(expr->operands.items[1], &mask) &&
        mask == -WARP_LANES)
        *expr = *build_integer(0, INT_TYPE, expr->first);
    else if (intrinsic_of(expr) == INTRINSIC_LANE)
        *expr = *clone_expr(lane);
    return true;
}

static bool list_sources(struct expr *call, void *context)
{
    const struct thread_code *code = context;
    if (intrinsic_of(call) != INTRINSIC_PERMUTE || call->kind != EXPR_CALL)
        return true;
    expr_list operands = EXPRS(call->operands.items[0], call->operands.items[1]);
    for (long lane = 0, source = 0; lane < WARP_LANES; lane++) {
        struct expr *copy = clone_expr(call->operands.items[2]);
        visit_expr(copy, &(struct visitor){.expr = settle_lane, .context = build_integer(lane, INT_TYPE, call->first)});
        simplify(copy, NULL);
        if (constant_integer(copy, &source))
            LIST_PUSH(operands, copy);
    }
    struct expr *lane =
        build_binary(OP_BIT_AND, use(code->thread[0]), build_integer(WARP_LANES - 1, INT_TYPE, call->first));
    if (operands.count == 2 + WARP_LANES)
        call->operands = operands;
    else
        visit_expr(call->operands.items[2], &(struct visitor){.expr = settle_lane, .context = lane});
    return true;
}

/* ---- Pieces ---- */

static bool weigh(struct expr *expr, void *weight)
{
    enum { CALL = 20 };
    *(long *)weight +=
        expr->kind == EXPR_CALL && !intrinsic_of(expr) ? CALL : expr->operands.count && expr->kind != EXPR_CAST;
    return true;
}

long weight_in_warp(struct stmt *stmt)
{
    long weight = 0;
    visit_stmt(stmt, &(struct visitor){.expr = weigh, .context = &weight});
    return weight;
}

/* A barrier has fission take a large statement apart, so that only a little of it is bound to the warp's width. */
static void open_large_statement(struct stmt *stmt, void *context)
{
    if (!needs_warp(stmt) || weight_in_warp(stmt) <= LARGEST_WARP_PIECE)
        return;
    each_substatement(stmt, open_large_statement, context);
    if (stmt->body && !holds_barrier(stmt)) {
        struct stmt *body = new_stmt(STMT_BLOCK, stmt->first);
        append(body, new_barrier(BARRIER_WARP, stmt->first));
        append(body, stmt->body);
        stmt->body = body;
    }
}

void settle_shuffles(const struct options *options, struct thread_code *code)
{
    struct body body = {.tree = code->body, .options = options};
    find_roles(&body);
    visit_stmt(code->body, &(struct visitor){.stmt = unroll_shuffles, .context = &body});
    propagate_values(&body);
    visit_stmt(code->body, &(struct visitor){.expr = list_sources, .context = code});
    open_large_statement(code->body, NULL);
}

bool vectorise_warp(const struct options *options, const struct kernel *kernel, struct stmt *loop)
{
    const struct token *at = loop->first;
    struct stmt *versions = new_stmt(STMT_BLOCK, at);
    struct dimension range;
    is_counted_loop(loop, &range);
    int count = cpu_version_count(options, kernel->widest_cpu);
    for (int level = count > 1; level < count; level++) {
        struct stmt *code = new_stmt(STMT_BLOCK, at);
        struct row row = {options,
                          kernel,
                          cpu_target(options, level, kernel->widest_cpu),
                          at,
                          range,
                          flattened(clone_stmt(loop->body)),
                          .next = append_variable(code, "next", build_long(0, at))};
        row.range.bound = build_long(WARP_LANES, at);
        struct strips strips = row.target.vector_bytes && !holds_statement(loop, STMT_LABEL)
                                   ? run_strips(&row, (struct widths){.whole = WARP_LANES})
                                   : (struct strips){.code = NULL};
        if (!strips.code || needs_warp(strips.code))
            return false;
        append(code, strips.code);
        append(versions, in_versions(1U << level, code));
    }
    *loop = *versions;
    return true;
}
