/* fission.c: loop fission at barriers. The code is cut into pieces, and each becomes a loop over the threads.
 *
 *     v = in[x]; s[x] = v; barrier; out[x] = v + s[63 - x];
 * becomes
 *     for (each run) for (x) { v[rank + x] = in[x]; s[x] = v[rank + x]; }
 *     for (each run) for (x) out[x] = v[rank + x] + s[63 - x];
 *
 * Control flow that holds a barrier stays outside the loops. pieces.c makes the loops, storage.c places the variables,
 * and active_set.c follows threads that part ways. */
#include "check/check.h"
#include "cpu/block/cutter.h"
#include "ferry/active_set.h"
#include "normalise/normalise.h"

static void cut(struct cutter *c, struct stmt *stmt, bool is_last);

static void move_threads(struct cutter *c, long from, long to, const struct token *at)
{
    flush(c);
    c->threads_part = true;
    append(c->out, call_runtime(c, "ferry_active_move", EXPRS(number(from, at), number(to, at))));
}

static void skip_unless(struct cutter *c, struct expr *condition, long place)
{
    const struct token *at = condition->first;
    if (c->pending && (holds_statement(c->pending, STMT_GOTO) || holds_statement(c->pending, STMT_RETURN)))
        flush(c);
    add_pending(c, set_skip(c, build_choice(condition, number(0, at), number(place, at))));
    flush_leaving(c, true);
}

static struct stmt *cut_apart(struct cutter *c, struct stmt *stmt, bool is_last)
{
    struct stmt *outer = c->out, *inner = c->out = new_stmt(STMT_BLOCK, stmt->first);
    cut(c, stmt, is_last);
    flush(c);
    c->out = outer;
    return inner;
}

static void cut_effect(struct cutter *c, struct expr *expr)
{
    const struct symbol *variable = assigned_variable(expr);
    if (expr->kind == EXPR_BINARY && expr->op == OP_COMMA) {
        cut_effect(c, expr->operands.items[0]);
        cut_effect(c, expr->operands.items[1]);
    } else if (variable && symbol_map_find(&c->variables, variable) && !variable_varies(c->facts.in_block, variable)) {
        bool may_go_ahead = expr->kind == EXPR_ASSIGN && is_constant_in_run(&c->facts, expr->operands.items[1]);
        if (!may_go_ahead || (c->pending && stmt_mentions(c->pending, variable)))
            flush(c);
        append(c->out, new_if(active_member(c, "run_count"), new_expression(expr), NULL));
    } else {
        add_pending(c, new_expression(expr));
    }
}

static void cut_declaration(struct cutter *c, struct stmt *stmt)
{
    if (stmt->symbol->kind != SYMBOL_VARIABLE || stmt->symbol->has_static_storage)
        return;
    symbol_map_set(&c->variables, stmt->symbol, NEW(struct outer_variable, .depth = c->depth));
    LIST_PUSH(c->outer, stmt->symbol);
    if (stmt->initializer)
        cut_effect(c, build_assign(use(stmt->symbol), stmt->initializer->value));
}

static bool is_range(const struct cutter *c, struct expr *condition, bool is_negated)
{
    struct trim trim = whole_run(condition->first);
    return trim_by(&c->facts, condition, is_negated, &trim) && !trim.rest;
}

/* Whether its test picks a range of threads all through it. */
static bool has_lasting_range(const struct cutter *c, struct stmt *choice)
{
    return is_range(c, choice->expr, false) && (!choice->otherwise || is_range(c, choice->expr, true)) &&
           is_invariant(choice->expr, usage_of(choice));
}

struct parting_search {
    const struct cutter *cutter;
    bool found;
};

static bool find_parting(struct stmt *stmt, void *context)
{
    struct parting_search *search = context;
    const struct cutter *c = search->cutter;
    if (is_construct(stmt, CONSTRUCT_BARRIER))
        search->found |= stmt->construct->levels == BARRIER_BLOCK;
    else if (!holds_barrier(stmt))
        return false;
    else if (is_plain_loop(stmt))
        search->found |= !is_uniform(&c->facts, stmt->expr) || jumps_from(stmt->body, STMT_BREAK) ||
                         jumps_from(stmt->body, STMT_CONTINUE);
    else if (stmt->kind == STMT_IF)
        search->found |= !is_uniform(&c->facts, stmt->expr) && !has_lasting_range(c, stmt);
    return !search->found;
}

