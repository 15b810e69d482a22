/* flow.c: liveness and reaching definitions, for one scalar at a time. The walk follows the syntax tree with one bit,
 * "the value of interest may still be in the variable": an assignment clears it, branches join by `or`, and a loop is
 * walked again if its end has a bit that its start lacked. A `goto` may lead to any label. */
#include "analysis/flow.h"

#include "ir/tree.h"

struct flow {
    const struct symbol *scalar;
    const struct token *source;
    const struct path *path; /* to the source */
    bool is_as_parsed;       /* each statement knows its range of tokens */
    bool holds, was_read;
    bool at_break, at_continue, at_goto, at_switch;
};

static void follow_stmt(struct flow *flow, struct stmt *stmt);

static bool follow_inner_stmt(struct stmt *stmt, void *flow)
{
    follow_stmt(flow, stmt);
    return false;
}

static bool follow(struct expr *expr, void *context);

static void follow_expr(struct flow *flow, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){follow_inner_stmt, follow, flow});
}

static bool follow(struct expr *expr, void *context)
{
    struct flow *flow = context;
    if (expr->kind == EXPR_NAME) {
        flow->was_read |= flow->holds && expr->symbol == flow->scalar;
    } else if (expr->kind == EXPR_ASSIGN && named_variable(expr->operands.items[0]) == flow->scalar) {
        follow_expr(flow, expr->operands.items[1]);
        flow->holds = false;
        return false;
    } else if (expr->kind == EXPR_CHOICE || (expr->kind == EXPR_BINARY && (expr->op == OP_AND || expr->op == OP_OR))) {
        follow_expr(flow, expr->operands.items[0]);
        bool before = flow->holds;
        for (int i = 1; i < expr->operands.count; i++) {
            follow_expr(flow, expr->operands.items[i]);
            flow->holds = before;
        }
        return false;
    }
    return true;
}

static void follow_loop(struct flow *flow, struct stmt *loop)
{
    bool outer_break = flow->at_break, outer_continue = flow->at_continue, at_exit = false;
    flow->at_break = flow->at_continue = false;
    for (bool again = true; again;) {
        bool at_start = flow->holds;
        if (loop->kind != STMT_DO) {
            follow_expr(flow, loop->expr);
            at_exit |= flow->holds;
        }
        follow_stmt(flow, loop->body);
        flow->holds |= flow->at_continue;
        follow_expr(flow, loop->kind == STMT_DO ? loop->expr : loop->step);
        again = flow->holds && !at_start;
    }
    flow->holds |= at_exit || flow->at_break;
    flow->at_break = outer_break;
    flow->at_continue = outer_continue;
}

static void follow_switch(struct flow *flow, struct stmt *stmt)
{
    follow_expr(flow, stmt->expr);
    bool outer_break = flow->at_break, outer_switch = flow->at_switch;
    flow->at_break = false;
    flow->at_switch = flow->holds;
    follow_stmt(flow, stmt->body);
    flow->holds |= flow->at_break || flow->at_switch;
    flow->at_break = outer_break;
    flow->at_switch = outer_switch;
}

static void follow_construct(struct flow *flow, struct stmt *stmt)
{
    struct stmt header = *stmt;
    header.body = NULL;
    visit_parts(&header, &(struct visitor){follow_inner_stmt, follow, flow});
    follow_loop(flow, stmt); /* its body may run any number of times */
}

/* The position of the child that holds the source, or the count. */
static int child_with_source(const struct flow *flow, const struct stmt *block)
{
    if (flow->is_as_parsed)
        return child_reaching(block, flow->source);
    for (const struct path *step = flow->path; step; step = step->outer)
        if (step->block == block)
            return step->child;
    return block->children.count;
}

/* Until the source, and once the value is gone, nothing matters but the source itself. */
static void follow_block(struct flow *flow, struct stmt *block)
{
    int source = child_with_source(flow, block);
    for (int i = 0; i < block->children.count && !flow->was_read; i++) {
        if (!flow->holds && !flow->at_goto && !flow->at_switch) {
            if (i > source || source == block->children.count)
                return;
            i = source;
        }
        follow_stmt(flow, block->children.items[i]);
    }
}

/* Whether a clause names the scalar, except as an item of `private`. */
static bool clause_names(const struct token *pragma, const struct symbol *scalar)
{
    bool in_private = false;
    int depth = 0;
    for (const struct token *token = pragma; token->kind != TOKEN_PRAGMA_END && token->kind != TOKEN_END; token++) {
        if (!depth && token->kind == TOKEN_WORD)
            in_private = token_is(token, "private");
        depth += token_opens(token) - token_closes(token);
        if (depth > in_private && token_is(token, scalar->name))
            return true;
    }
    return false;
}

