/* group_code.c: redundant execution. All lanes of a group run the code between its inner loops, each on its own copy
 * of the iteration's variables, so control flow is the same in all and needs no predication. Only the first lane
 * changes memory there, and it then broadcasts the variables that it set meanwhile.
 *
 *     sum = 0; loop thread reduce +(sum) (k = a; < b) { sum += v[k]; } y[row] = sum;
 * becomes
 *     sum = 0;
 *     own = 0; for (k = a + lane; k < b; k += lanes) own += v[k]; reduce lanes (own); sum += own;
 *     if (lane == 0) y[row] = sum;
 *
 * The lanes synchronise between two phases that touch memory, if either writes. */
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "gpu/lane_groups.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/form.h"

enum { READS = 1, WRITES = 2 };

struct group {
    const struct construct *loop;
    usage inside;
    struct symbol *asked, *lane, *lanes;
    struct stmt *start, *top, *out; /* blocks: before all else, for the outermost statements, and the current one */
    struct rows *rows;
    unsigned pending; /* what the lanes have done to memory since they last synchronised */
    bool is_inferred, communicates, has_failed;
};

bool is_lane_loop(struct stmt *stmt)
{
    const struct construct *loop = is_construct(stmt, CONSTRUCT_LOOP) ? stmt->construct : NULL;
    if (!loop || (loop->levels & LEVEL_GANG))
        return false;
    if (!loop->is_lockstep)
        return loop->forks && (loop->is_free || (loop->levels & LEVEL_THREAD));
    struct stmt *trial = clone_stmt(stmt);
    return has_only_pure_calls(trial) && !prove_independent(trial, trial, &(struct options){0}) &&
           !trial->construct->guard;
}

static bool find_lane_loop(struct stmt *stmt, void *found)
{
    *(bool *)found = *(bool *)found || is_lane_loop(stmt);
    return !*(bool *)found;
}

static bool holds_lane_loop(struct stmt *stmt)
{
    bool found = false;
    visit_stmt(stmt, &(struct visitor){.stmt = find_lane_loop, .context = &found});
    return found;
}

/* ---- What a statement touches ---- */

struct touches {
    const struct group *group;
    unsigned kinds;
};

static bool is_replicated(const struct group *g, const struct symbol *variable)
{
    return usage_find(g->inside, variable).is_declared && !variable->has_static_storage;
}

static bool is_in_memory(const struct group *g, struct expr *place)
{
    while (place->kind == EXPR_MEMBER || is_decay(place) ||
           (place->kind == EXPR_INDEX && is_decay(place->operands.items[0])))
        place = place->operands.items[0];
    return place->kind != EXPR_NAME || !is_replicated(g, place->symbol);
}

static bool note_expr(struct expr *expr, void *context)
{
    struct touches *touches = context;
    const struct group *g = touches->group;
    bool is_outer = expr->kind == EXPR_NAME && expr->symbol->kind == SYMBOL_VARIABLE && !is_replicated(g, expr->symbol);
    if ((is_memory_place(expr) && is_in_memory(g, expr)) || (is_outer && may_change(g->inside, expr->symbol)))
        touches->kinds |= READS;
    if ((is_store(expr) && is_in_memory(g, expr->operands.items[0])) || expr->kind == EXPR_VERBATIM ||
        (expr->type->qualifiers & QUALIFIER_VOLATILE) || (is_outer && find_private(g->loop->privates, expr->symbol)))
        touches->kinds |= WRITES;
    if (expr->kind == EXPR_CALL && effects_of_call(expr).kinds)
        touches->kinds |= effects_of_call(expr).kinds == EFFECT_READS ? READS : READS | WRITES;
    return true;
}

static bool note_stmt(struct stmt *stmt, void *context)
{
    if (is_construct(stmt, CONSTRUCT_ATOMIC) || is_construct(stmt, CONSTRUCT_CRITICAL))
        ((struct touches *)context)->kinds |= READS | WRITES;
    return true;
}

static unsigned touched_by(const struct group *g, struct stmt *stmt)
{
    struct touches touches = {.group = g};
    visit_stmt(stmt, &(struct visitor){note_stmt, note_expr, &touches});
    return touches.kinds;
}

/* ---- Between the lanes ---- */

