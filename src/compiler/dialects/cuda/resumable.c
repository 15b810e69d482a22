/* resumable.c: independent thread scheduling. Elsewhere a block's threads pass through the code together, which fails
 * if one must wait for another that is in a different branch. Here each thread becomes a coroutine: it runs up to its
 * next barrier or yield, and notes where it stopped. Then all meet, and decide who may go on.
 *
 *     A; yield; B; __syncthreads(); C;
 * becomes
 *     do {
 *         if (state == RUNS) {
 *             switch (place) { case 1: goto one; case 2: goto two; }
 *             A; place = 1; goto stop;
 *     one:    B; place = 2; state = AT_BLOCK; goto stop;
 *     two:    C; state = DONE;
 *     stop:;
 *         }
 *         state = ferry_next_state(state, place, mask);
 *     } while (state != ALL_DONE);
 *
 * That is an ordinary kernel, whose only barriers are in ferry_next_state. It is not vectorised.
 * The loops around a barrier turn through the switch too, since a jump into a loop crashes PoCL's compiler. */
#include "analysis/variance.h"
#include "dialects/cuda/kernel.h"

#include "ferry/grid.h"

/* ---- Which kernels need it ---- */

struct search {
    const struct variance *variance;
    bool has_label, is_needed;
};

static bool find_masked_barrier(struct stmt *stmt, void *found)
{
    *(bool *)found |= is_construct(stmt, CONSTRUCT_BARRIER) && stmt->construct->value;
    return true;
}

/* Lanes may meet at two different calls of __syncwarp or of a shuffle, if they give the same mask. */
static bool branches_may_meet(const struct search *search, struct stmt *choice)
{
    bool then = false, otherwise = false;
    visit_stmt(choice->otherwise, &(struct visitor){.stmt = find_masked_barrier, .context = &otherwise});
    visit_stmt(otherwise ? choice->body : NULL, &(struct visitor){.stmt = find_masked_barrier, .context = &then});
    return then && varies_with(search->variance, choice->expr);
}

static bool find_need(struct stmt *stmt, void *context)
{
    struct search *search = context;
    search->has_label |= stmt->kind == STMT_LABEL;
    search->is_needed |= (is_construct(stmt, CONSTRUCT_BARRIER) && stmt->construct->levels == BARRIER_YIELD) ||
                         (stmt->kind == STMT_SWITCH && holds_barrier(stmt)) ||
                         (stmt->kind == STMT_IF && branches_may_meet(search, stmt));
    return true;
}

static bool differs_among_threads(struct expr *expr, void *context)
{
    (void)context;
    return is_thread_index(expr) || (expr->kind == EXPR_CALL && has_side_effects(expr));
}

/* Also where barriers stand amid a switch or labels, which the other schedules cannot cut. */
static bool needs_resumable_threads(struct stmt *body)
{
    if (!holds_barrier(body))
        return false;
    struct search search = {.variance = taint_of(body, differs_among_threads, NULL)};
    visit_stmt(body, &(struct visitor){.stmt = find_need, .context = &search});
    return search.is_needed || search.has_label;
}

/* ---- The transformation ---- */

struct coroutine {
    struct thread_code *code;
    struct symbol *state, *place, *mask, *stop, *dispatch;
    symbol_list labels; /* passed so far */
    struct stmt *declarations, *cases;
};

static struct stmt *setting(struct symbol *variable, long value, const struct token *at)
{
    return new_expression(build_assign(use(variable), build_integer(value, INT_TYPE, at)));
}

/* Makes the switch lead to this label next. */
static struct stmt *going_on_at(struct coroutine *c, struct symbol *label, const struct token *at)
{
    struct stmt *entry = new_stmt(STMT_CASE, at);
    entry->low = entry->high = c->cases->children.count + 1;
    entry->body = new_goto(label, at);
    append(c->cases, entry);
    return setting(c->place, entry->low, at);
}

static void jump_through_switch(struct coroutine *c, struct stmt *jump)
{
    struct stmt *code = new_stmt(STMT_BLOCK, jump->first);
    append(code, going_on_at(c, jump->symbol, jump->first));
    append(code, new_goto(c->dispatch, jump->first));
    *jump = *code;
}

static void spell_with_jumps(struct stmt *loop)
{
    const struct token *at = loop->first;
    struct symbol *turn = symbol_create(SYMBOL_LABEL, "turn", NULL, at),
                  *end = symbol_create(SYMBOL_LABEL, "end", NULL, at);
    struct stmt *code = new_stmt(STMT_BLOCK, at);
    struct stmt *test = loop->expr ? new_if(build_unary(OP_NOT, loop->expr), new_goto(end, at), NULL) : NULL;
    redirect_breaks(loop->body, end);
    append(code, new_label(turn));
    append(code, loop->kind == STMT_DO ? NULL : test);
    append(code, absorb_continues(loop->body));
    append(code, loop->kind == STMT_DO ? test : loop->step ? new_expression(loop->step) : NULL);
    append(code, new_goto(turn, at));
    append(code, new_label(end));
    *loop = *code;
}

