/* legality.c: whether the iterations of a loop may run in step. A directive vouches for the memory of a marked loop,
 * and the dependence test for that of any other. Either way, a variable that the lanes share may only be reduced. */
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "analysis/reductions.h"
#include "analysis/variance.h"
#include "ir/library.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "transform/transform.h"
#include "vectorise/plan.h"

enum { LARGEST_LOOP = 12000 }; /* in nodes; beyond it, compiling is slow */

struct position {
    struct planner *p;
    private_list reductions;      /* of the marked loops around */
    struct stmt *loop, *tests;    /* the counted loop around, and a block that runs before it */
    const struct position *outer; /* of that loop */
};

static struct symbol *index_of(struct stmt *loop)
{
    return loop->kind == STMT_FOR && loop->children.count == 1 ? loop->children.items[0]->symbol : NULL;
}

const struct construct *mark_of(const struct planner *p, struct stmt *loop)
{
    return index_of(loop) ? symbol_map_find(&p->marks, index_of(loop)) : NULL;
}

static void note_obstacle(struct obstacle *obstacle, const char *what, const struct token *at)
{
    if (!obstacle->what)
        *obstacle = (struct obstacle){what, at};
}

static bool find_ordering_atomic(struct stmt *stmt, void *found)
{
    *(bool *)found |= is_construct(stmt, CONSTRUCT_ATOMIC) && !is_atomic_addition(stmt);
    return true;
}

/* An atomic whose result is used may be how the iteration takes a lock. */
static bool orders_atomically(struct stmt *body)
{
    bool found = false;
    visit_stmt(body, &(struct visitor){.stmt = find_ordering_atomic, .context = &found});
    return found;
}

/* One lane may wait for another in a loop around an atomic. */
static bool find_bad_stmt(struct stmt *stmt, void *obstacle)
{
    if (stmt->kind == STMT_GOTO || stmt->kind == STMT_LABEL || stmt->kind == STMT_RETURN)
        note_obstacle(obstacle, "it jumps backwards, or into a block", stmt->first);
    else if (stmt->kind == STMT_VERBATIM)
        note_obstacle(obstacle, "it holds inline assembly", stmt->first);
    else if (stmt->kind == STMT_CONSTRUCT && stmt->construct->kind != CONSTRUCT_ATOMIC)
        note_obstacle(obstacle, "it synchronises threads", stmt->first);
    else if (is_plain_loop(stmt) && !is_counted_loop(stmt, NULL) && orders_atomically(stmt))
        note_obstacle(obstacle, "it may wait for another iteration", stmt->first);
    return true;
}

/* What a callee prints or keeps in a static variable must stay in the order of the iterations. */
static bool find_bad_expr(struct expr *expr, void *obstacle)
{
    const struct symbol *callee = called_function(expr);
    struct library_function known;
    bool only_asks = callee && library_lookup(callee, &known) && known.kind == LIBRARY_WHO;
    if (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC))
        note_obstacle(obstacle, "it uses a volatile or atomic object", expr->first);
    else if (expr->kind == EXPR_CALL && !only_asks &&
             (effects_of_call(expr).kinds & ~(unsigned)(EFFECT_READS | EFFECT_WRITES | EFFECT_RECURSES)))
        note_obstacle(obstacle,
                      callee ? arena_format("the call of '%s' may have effects that must stay in order", callee->name)
                             : "it calls through a pointer",
                      expr->first);
    return true;
}

struct updates {
    const struct symbol *variable;
    int count, in_inner_loops, depth;
    bool are_sums;
};

static void count_updates(struct stmt *stmt, void *context)
{
    struct updates *u = context;
    struct expr *expr = stmt->kind == STMT_EXPRESSION ? stmt->expr : NULL;
    if (expr && (expr->kind == EXPR_UPDATE || expr->kind == EXPR_STEP) &&
        root_variable(expr->operands.items[0]) == u->variable &&
        (type_is_integer(expr->type) || expr->type->kind == TYPE_FLOAT || expr->type->kind == TYPE_DOUBLE)) {
        u->count++;
        u->in_inner_loops += u->depth > 0;
        u->are_sums &= expr->op == OP_ADD || expr->op == OP_SUBTRACT;
    }
    u->depth += is_plain_loop(stmt);
    each_substatement(stmt, count_updates, u);
    u->depth -= is_plain_loop(stmt);
}

/* Whether the body only adds to the variable or its elements. If `keeps_order`, in one statement of its own. */
static bool is_only_added_to(struct stmt *body, const struct symbol *variable, bool keeps_order)
{
    struct updates u = {.variable = variable, .are_sums = true};
    count_updates(body, &u);
    return u.are_sums && u.count == count_mentions(body, variable) &&
           (!keeps_order || (u.count == 1 && !u.in_inner_loops));
}

static bool is_shared_memory(const struct planner *p, const struct symbol *variable)
{
    const struct capture *capture = find_capture(p->kernel->captures, variable);
    return variable->has_static_storage ||
           (capture && (capture->kind == CAPTURE_REFERENCE || !type_is_scalar(variable->type)));
}

/* A thread's own scratch, which iterations may use one after another. */
static bool is_scratch(const struct planner *p, const struct use *used)
{
    bool is_reused =
        used->is_written || used->escapes || (used->is_followed && facts_of(used->symbol)->is_private_copy);
    return !used->is_declared && is_reused && !is_shared_memory(p, used->symbol);
}

static bool is_lane_reduction(const struct private_item *item)
{
    const struct type *type = item->item->type;
    return is_plain_reduction(item) && item->item->kind == EXPR_NAME && type_size(type) <= 8 &&
           (type_is_integer(type) || type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE);
}

