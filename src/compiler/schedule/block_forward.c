/* block_forward.c: gives each value a variable of its own, and then puts cheap ones where they are used. */
#include "ir/tree.h"
#include "schedule/block.h"

enum { LARGEST_FORWARDED = 48 };

struct tally {
    const struct symbol *variable;
    int mentions, writes, nodes;
};

static bool tally_expr(struct expr *expr, void *context)
{
    struct tally *tally = context;
    tally->nodes++;
    tally->mentions += expr->kind == EXPR_NAME && expr->symbol == tally->variable;
    tally->writes += tally->variable && assigned_variable(expr) == tally->variable;
    return true;
}

static struct tally tally_of(struct stmt *stmt, const struct symbol *variable)
{
    struct tally tally = {.variable = variable};
    visit_stmt(stmt, &(struct visitor){.expr = tally_expr, .context = &tally});
    return tally;
}

int count_nodes(struct stmt *stmt)
{
    return tally_of(stmt, NULL).nodes;
}

bool is_formula(struct expr *expr)
{
    long divisor = 0;
    if (expr->kind == EXPR_NAME)
        return type_is_scalar(expr->type) && !expr->symbol->has_static_storage &&
               !(expr->type->qualifiers & QUALIFIER_VOLATILE);
    if (expr->kind == EXPR_BINARY && (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) &&
        !(constant_integer(expr->operands.items[1], &divisor) && divisor > 0))
        return false;
    if (is_decay(expr))
        return expr->operands.items[0]->kind == EXPR_NAME;
    bool computes =
        expr->kind == EXPR_CAST || expr->kind == EXPR_UNARY || expr->kind == EXPR_BINARY || expr->kind == EXPR_CHOICE;
    for (int i = 0; computes && i < expr->operands.count; i++)
        computes = expr->operands.items[i] && is_formula(expr->operands.items[i]);
    return computes || expr->kind == EXPR_INTEGER || expr->kind == EXPR_REAL;
}

static struct stmt *children_from(struct stmt *block, int first)
{
    struct stmt *rest = new_stmt(STMT_BLOCK, block->first);
    rest->children = (stmt_list){block->children.items + first, block->children.count - first, 0};
    return rest;
}

static void add_flattened(struct stmt *block, struct stmt *stmt)
{
    if (stmt->kind != STMT_BLOCK || holds_statement(stmt, STMT_LABEL)) {
        append(block, stmt->kind == STMT_EMPTY ? NULL : stmt);
        return;
    }
    LIST_EACH(child, stmt->children)
        add_flattened(block, *child);
}

static bool flatten(struct stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_BLOCK) {
        stmt_list children = stmt->children;
        stmt->children = (stmt_list){0};
        LIST_EACH(child, children)
            add_flattened(stmt, *child);
    }
    return true;
}

/* ---- `int k; for (k = 0; ...)` ---- */

static struct symbol *started_counter(const struct stmt *loop)
{
    const struct stmt *start = loop->kind == STMT_FOR && loop->children.count == 1 ? loop->children.items[0] : NULL;
    if (!start || start->kind != STMT_EXPRESSION || start->expr->kind != EXPR_ASSIGN)
        return NULL;
    struct symbol *counter = assigned_variable(start->expr);
    return counter && !expr_mentions(start->expr->operands.items[1], counter) ? counter : NULL;
}

struct counter_search {
    struct symbol *counter;
    stmt_list loops;
    int mentions;
};

static bool find_loops_of(struct stmt *stmt, void *context)
{
    struct counter_search *search = context;
    if (started_counter(stmt) != search->counter)
        return true;
    LIST_PUSH(search->loops, stmt);
    search->mentions += tally_of(stmt, search->counter).mentions;
    return false;
}

static bool localise_counter(struct stmt *stmt, void *context)
{
    struct block_schedule *block = context;
    struct counter_search search = {.counter = started_counter(stmt)};
    if (!search.counter || !notes_of(block, search.counter)->is_threads || notes_of(block, search.counter)->escapes)
        return true;
    visit_stmt(block->code.body, &(struct visitor){.stmt = find_loops_of, .context = &search});
    if (search.mentions != notes_of(block, search.counter)->mentions)
        return true;
    LIST_EACH(loop, search.loops) {
        struct symbol *own = new_variable(search.counter->name, search.counter->type, search.counter->token);
        rename_variable(*loop, search.counter, own);
        (*loop)->children.items[0] = new_declaration(own, (*loop)->children.items[0]->expr->operands.items[1]);
    }
    return true;
}