static void synchronise(struct group *g)
{
    if (g->pending)
        append(g->out,
               new_expression(build_intrinsic_call(INTRINSIC_SYNC_LANES, type_basic(TYPE_VOID), EXPRS(use(g->asked)))));
    g->communicates |= (g->pending & WRITES) != 0;
    g->pending = 0;
}

static void start_phase(struct group *g, unsigned kinds)
{
    if (kinds && ((kinds | g->pending) & WRITES))
        synchronise(g);
    g->pending |= kinds;
}

/* It synchronises the lanes, too. */
static struct construct *exchange(struct group *g, enum construct_kind kind, struct symbol *variable)
{
    struct stmt *stmt = new_construct(kind, NULL, variable->token);
    const struct type *type = variable->type;
    stmt->construct->levels = LEVEL_VECTOR;
    stmt->construct->value = use(variable);
    stmt->construct->operands = EXPRS(use(g->asked));
    append(g->out, stmt);
    g->has_failed |= type_size(type) > (long)sizeof(long) || (type->qualifiers & QUALIFIER_VOLATILE) ||
                     !(type_is_integer(type) || type_is_floating(type) || type->kind == TYPE_POINTER);
    g->communicates |= (g->pending & WRITES) != 0;
    g->pending = 0;
    return stmt->construct;
}

static void run_in_first_lane(struct group *g, struct stmt *stmt)
{
    append(g->out, new_if(build_unary(OP_NOT, use(g->lane)), stmt, NULL));
    LIST_EACH(used, usage_of(stmt))
        if (used->is_written && !used->is_declared && is_replicated(g, used->symbol))
            exchange(g, CONSTRUCT_BROADCAST, used->symbol);
}

/* ---- Loops that the lanes share ---- */

/* A reduction of the outer loop already has a copy in each lane. */
static bool joins_outer_reduction(const struct group *g, const struct private_item *item)
{
    const struct private_item *outer = find_private(g->loop->privates, root_variable(item->item));
    return outer && (outer->flags & PRIVATE_REDUCTION) && outer->op == item->op && expr_equal(outer->item, item->item);
}

/* The lanes take turns at a reduction that must keep its order. `own` is a lane's part of one turn of the loop. */
static struct stmt *with_replay(const struct group *g, struct stmt *own, const struct ordered_step *ordered)
{
    const struct token *at = own->first;
    struct stmt *block = new_stmt(STMT_BLOCK, at), *replay = new_stmt(STMT_BLOCK, at);
    struct symbol *term = append_variable(block, "term", ordered->neutral), *lane = new_variable("lane", INT_TYPE, at);
    *ordered->step = *new_expression(build_assign(use(term), ordered->term));
    append(block, own);
    append(replay, new_declaration(ordered->theirs, build_external_call("FERRY_OF_LANE", term->type,
                                                                        EXPRS(use(g->asked), use(term), use(lane)))));
    append(replay, ordered->replay);
    append(block, new_counted_loop(lane, build_integer(0, INT_TYPE, at), use(g->lanes), NULL, replay));
    return block;
}

/* `ordered` may be null. Where the loop's guard fails, the first lane runs it alone. */
static struct stmt *strided_over_lanes(const struct group *g, struct stmt *loop, const struct ordered_step *ordered)
{
    dimension_list nest = loop->construct->nest;
    const struct token *at = loop->first;
    struct expr *guard = g->is_inferred ? loop->construct->guard : NULL;
    struct stmt *turn = new_stmt(STMT_BLOCK, at);
    struct symbol *number = new_variable("number", LONG_TYPE, at);
    struct expr *rest = use(number), *total = build_long(1, at);
    bool is_same_for_all = is_invariant(nest_count(nest), g->inside);
    struct dimension range = nest.items[0];
    for (int i = nest.count - 1; i >= 0; i--) {
        struct dimension *dimension = &nest.items[i];
        dimension->first = append_value(g->out, "first", dimension->first);
        dimension->bound = append_value(g->out, "bound", dimension->bound);
        dimension->step = append_value(g->out, "step", dimension->step);
        struct expr *count = append_value(g->out, "count", dimension_count(dimension)), *position = rest;
        total = fold(OP_MULTIPLY, total, clone_expr(count));
        if (i > 0) {
            rest = append_value(
                turn, "rest",
                build_intrinsic_call(INTRINSIC_QUOTIENT, LONG_TYPE, EXPRS(clone_expr(position), clone_expr(count))));
            position = fold(OP_SUBTRACT, position, fold(OP_MULTIPLY, clone_expr(rest), count));
        }
        append(turn, new_declaration(dimension->index, dimension_value(dimension, position)));
    }
    append(turn, ordered ? absorb_continues(loop->body) : loop->body);
    total = append_value(g->out, "total", total);
    if (!is_same_for_all && !ordered && !guard)
        return new_counted_loop(number, use(g->lane), total, use(g->lanes), turn);

