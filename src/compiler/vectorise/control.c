/* control.c: statements. A branch or an exit that all lanes take together stays one. Otherwise both sides run, each
 * under a mask, and a loop runs until its last lane has left.
 *
 *     while (x < 4) x *= y;    becomes    for (;;) { active &= x < 4; if (!any(active)) break; x = active ? x * y : x;
 * }
 */
#include "ir/loop.h"
#include "transform/transform.h"
#include "vectorise/cycles.h"
#include "vectorise/strip.h"

#include <math.h>

/* A shorter side runs without a test that some lane wants it. */
enum { LONGEST_UNGUARDED = 40 };
static const double some_lane_runs = 0.8;

/* One turn of a loop. */
struct turn {
    struct stmt *loop;
    const struct region_of_lanes *region;
    expr_list active;  /* the lanes that have not left the loop; empty if they leave together */
    expr_list running; /* those that have not left this turn either */
    int jumps, breaks; /* under masks, so far */
};

void enter_region(struct strip *s, const struct value *mask, bool may_be_idle)
{
    s->region = NEW(struct region_of_lanes, mask_binary(s, OP_AND, s->region->mask, mask), may_be_idle, s->region);
}

void leave_region(struct strip *s)
{
    s->region = s->region->outer;
}

static void run_from(struct strip *s, stmt_list list, int first);

static bool find_dear(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_CALL ||
                      ((expr->kind == EXPR_BINARY || expr->kind == EXPR_UPDATE) && expr->op == OP_DIVIDE) ||
                      (is_store(expr) && expr->operands.items[0]->kind != EXPR_NAME);
    return true;
}

static bool is_worth_skipping(stmt_list list, int first)
{
    bool is_dear = false;
    long size = 0;
    for (int i = first; i < list.count && !is_dear; i++) {
        visit_stmt(list.items[i], &(struct visitor){.expr = find_dear, .context = &is_dear});
        size += tree_size(list.items[i]);
        is_dear |= holds_loop(list.items[i]) || size > LONGEST_UNGUARDED;
    }
    return is_dear;
}

/* Runs statements in a region that may be idle. `probability` is that some lane runs them, or 0 if it is unknown. */
static void run_if_wanted(struct strip *s, stmt_list list, int first, double probability)
{
    if (!s->region->may_be_idle || !is_worth_skipping(list, first)) {
        run_from(s, list, first);
        return;
    }
    struct expr *any = mask_any(s, s->region->mask);
    open_scope(s->b);
    s->region->may_be_idle = false;
    run_from(s, list, first);
    s->region->may_be_idle = true;
    emit_branch(s->b, any, probability ? probability : some_lane_runs, close_scope(s->b), NULL);
}

static stmt_list only(struct stmt *stmt)
{
    stmt_list list = {0};
    LIST_PUSH(list, stmt);
    return list;
}

/* ---- Branches ---- */

static void list_conjuncts(struct expr *test, expr_list *conjuncts)
{
    if (test->kind != EXPR_BINARY || test->op != OP_AND)
        LIST_PUSH(*conjuncts, test);
    else
        LIST_EACH(part, test->operands)
            list_conjuncts(*part, conjuncts);
}

/* Each test narrows the lanes, or is a branch of its own. */
static void run_where(struct strip *s, const struct value *test, expr_list more_tests, struct stmt *body,
                      double probability)
{
    struct expr *scalar = test->shape == UNIFORM ? scalar_of(s, test) : NULL;
    if (scalar && is_word(scalar, 0))
        return;
    if (!scalar)
        enter_region(s, test, true);
    else if (scalar->kind != EXPR_INTEGER)
        open_scope(s->b);
    if (more_tests.count)
        run_where(s, evaluate(s, first_of(more_tests)), (expr_list){more_tests.items + 1, more_tests.count - 1, 0},
                  body, probability);
    else
        run_if_wanted(s, only(body), 0, probability);
    if (!scalar)
        leave_region(s);
    else if (scalar->kind != EXPR_INTEGER)
        emit_branch(s->b, scalar, probability ? probability : 0.7, close_scope(s->b), NULL);
}