/* Whether the variable, which every iteration may change, can be given to the lanes. */
static bool share_variable(const struct position *at, struct stmt *trial, const struct construct *mark,
                           const struct use *used, struct independence *out)
{
    struct private_item found, *declared = mark ? find_private(mark->privates, used->symbol) : NULL;
    bool may_reorder =
        find_private(at->reductions, used->symbol) || type_is_integer(used->symbol->type) || at->p->options->fast_math;
    if (declared && is_lane_reduction(declared) && !used->escapes)
        LIST_PUSH(out->reductions, *declared);
    else if (type_is_arithmetic(used->symbol->type) && !used->escapes &&
             find_reduction(trial, used->symbol, may_reorder, &found) && is_lane_reduction(&found) &&
             !needs_truth_value(&found) && (may_reorder || found.op == REDUCE_MAX || found.op == REDUCE_MIN))
        LIST_PUSH(out->reductions, found);
    else if (is_only_added_to(trial->body, used->symbol, !mark) && (mark || type_is_arithmetic(used->symbol->type)))
        LIST_PUSH(out->in_order, used->symbol);
    else
        return false;
    return true;
}

/* A test that covers all turns of the loops around, made before the outermost that allows it; or null. */
static struct symbol *common_test(const struct position *at, struct stmt *loop)
{
    struct symbol *outer = at->loop ? common_test(at->outer, loop) : NULL;
    if (outer || !at->loop)
        return outer;
    struct dependence all = loop_dependence(loop, at->loop, at->p->options);
    if (all.directions || !all.guard || !is_steady(all.guard, usage_of(at->loop)) || !is_safe_to_test(all.guard))
        return NULL;
    return append_variable(at->tests, "are_apart", all.guard);
}

static struct independence analyse_loop(const struct position *at, struct stmt *loop)
{
    const struct planner *p = at->p;
    struct independence out = {.guard = NULL};
    const struct construct *mark = mark_of(p, loop);
    struct dimension range;
    is_counted_loop(loop, &range);
    if (loop->is_sequential || tree_size(loop) > LARGEST_LOOP)
        return (struct independence){
            .obstacle = {loop->is_sequential ? "it is sequential" : "it is too large", loop->first}};
    visit_stmt(loop->body, &(struct visitor){find_bad_stmt, find_bad_expr, &out.obstacle});
    struct stmt *trial = new_construct(CONSTRUCT_LOOP, loop->body, loop->first);
    LIST_PUSH(trial->construct->nest, range);
    trial->construct->needs_proof = true;
    struct obstacle needs_proof = mark ? (struct obstacle){0} : (struct obstacle){"", loop->first};
    LIST_EACH(used, usage_of(loop->body)) {
        bool is_number = !used->is_declared && used->is_written && type_is_scalar(used->symbol->type);
        if (out.obstacle.what || (mark && mark->shares_all) || !(is_scratch(p, used) || (is_number && !mark)))
            continue;
        if (is_number || mark ? share_variable(at, trial, mark, used, &out) : true)
            continue;
        note_obstacle(is_number ? &out.obstacle : &needs_proof,
                      arena_format("the iterations share '%s'", used->symbol->name), used->token);
    }
    if (out.obstacle.what || !needs_proof.what)
        return out;
    const char *reason = !has_only_pure_calls(loop->body) || orders_atomically(loop->body)
                             ? "it calls a function that touches memory"
                             : prove_independent(trial, trial, p->options);
    if (reason)
        note_obstacle(&out.obstacle, mark ? needs_proof.what : reason, needs_proof.at);
    out.guard = reason ? NULL : trial->construct->guard;
    out.common_test = out.guard ? common_test(at, loop) : NULL;
    return out;
}

static void analyse(struct stmt *stmt, void *context)
{
    const struct position *at = context;
    if (!is_counted_loop(stmt, NULL)) {
        each_substatement(stmt, analyse, context);
        return;
    }
    struct independence found = analyse_loop(at, stmt);
    symbol_map_set(&at->p->independence, index_of(stmt), arena_copy(&found, sizeof found));
    struct position inside = {at->p, clone_privates(at->reductions), stmt, new_stmt(STMT_BLOCK, stmt->first), at};
    LIST_EACH(item, mark_of(at->p, stmt) ? mark_of(at->p, stmt)->privates : (private_list){0})
        LIST_PUSH(inside.reductions, *item);
    analyse(stmt->body, &inside);
    symbol_map_set(&at->p->tests, index_of(stmt), inside.tests);
}

void analyse_nest(struct planner *p, struct stmt *nest)
{
    analyse(nest, &(struct position){.p = p});
}

void put_tests_before(const struct planner *p, struct stmt *loop, struct stmt *code)
{
    const struct stmt *tests = index_of(loop) ? symbol_map_find(&p->tests, index_of(loop)) : NULL;
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(test, tests ? tests->children : (stmt_list){0})
        if (stmt_mentions(code, (*test)->symbol))
            append(block, clone_stmt(*test));
    append(block, moved(code));
    *loop = block->children.count > 1 ? *block : *code;
}

struct independence independence_of(const struct planner *p, struct stmt *loop)
{
    const struct independence *known =
        is_counted_loop(loop, NULL) ? symbol_map_find(&p->independence, index_of(loop)) : NULL;
    struct independence copy =
        known ? *known : (struct independence){.obstacle = {"its count is not known when it starts", loop->first}};
    copy.guard = clone_expr(copy.guard);
    return copy;
}