/* Whether the branches, as in `if (x < 32) { shuffles }`, can do without the runtime's list of active threads. */
static bool can_filter(const struct cutter *c, struct stmt *choice)
{
    struct parting_search search = {c, holds_statement(choice, STMT_RETURN) || holds_statement(choice, STMT_GOTO) ||
                                           jumps_from(choice, STMT_BREAK)};
    visit_stmt(choice, &(struct visitor){.stmt = find_parting, .context = &search});
    return !search.found;
}

/* What all threads agree on is computed between the pieces, so the branch is skipped if none of them takes it. */
static void cut_filtered(struct cutter *c, struct expr *condition, struct stmt *branch)
{
    struct expr *outer = c->filter;
    flush(c);
    c->filter = build_both(clone_expr(outer), condition);
    struct symbol *is_taken = append_variable(c->out, "is_taken", number(0, branch->first));
    struct run run = open_runs(c, new_stmt(STMT_EMPTY, branch->first));
    append(run.body, new_expression(build_update(OP_BIT_OR, use(is_taken), build_binary(OP_LESS, run.first, run.end))));
    append(c->out, new_if(use(is_taken), cut_apart(c, branch, false), NULL));
    c->filter = outer;
}

static void cut_if(struct cutter *c, struct stmt *stmt, bool is_last)
{
    const struct token *at = stmt->first;
    if (is_uniform(&c->facts, stmt->expr)) {
        flush(c);
        struct stmt *then = cut_apart(c, stmt->body, is_last);
        struct stmt *choice = new_if(stmt->expr, then, stmt->otherwise ? cut_apart(c, stmt->otherwise, is_last) : NULL);
        append(c->out, new_if(active_member(c, "run_count"), choice, NULL));
        return;
    }
    if (can_filter(c, stmt)) {
        cut_filtered(c, stmt->expr, stmt->body);
        if (stmt->otherwise)
            cut_filtered(c, build_unary(OP_NOT, stmt->expr), stmt->otherwise);
        return;
    }
    long otherwise = symbol_create(SYMBOL_LABEL, "otherwise", NULL, at)->id;
    long end = is_last ? FERRY_THREAD_LEAVING : symbol_create(SYMBOL_LABEL, "end", NULL, at)->id;
    skip_unless(c, stmt->expr, stmt->otherwise ? otherwise : end);
    cut(c, stmt->body, is_last && !stmt->otherwise);
    if (stmt->otherwise) {
        move_threads(c, 0, end, at);
        move_threads(c, otherwise, 0, at);
        cut(c, stmt->otherwise, false);
    }
    if (!is_last)
        move_threads(c, end, 0, at);
}

static void leave_loop_unless(struct cutter *c, struct expr *condition, const struct symbol *end)
{
    struct expr *goes_on = active_member(c, "run_count");
    if (condition && !is_uniform(&c->facts, condition))
        skip_unless(c, condition, end->id);
    else
        goes_on = build_both(goes_on, condition);
    flush(c);
    append(c->out, new_if(build_unary(OP_NOT, goes_on), new_stmt(STMT_BREAK, end->token), NULL));
}

/* Lists the `break`s of the loop around `stmt`. False unless all threads take each of them together. */
static bool find_uniform_breaks(const struct cutter *c, struct stmt *stmt, stmt_list *breaks)
{
    if (!stmt || !jumps_from(stmt, STMT_BREAK))
        return true;
    if (stmt->kind == STMT_BREAK)
        LIST_PUSH(*breaks, stmt);
    bool is_together = stmt->kind == STMT_BREAK || stmt->kind == STMT_BLOCK ||
                       (stmt->kind == STMT_IF && is_uniform(&c->facts, stmt->expr));
    LIST_EACH(child, stmt->children)
        is_together = is_together && find_uniform_breaks(c, *child, breaks);
    return is_together && find_uniform_breaks(c, stmt->body, breaks) && find_uniform_breaks(c, stmt->otherwise, breaks);
}

/* Puts a barrier before each `break`, so that it stays outside the pieces. False if threads may leave apart. */
static bool keep_breaks(const struct cutter *c, struct stmt *loop)
{
    stmt_list breaks = {0};
    if (!is_uniform(&c->facts, loop->expr) || !find_uniform_breaks(c, loop->body, &breaks) ||
        (breaks.count && jumps_from(loop->body, STMT_CONTINUE)))
        return false;
    LIST_EACH(entry, breaks) {
        struct stmt *jump = moved(*entry);
        **entry = *new_stmt(STMT_BLOCK, jump->first);
        append(*entry, new_barrier(BARRIER_WARP, jump->first));
        append(*entry, jump);
    }
    return true;
}