static void run_if(struct strip *s, struct stmt *stmt)
{
    expr_list tests = {0};
    if (!stmt->otherwise) {
        list_conjuncts(stmt->expr, &tests);
        run_where(s, evaluate(s, first_of(tests)), (expr_list){tests.items + 1, tests.count - 1, 0}, stmt->body,
                  stmt->frequency);
        return;
    }
    const struct value *test = evaluate(s, stmt->expr);
    if (test->shape != UNIFORM || scalar_of(s, test)->kind == EXPR_INTEGER) {
        run_where(s, test, tests, stmt->body, stmt->frequency);
        run_where(s, mask_not(s, test), tests, stmt->otherwise, stmt->frequency ? 1 - stmt->frequency : 0);
        return;
    }
    struct stmt *sides[] = {stmt->body, stmt->otherwise};
    for (int side = 0; side < 2; side++) {
        open_scope(s->b);
        run_stmt(s, sides[side]);
        sides[side] = close_scope(s->b);
    }
    emit_branch(s->b, scalar_of(s, test), stmt->frequency ? stmt->frequency : 0.5, sides[0], sides[1]);
}

/* ---- Loops ---- */

static expr_list mask_home(struct strip *s, const char *name)
{
    return registers_declared(s->b, name, mask_registers(s, s->region->mask, s->mask_bytes));
}

static const struct value *read_mask(struct strip *s, expr_list home)
{
    return mask_value(registers_read(s->b, home));
}

static const struct value *keep_lanes(struct strip *s, expr_list home, const struct value *kept)
{
    const struct value *mask = mask_binary(s, OP_AND, read_mask(s, home), kept);
    expr_list masks = mask_registers(s, mask, s->mask_bytes);
    registers_assigned(s->b, home, masks);
    return mask_value(masks);
}

/* Whether the loop has a mask of its own; the next reading gives it one. */
static bool diverges(struct strip *s)
{
    if (!s->turn->active.count) {
        s->findings->are_new = true;
        LIST_PUSH(s->findings->divergent_loops, s->turn->loop);
    }
    return s->turn->active.count;
}

static void leave_unless(struct strip *s, struct expr *goes_on)
{
    if (goes_on->kind != EXPR_INTEGER || !goes_on->integer)
        emit_branch(s->b, build_unary(OP_NOT, goes_on), 0.01, new_stmt(STMT_BREAK, s->b->at), NULL);
}

static void continue_with(struct strip *s, const struct value *mask)
{
    s->region->mask = mask;
    leave_unless(s, mask_any(s, mask));
}

static void test_turn(struct strip *s, const struct value *test)
{
    if (test->shape == UNIFORM)
        leave_unless(s, scalar_of(s, test));
    else if (diverges(s))
        continue_with(s, keep_lanes(s, s->turn->active, test));
}

static void run_jump(struct strip *s, const struct stmt *jump)
{
    struct turn *turn = s->turn;
    if (jump->kind == STMT_BREAK && s->region == turn->region) {
        emit(s->b, new_stmt(STMT_BREAK, jump->first));
        return;
    }
    const struct value *staying = s->region->mask ? mask_not(s, s->region->mask) : uniform_value(s, word(s->b, 0));
    keep_lanes(s, turn->running, staying);
    turn->jumps++;
    if (jump->kind == STMT_BREAK && diverges(s)) {
        keep_lanes(s, turn->active, staying);
        turn->breaks++;
    }
}

/* What the loop changes is read from its home. Lanes that have left need no value that only the loop reads. */
static void enter_variables(struct strip *s, struct stmt *loop, const struct region_of_lanes *outside)
{
    LIST_EACH(used, usage_of(loop)) {
        struct variable *variable = find_variable(s, used->symbol);
        if (!variable || !variable->first || !used->is_written)
            continue;
        variable->value = NULL;
        if (variable->region == outside && variable->loop_depth == s->loop_depth &&
            (used->is_declared || count_mentions(loop, used->symbol) == count_mentions(s->row->body, used->symbol)))
            variable->region = s->region;
    }
    forget_memory(s);
}