static void suspend(struct coroutine *c, struct stmt *barrier)
{
    const struct token *at = barrier->first;
    const struct construct *construct = barrier->construct;
    struct symbol *label = symbol_create(SYMBOL_LABEL, "resume", NULL, at);
    struct stmt *code = new_stmt(STMT_BLOCK, at);
    append(code, going_on_at(c, label, at));
    c->code->waits |= construct->levels == BARRIER_YIELD;
    if (construct->levels == BARRIER_YIELD && c->code->target == GRID_ON_CPU) /* blocks may outnumber the cores */
        append(code, new_expression(build_intrinsic(INTRINSIC_YIELD, at)));
    if (construct->levels != BARRIER_YIELD)
        append(code, setting(c->state, construct->levels == BARRIER_BLOCK ? FERRY_AT_BLOCK : FERRY_AT_WARP, at));
    if (construct->levels == BARRIER_WARP)
        append(code, construct->value ? new_expression(build_assign(use(c->mask), construct->value))
                                      : setting(c->mask, 0, at));
    append(code, new_goto(c->stop, at));
    append(code, new_label(label));
    *barrier = *code;
}

/* A variable must outlive the turn in which it is declared. */
static void hoist(struct coroutine *c, struct stmt *declaration)
{
    struct symbol *variable = declaration->symbol;
    struct expr *value = declaration->initializer ? declaration->initializer->value : NULL;
    append(c->declarations, new_declaration(variable, NULL));
    *declaration =
        *(value ? new_expression(build_assign(use(variable), value)) : new_stmt(STMT_EMPTY, declaration->first));
}

static void take_starts_out(struct stmt *loop)
{
    struct stmt *block = new_stmt(STMT_BLOCK, loop->first);
    block->children = loop->children;
    loop->children = (stmt_list){0};
    append(block, moved(loop));
    *loop = *block;
}

static bool transform(struct stmt *stmt, void *context)
{
    struct coroutine *c = context;
    if (is_construct(stmt, CONSTRUCT_BARRIER)) {
        suspend(c, stmt);
    } else if (stmt->kind == STMT_FOR && stmt->children.count) {
        take_starts_out(stmt);
    } else if (is_plain_loop(stmt) && (holds_barrier(stmt) || holds_statement(stmt, STMT_LABEL))) {
        spell_with_jumps(stmt);
    } else if (stmt->kind == STMT_LABEL) {
        LIST_PUSH(c->labels, stmt->symbol);
    } else if (stmt->kind == STMT_GOTO && symbols_include(c->labels, stmt->symbol)) {
        jump_through_switch(c, stmt);
    } else if (stmt->kind == STMT_RETURN) {
        const struct token *at = stmt->first;
        *stmt = *new_stmt(STMT_BLOCK, at);
        append(stmt, setting(c->state, FERRY_DONE, at));
        append(stmt, new_goto(c->stop, at));
    } else if (stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_VARIABLE &&
               !stmt->symbol->has_static_storage && !stmt->symbol->spaces) {
        hoist(c, stmt);
    }
    return true;
}

static struct stmt *as_resumable_threads(struct module *module, struct thread_code *code)
{
    struct stmt *body = moved(code->body);
    const struct token *at = body->first;
    struct stmt *all = new_stmt(STMT_BLOCK, at), *own_turn = new_stmt(STMT_BLOCK, at);
    struct stmt *dispatch = new_stmt(STMT_SWITCH, at), *loop = new_stmt(STMT_DO, at);
    struct coroutine c = {.code = code,
                          .stop = symbol_create(SYMBOL_LABEL, "stop", NULL, at),
                          .dispatch = symbol_create(SYMBOL_LABEL, "dispatch", NULL, at),
                          .declarations = all,
                          .cases = new_stmt(STMT_BLOCK, at)};
    c.state = append_variable(all, "state", build_integer(FERRY_RUNS, INT_TYPE, at));
    c.place = append_variable(all, "place", build_integer(0, INT_TYPE, at));
    c.mask = append_variable(all, "mask", build_integer(0, type_basic(TYPE_UINT), at));
    simplify_for_gpu(body);
    visit_stmt(body, &(struct visitor){.stmt = transform, .context = &c});
    dispatch->expr = use(c.place);
    dispatch->body = c.cases;
    append(own_turn, new_label(c.dispatch));
    append(own_turn, dispatch);
    append(own_turn, body);
    append(own_turn, setting(c.state, FERRY_DONE, at));
    append(own_turn, new_label(c.stop));
    struct expr *next =
        call_of_header_function(module, "ferry_next_state", EXPRS(use(c.state), use(c.place), use(c.mask)), at);
    loop->body = new_stmt(STMT_BLOCK, at);
    append(loop->body,
           new_if(build_binary(OP_EQUAL, use(c.state), build_integer(FERRY_RUNS, INT_TYPE, at)), own_turn, NULL));
    append(loop->body, new_expression(build_assign(use(c.state), next)));
    loop->expr = build_binary(OP_NOT_EQUAL, use(c.state), build_integer(FERRY_ALL_DONE, INT_TYPE, at));
    append(all, loop);
    return all;
}

static bool drop_mask(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_construct(stmt, CONSTRUCT_BARRIER))
        stmt->construct->value = NULL;
    return true;
}

void make_threads_resumable(struct module *module)
{
    LIST_EACH(code, emulated_codes(module)) {
        struct stmt *body = (*code)->body;
        if (needs_resumable_threads(body)) {
            *body = *as_resumable_threads(module, *code);
            expand_library_calls(module, body, (*code)->target);
        }
        visit_stmt(body, &(struct visitor){.stmt = drop_mask});
    }
}