    /* All lanes take the same number of turns. Where a variant fixes the sizes, such a loop unrolls with no tests. */
    struct symbol *active =
        guard ? append_variable(g->out, "active", build_choice(guard, use(g->lanes), build_integer(1, INT_TYPE, at)))
              : g->lanes;
    struct symbol *round = new_variable("turn", LONG_TYPE, at);
    struct stmt *own = new_stmt(STMT_BLOCK, at);
    append(own, new_declaration(number, fold(OP_ADD, fold(OP_MULTIPLY, use(round), use(active)), use(g->lane))));
    struct expr *is_active = guard ? build_binary(OP_LESS, use(g->lane), use(active)) : NULL;
    append(own, new_if(build_both(is_active, build_binary(OP_LESS, use(number), clone_expr(total))), turn, NULL));
    struct expr *rounded = fold(OP_ADD, total, fold(OP_SUBTRACT, use(active), build_long(1, at)));
    struct expr *exponent = build_intrinsic_call(INTRINSIC_EXPONENT, INT_TYPE, EXPRS(as_long(use(active))));
    struct expr *turns = append_value(g->out, "turns", build_binary(OP_SHIFT_RIGHT, rounded, exponent));
    struct stmt *code =
        new_counted_loop(round, build_long(0, at), turns, NULL, ordered ? with_replay(g, own, ordered) : own);
    if (g->rows && nest.count == 1 && !guard && !ordered)
        keep_rows(g->rows, (struct lane_loop){range, g->lanes, round, code, loop->body}, g->out == g->top, g->start);
    return code;
}

static void share_among_lanes(struct group *g, struct stmt *loop)
{
    struct stmt *merges = new_stmt(STMT_BLOCK, loop->first);
    private_list reductions = {0};
    struct ordered_step ordered = {0};
    start_phase(g, touched_by(g, loop));
    LIST_EACH(item, loop->construct->privates) {
        g->has_failed |= !is_plain_reduction(item) || item->item->kind != EXPR_NAME;
        if (g->has_failed || joins_outer_reduction(g, item))
            continue;
        g->has_failed |= !is_replicated(g, item->item->symbol);
        if (g->is_inferred && loop->construct->is_ordered && type_is_floating(item->item->type)) {
            g->has_failed |= !split_step(loop->body, item, &ordered);
            continue;
        }
        struct private_copy copy = private_create(clone_expr(item->item), g->out, loop->body);
        append(g->out, reduction_start(item, copy.copy, copy.original));
        append(merges, reduction_merge(item, copy.original, copy.copy));
        LIST_PUSH(reductions, (struct private_item){.item = copy.copy, .op = item->op});
    }
    loop->construct->privates = (private_list){0};
    LIST_EACH(used, usage_of(loop))
        g->has_failed |= used->is_written && !used->is_declared && is_replicated(g, used->symbol) &&
                         !(ordered.step && stmt_mentions(ordered.replay, used->symbol));
    append(g->out, strided_over_lanes(g, loop, ordered.step ? &ordered : NULL));
    LIST_EACH(item, reductions)
        exchange(g, CONSTRUCT_REDUCE, item->item->symbol)->op = item->op;
    append(g->out, merges);
}

/* ---- Control flow ---- */

static void run_in_group(struct group *g, struct stmt *stmt);

static struct stmt *as_block(struct group *g, struct stmt *stmt)
{
    struct stmt *outer = g->out, *block = g->out = new_stmt(STMT_BLOCK, stmt->first);
    run_in_group(g, stmt);
    g->out = outer;
    return block;
}

/* Another gang may change memory between the loads of two lanes, which must still agree. */
static struct expr *agreed(struct group *g, struct expr *condition)
{
    unsigned kinds = touched_by(g, new_expression(condition));
    if (!kinds)
        return condition;
    g->has_failed |= (kinds & WRITES) || has_side_effects(condition);
    start_phase(g, kinds);
    struct symbol *holds = append_variable(g->out, "holds", build_unary(OP_NOT, build_unary(OP_NOT, condition)));
    exchange(g, CONSTRUCT_BROADCAST, holds);
    return use(holds);
}