static bool is_divergent(const struct strip *s, const struct stmt *loop)
{
    LIST_EACH(known, s->findings->divergent_loops)
        if (*known == loop)
            return true;
    return false;
}

static void run_turn(struct strip *s, struct stmt *loop, const struct dimension *counted, const struct value *bound)
{
    if (bound)
        test_turn(s, binary_value(s, counted->test, INT_TYPE,
                                  convert_value(s, evaluate(s, use(counted->index)), bound->type), bound));
    else if (loop->expr && loop->kind != STMT_DO)
        test_turn(s, evaluate(s, loop->expr));
    s->turn->running = mask_home(s, "running");
    run_stmt(s, loop->body);
    if (s->turn->breaks)
        continue_with(s, read_mask(s, s->turn->active));
    if (loop->step)
        evaluate_for_effect(s, loop->step);
    if (loop->kind == STMT_DO)
        test_turn(s, evaluate(s, loop->expr));
}

static struct expr *least_of_lanes(struct strip *s, const struct value *value)
{
    expr_list registers = registers_of(s, value);
    struct expr *all = first_of(registers);
    for (int i = 1; i < registers.count; i++)
        all = register_extreme(s->b, OP_MIN, all, registers.items[i]);
    struct expr *least = register_lane(s->b, all, 0);
    for (int lane = 1; lane < all->type->length; lane++)
        least = define(s->b, build_binary(OP_MIN, least, register_lane(s->b, all, lane)));
    return least;
}

/* Where only the counts of a loop differ, the turns that every lane makes need no mask. Returns their share of all. */
static double run_common_turns(struct strip *s, struct stmt *loop, const struct dimension *range,
                               const struct value *bound)
{
    enum { MOST_NODES = 400, FEWEST_TURNS = 12 };
    if (s->region->mask || !counts_up_plainly(range) || tree_size(loop->body) > MOST_NODES ||
        expected_turns(loop) < FEWEST_TURNS)
        return 0;
    struct variable *index = find_variable(s, range->index);
    const struct value *first = read_variable(s, index);
    const struct type *type = first->type;
    const struct value *count = binary_value(s, OP_SUBTRACT, type, extreme_value(s, OP_MAX, bound, first), first);
    struct expr *common =
        define(s->b, build_binary(OP_MAX, cast_to(type, least_of_lanes(s, count)), build_integer(0, type, s->b->at)));
    struct symbol *number = new_variable("turn", type, s->b->at);
    struct turn *outer_turn = s->turn;
    open_scope(s->b);
    enter_variables(s, loop->body, NULL);
    index->value = binary_value(s, OP_ADD, type, first, uniform_value(s, snapshot(s->b, use(number))));
    index->known_in = s->b->scope;
    s->loop_depth++;
    run_body(s, loop->body);
    s->loop_depth--;
    s->turn = outer_turn;
    double share = line_of(s, first).first && line_of(s, bound).first ? 0.95 : 0.8;
    struct stmt *turns = new_counted_loop(number, build_integer(0, type, s->b->at), common, NULL, close_scope(s->b));
    turns->frequency = (float)(share * expected_turns(loop));
    emit(s->b, turns);
    write_variable(s, index, binary_value(s, OP_ADD, type, first, uniform_value(s, common)));
    return share;
}

/* How much longer the slowest lane stays in a loop than the mean. Random lifetimes are taken to be exponential. */
static double lengthening(const struct strip *s, struct stmt *loop)
{
    enum { LONGEST_HISTORY = 100 }; /* a loop with more turns has been flattened */
    double turns = expected_turns(loop);
    return turns <= 1 ? 1 : turns < LONGEST_HISTORY && ends_at_random(loop) ? 0.6 + log(s->width) : 1.25;
}