/* ---- Forwarding ---- */

struct stability {
    struct block_schedule *block;
    struct stmt *scope;
    bool holds;
};

static bool check_stable(struct expr *expr, void *context)
{
    struct stability *s = context;
    if (expr->kind != EXPR_NAME)
        return !is_decay(expr);
    const struct variable_notes *notes = notes_of(s->block, expr->symbol);
    s->holds &= !notes->escapes && !symbols_include(s->block->code.shared, expr->symbol) &&
                (!notes->writes || !tally_of(s->scope, expr->symbol).writes);
    return false;
}

static bool is_stable(struct block_schedule *block, struct expr *value, struct stmt *scope)
{
    struct stability stability = {block, scope, is_formula(value)};
    visit_expr(value, &(struct visitor){.expr = check_stable, .context = &stability});
    return stability.holds && count_nodes(new_expression(value)) <= LARGEST_FORWARDED;
}

/* The integer or pointer that this statement sets, if only `rest` uses it. */
static struct symbol *defined_for(struct block_schedule *block, struct stmt *stmt, struct stmt *rest,
                                  struct expr **value)
{
    bool assigns = stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN;
    bool declares = stmt->kind == STMT_DECLARATION && stmt->initializer;
    struct symbol *variable = assigns ? assigned_variable(stmt->expr) : declares ? stmt->symbol : NULL;
    if (!variable || !notes_of(block, variable)->is_threads || notes_of(block, variable)->varies)
        return NULL;
    *value = assigns ? stmt->expr->operands.items[1] : stmt->initializer->value;
    if (assigns && tally_of(block->code.body, variable).mentions != tally_of(rest, variable).mentions + 1)
        return NULL;
    return is_stable(block, *value, rest) ? variable : NULL;
}

static bool uses_own_variable(const struct stmt *block, struct expr *expr)
{
    LIST_EACH(child, block->children)
        if ((*child)->kind == STMT_DECLARATION && expr_mentions(expr, (*child)->symbol))
            return true;
    return false;
}

/* `i = first; while (test) { body; i += step; }` is a for loop, if nothing else uses `i`. */
static bool move_into_loop(struct symbol *variable, struct expr *value, struct stmt *rest)
{
    struct stmt *loop = NULL;
    LIST_EACH(child, rest->children)
        if (!loop && stmt_mentions(*child, variable))
            loop = *child;
    if (!loop || (loop->kind != STMT_WHILE && loop->kind != STMT_FOR) || loop->children.count ||
        tally_of(loop, variable).mentions != tally_of(rest, variable).mentions)
        return false;
    stmt_list *body = &loop->body->children;
    struct stmt *last = loop->body->kind == STMT_BLOCK && body->count ? body->items[body->count - 1] : NULL;
    if (!loop->step && last && last->kind == STMT_EXPRESSION && assigned_variable(last->expr) == variable &&
        !jumps_from(loop->body, STMT_CONTINUE) && !uses_own_variable(loop->body, last->expr))
        loop->step = body->items[--body->count]->expr;
    struct symbol *own = new_variable(variable->name, variable->type, variable->token);
    rename_variable(loop, variable, own);
    loop->kind = STMT_FOR;
    append(loop, new_declaration(own, value));
    return true;
}

static bool forward_in(struct stmt *stmt, void *context)
{
    struct block_schedule *block = context;
    for (int i = 0; stmt->kind == STMT_BLOCK && i < stmt->children.count; i++) {
        struct stmt *child = stmt->children.items[i], *rest = children_from(stmt, i + 1);
        struct expr *value = NULL;
        struct symbol *variable = defined_for(block, child, rest, &value);
        if (!variable)
            continue;
        if (!tally_of(rest, variable).writes)
            replace_in_stmt(rest, use(variable), value);
        else if (move_into_loop(variable, value, rest))
            count_uses(block);
        else
            continue;
        *child = *new_stmt(STMT_EMPTY, child->first);
    }
    return true;
}

void forward_values(struct block_schedule *block)
{
    struct stmt *body = block->code.body;
    visit_stmt(body, &(struct visitor){.stmt = flatten});
    count_uses(block);
    visit_stmt(body, &(struct visitor){.stmt = localise_counter, .context = block});
    count_uses(block);
    visit_stmt(body, &(struct visitor){.stmt = forward_in, .context = block});
    visit_stmt(body, &(struct visitor){.stmt = flatten});
}