static void cut_loop(struct cutter *c, struct stmt *stmt)
{
    struct symbol *end = symbol_create(SYMBOL_LABEL, "end", NULL, stmt->first);
    struct stmt *outer = c->out, *loop = new_stmt(STMT_FOR, stmt->first);
    bool parts = !keep_breaks(c, stmt);
    LIST_EACH(start, stmt->children)
        cut(c, *start, false);
    flush(c);
    if (parts)
        redirect_breaks(stmt->body, end);
    c->out = loop->body = new_stmt(STMT_BLOCK, stmt->first);
    c->depth++;
    leave_loop_unless(c, stmt->kind == STMT_DO ? NULL : stmt->expr, end);
    cut(c, absorb_continues(stmt->body), false);
    if (stmt->step)
        cut_effect(c, stmt->step);
    if (stmt->kind == STMT_DO)
        leave_loop_unless(c, stmt->expr, end);
    flush(c);
    c->depth--;
    append(c->out = outer, loop);
    if (parts)
        move_threads(c, end->id, 0, stmt->first);
}

static void cut_barrier(struct cutter *c, const struct stmt *stmt)
{
    const struct token *at = stmt->first;
    flush(c);
    if (stmt->construct->levels != BARRIER_BLOCK)
        return;
    expr_list where =
        EXPRS(build_intrinsic(INTRINSIC_DEVICE, at), build_text(at->file->name, at), number(at->line, at));
    append(c->out, new_if(active_member(c, "is_parted"), call_runtime(c, "ferry_active_report", where), NULL));
}

static void cut(struct cutter *c, struct stmt *stmt, bool is_last)
{
    if (is_opened_block(stmt)) {
        for (int i = 0; i < stmt->children.count; i++)
            cut(c, stmt->children.items[i], is_last && i + 1 == stmt->children.count);
    } else if (stmt->kind == STMT_LABEL) {
        move_threads(c, stmt->symbol->id, 0, stmt->first);
        cut(c, stmt->body, false);
    } else if (stmt->kind == STMT_DECLARATION) {
        cut_declaration(c, stmt);
    } else if (stmt->kind == STMT_EXPRESSION) {
        cut_effect(c, stmt->expr);
    } else if (is_construct(stmt, CONSTRUCT_BARRIER)) {
        cut_barrier(c, stmt);
    } else if (stmt->kind == STMT_BREAK) {
        append(c->out, stmt);
    } else if (!holds_barrier(stmt)) {
        if (stmt->kind != STMT_EMPTY && (stmt->kind != STMT_IF || !cut_trimmed(c, stmt)))
            add_pending(c, stmt);
    } else if (stmt->kind == STMT_IF) {
        cut_if(c, stmt, is_last);
    } else {
        cut_loop(c, stmt);
    }
}

struct stmt *loops_over_threads(const struct options *options, struct thread_code *code, struct stmt *gang)
{
    const struct token *at = code->body->first;
    simplify_for_gpu(code->body); /* a variable that outlives a piece is declared apart from its value */
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct cutter c = {.code = code,
                       .uses = usage_of(code->body),
                       .active = new_variable("active", active_set_type(), at),
                       .run = new_variable("run", INT_TYPE, at),
                       .first = new_variable("first", INT_TYPE, at),
                       .end = new_variable("end", INT_TYPE, at),
                       .rank = new_variable("rank", INT_TYPE, at),
                       .gang = gang,
                       .out = new_stmt(STMT_BLOCK, at)};
    c.cuts_only_at_barriers = may_hold_unseen_lock(code->body);
    code->is_vectorised &= !c.cuts_only_at_barriers;
    c.facts = analyse_block(code, variables_for_each_thread(code->body));
    if (holds_statement(code->body, STMT_LABEL) && !holds_barrier(code->body))
        add_pending(&c, code->body);
    else
        cut(&c, code->body, true);
    flush(&c);
    give_storage(&c);
    finish_active_set(&c, block);
    LIST_EACH(loop, options->checks_mappings ? code->thread_loops : (stmt_list){0})
        mark_plain_loop(*loop);
    LIST_EACH(loop, options->checks_mappings ? c.run_loops : (stmt_list){0})
        mark_block_threads(*loop, code->shared);
    append(block, c.out);
    return block;
}