static void run_loop(struct strip *s, struct stmt *loop)
{
    LIST_EACH(start, loop->children)
        run_stmt(s, *start);
    struct dimension counted;
    bool has_steady_bound = is_counted_loop(loop, &counted) && type_is_integer(counted.index->type) &&
                            counted.bound->type->kind == type_promoted(counted.index->type)->kind &&
                            loop->expr->op == counted.test;
    const struct value *bound = has_steady_bound ? evaluate(s, counted.bound) : NULL;
    struct turn turn = {.loop = loop}, *outer_turn = s->turn;
    struct region_of_lanes *outside = s->region;
    double done = bound && is_divergent(s, loop) ? run_common_turns(s, loop, &counted, bound) : 0;
    if (is_divergent(s, loop))
        turn.active = mask_home(s, "active");
    open_scope(s->b);
    if (turn.active.count)
        s->region = NEW(struct region_of_lanes, read_mask(s, turn.active), false, outside);
    turn.region = s->region;
    enter_variables(s, loop, outside);
    s->turn = &turn;
    s->loop_depth++;
    run_turn(s, loop, &counted, bound);
    s->loop_depth--;
    s->turn = outer_turn;
    s->region = outside;
    struct stmt *turns = new_stmt(STMT_FOR, loop->first);
    turns->body = close_scope(s->b);
    turns->frequency = (float)(expected_turns(loop) * (done                ? 1.5 * (1 - done)
                                                       : turn.active.count ? lengthening(s, loop)
                                                                           : 1));
    emit(s->b, turns);
}

/* ---- Any statement ---- */

static void run_declaration(struct strip *s, struct stmt *stmt)
{
    struct symbol *symbol = stmt->symbol;
    if (symbol->kind != SYMBOL_VARIABLE || symbol->has_static_storage)
        return;
    struct use use = usage_find(s->uses, symbol);
    struct expr *initial = stmt->initializer ? stmt->initializer->value : NULL;
    if (!initial || !lane_type(symbol->type) || use.is_written || use.escapes || expr_mentions(initial, symbol)) {
        struct variable *variable = declare_variable(s, symbol);
        if (stmt->initializer)
            initialise(s, variable, stmt->initializer);
        return;
    }
    struct value *value = arena_copy(convert_value(s, evaluate(s, initial), symbol->type), sizeof *value);
    value->line.wraps &= !facts_of(symbol)->never_wraps;
    /* Types name their lengths, so those stay variables. */
    if (facts_of(symbol)->is_extent && value->shape == UNIFORM)
        emit(s->b, new_declaration(symbol, value->scalar));
    else if (facts_of(symbol)->is_extent)
        refuse(s, stmt->first, "an array's length differs among the iterations");
    else
        bind_variable(s, symbol, value);
}

static void run_from(struct strip *s, stmt_list list, int first)
{
    for (int i = first; i < list.count; i++) {
        int jumps = s->turn ? s->turn->jumps : 0;
        run_stmt(s, list.items[i]);
        if (list.items[i]->kind == STMT_BREAK || list.items[i]->kind == STMT_CONTINUE)
            return;
        if (s->turn && s->turn->jumps != jumps && i + 1 < list.count) {
            enter_region(s, read_mask(s, s->turn->running), true);
            run_if_wanted(s, list, i + 1, 0);
            leave_region(s);
            return;
        }
    }
}

void run_stmt(struct strip *s, struct stmt *stmt)
{
    if (s->result->obstacle || stmt->kind == STMT_EMPTY)
        return;
    s->b->at = stmt->first;
    if (stmt->kind == STMT_BLOCK)
        run_from(s, stmt->children, 0);
    else if (stmt->kind == STMT_EXPRESSION)
        evaluate_for_effect(s, stmt->expr);
    else if (stmt->kind == STMT_DECLARATION)
        run_declaration(s, stmt);
    else if (stmt->kind == STMT_IF)
        run_if(s, stmt);
    else if (is_plain_loop(stmt) && s->region->may_be_idle)
        run_if_wanted(s, only(stmt), 0, 0);
    else if (is_plain_loop(stmt))
        run_loop(s, stmt);
    else if (s->turn && (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE))
        run_jump(s, stmt);
    else
        run_in_turn(s, stmt, NULL);
}

void run_body(struct strip *s, struct stmt *body)
{
    s->turn = NEW(struct turn, .running = mask_home(s, "running"));
    run_stmt(s, body);
}