static void open_if(struct group *g, struct stmt *stmt)
{
    struct expr *condition = agreed(g, stmt->expr);
    unsigned before = g->pending;
    struct stmt *then = as_block(g, stmt->body);
    unsigned after = g->pending;
    g->pending = before;
    struct stmt *otherwise = stmt->otherwise ? as_block(g, stmt->otherwise) : NULL;
    g->pending |= after;
    append(g->out, new_if(condition, then, otherwise));
}

/* A jump may leave the body anywhere, so each turn starts, and the loop ends, as if all of it had just run. */
static void open_loop(struct group *g, struct stmt *loop)
{
    unsigned kinds = touched_by(g, loop);
    LIST_EACH(start, loop->children)
        run_in_group(g, *start);
    loop->children = (stmt_list){0};
    unsigned header = (loop->expr ? touched_by(g, new_expression(loop->expr)) : 0) |
                      (loop->step ? touched_by(g, new_expression(loop->step)) : 0);
    g->has_failed |= (header & WRITES) || (header && (kinds & WRITES));
    start_phase(g, header);
    g->pending |= kinds;
    loop->body = as_block(g, loop->body);
    g->pending |= kinds;
    append(g->out, loop);
}

static void declare(struct group *g, struct stmt *declaration)
{
    struct symbol *variable = declaration->symbol;
    unsigned kinds = touched_by(g, declaration);
    struct expr *value = declaration->initializer ? declaration->initializer->value : NULL;
    g->has_failed |= usage_find(g->inside, variable).escapes || ((kinds & WRITES) && !value);
    start_phase(g, kinds);
    if (g->has_failed || !value || !(kinds & WRITES)) {
        append(g->out, declaration);
        return;
    }
    append(g->out, new_declaration(variable, NULL));
    run_in_first_lane(g, new_expression(build_assign(use(variable), value)));
}

static void run_in_group(struct group *g, struct stmt *stmt)
{
    unsigned kinds = touched_by(g, stmt);
    bool jumps = jumps_from(stmt, STMT_BREAK) || jumps_from(stmt, STMT_CONTINUE);
    bool is_opened = holds_lane_loop(stmt) || (jumps && (kinds & WRITES));
    if (is_lane_loop(stmt)) {
        share_among_lanes(g, stmt);
    } else if (stmt->kind == STMT_DECLARATION && !is_opened) {
        declare(g, stmt);
    } else if (!is_opened) {
        start_phase(g, kinds);
        if (kinds & WRITES)
            run_in_first_lane(g, stmt);
        else
            append(g->out, stmt);
    } else if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            run_in_group(g, *child);
    } else if (stmt->kind == STMT_IF) {
        open_if(g, stmt);
    } else if (is_plain_loop(stmt)) {
        open_loop(g, stmt);
    } else {
        g->has_failed = true;
    }
}

struct stmt *as_group_code(const struct kernel *kernel, struct stmt *loop, bool is_inferred, struct symbol *lanes,
                           bool *communicates)
{
    const struct token *at = loop->first;
    struct stmt *copy = clone_stmt(loop), *body = copy->body;
    if (holds_statement(body, STMT_LABEL) || !has_only_reductions(loop->construct))
        return NULL;
    struct group g = {
        .loop = loop->construct, .inside = usage_of(loop), .asked = lanes, .out = new_stmt(STMT_BLOCK, at)};
    g.is_inferred = is_inferred;
    g.top = g.out;
    g.start = new_stmt(STMT_BLOCK, at);
    g.rows = start_rows(kernel, copy);
    append(g.out, g.start);
    g.lanes = append_variable(g.out, "lanes", build_intrinsic_call(INTRINSIC_LANES, INT_TYPE, EXPRS(use(lanes))));
    struct expr *last = build_binary(OP_SUBTRACT, use(g.lanes), build_integer(1, INT_TYPE, at));
    g.lane = append_variable(g.out, "lane", build_binary(OP_BIT_AND, build_intrinsic(INTRINSIC_GPU_THREAD, at), last));
    run_in_group(&g, body);
    *communicates |= g.communicates;
    return g.has_failed ? NULL : g.out;
}