/* In host code. Its body may write only a copy of the scalar. */
static void follow_directive(struct flow *flow, struct stmt *stmt)
{
    bool before = flow->holds;
    flow->was_read |= before && clause_names(stmt->first, flow->scalar);
    visit_parts(stmt, &(struct visitor){follow_inner_stmt, follow, flow});
    flow->holds |= before;
}

static void follow_jump(struct flow *flow, bool *at_target)
{
    *at_target |= flow->holds;
    flow->holds = false;
}

static void follow_stmt(struct flow *flow, struct stmt *stmt)
{
    if (!stmt)
        return;
    if (stmt->kind == STMT_BLOCK && flow->source) {
        follow_block(flow, stmt);
        return;
    }
    bool before;
    switch (stmt->kind) {
    case STMT_IF:
        follow_expr(flow, stmt->expr);
        before = flow->holds;
        follow_stmt(flow, stmt->body);
        bool after_then = flow->holds;
        flow->holds = before;
        follow_stmt(flow, stmt->otherwise);
        flow->holds |= after_then;
        break;
    case STMT_FOR:
    case STMT_WHILE:
    case STMT_DO:
        LIST_EACH(start, stmt->children)
            follow_stmt(flow, *start);
        follow_loop(flow, stmt);
        break;
    case STMT_SWITCH:
        follow_switch(flow, stmt);
        break;
    case STMT_CONSTRUCT:
        follow_construct(flow, stmt);
        break;
    case STMT_DIRECTIVE:
        follow_directive(flow, stmt);
        break;
    case STMT_BREAK:
    case STMT_CONTINUE:
    case STMT_GOTO:
        follow_jump(flow, stmt->kind == STMT_BREAK  ? &flow->at_break
                          : stmt->kind == STMT_GOTO ? &flow->at_goto
                                                    : &flow->at_continue);
        break;
    default:
        flow->holds |= stmt->kind == STMT_LABEL
                           ? flow->at_goto
                           : (stmt->kind == STMT_CASE || stmt->kind == STMT_DEFAULT) && flow->at_switch;
        visit_parts(stmt, &(struct visitor){follow_inner_stmt, follow, flow});
        if (stmt->kind == STMT_DECLARATION && stmt->symbol == flow->scalar && !stmt->symbol->has_static_storage)
            flow->holds = false;
    }
    flow->holds |= stmt->first == flow->source &&
                   (is_plain_loop(stmt) || stmt->kind == STMT_CONSTRUCT || stmt->kind == STMT_DIRECTIVE);
}

static struct flow follow_all(struct stmt *body, struct flow flow)
{
    flow.holds = !flow.source;
    follow_stmt(&flow, body);
    if (flow.at_goto) { /* it may jump backward */
        flow.holds = !flow.source;
        follow_stmt(&flow, body);
    }
    return flow;
}

bool reads_before_writing(struct stmt *body, const struct symbol *scalar)
{
    return follow_all(body, (struct flow){.scalar = scalar}).was_read;
}

bool always_writes(struct stmt *body, const struct symbol *scalar)
{
    struct flow flow = follow_all(body, (struct flow){.scalar = scalar});
    return !flow.holds && !flow.at_continue && !flow.at_break && !flow.at_goto;
}

bool is_read_after(struct stmt *scope, const struct path *path, const struct token *loop, const struct symbol *scalar)
{
    return follow_all(scope, (struct flow){.scalar = scalar, .source = loop, .path = path}).was_read;
}

bool is_read_later_in(const struct function *function, const struct token *loop, const struct symbol *scalar)
{
    return follow_all(function->body, (struct flow){.scalar = scalar, .source = loop, .is_as_parsed = true}).was_read;
}

struct constant_search {
    const struct symbol *scalar;
    const struct expr *constant;
    bool differs;
};

static bool compare_store(struct expr *expr, void *context)
{
    struct constant_search *search = context;
    if (!is_store(expr) || root_variable(expr->operands.items[0]) != search->scalar)
        return true;
    const struct expr *value = expr->kind == EXPR_ASSIGN ? without_conversions(expr->operands.items[1]) : NULL;
    search->differs |=
        !value || value->kind != EXPR_INTEGER || (search->constant && !expr_equal(value, search->constant));
    search->constant = value;
    return true;
}

bool stores_one_constant(struct stmt *body, const struct symbol *scalar)
{
    struct constant_search search = {.scalar = scalar};
    visit_stmt(body, &(struct visitor){.expr = compare_store, .context = &search});
    return search.constant && !search.differs;
}
