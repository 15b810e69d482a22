/* warps.c: shuffles and votes in vector registers. Where a block's rows are whole warps, a piece that has any runs one
 * warp at a time, in 32 lanes, and needs no barrier.
 *
 *     v += @permute(v, @lane ^ 2);    becomes    v += @permute(v, 2, 3, 0, 1, ...);
 */
#include "cpu/block/block.h"
#include "ir/loop.h"
#include "normalise/normalise.h"
#include "normalise/simplify.h"
#include "vectorise/row.h"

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

void settle_shuffles(struct thread_code *code)
{
    visit_stmt(code->body, &(struct visitor){.expr = list_sources, .context = code});
    drop_dead_lanes(code);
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
