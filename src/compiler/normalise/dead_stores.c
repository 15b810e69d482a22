/* dead_stores.c: dead store elimination, for variables that nothing reads but their own updates, or nothing reads
 * later.
 *
 *     int k = i * n;  k += 2;  t = f(x);  a[i * n] = 0;
 * becomes
 *     f(x);  a[i * n] = 0;
 */
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

struct tally {
    int mentions;
    int reads;          /* the mentions outside its own stores */
    int depth;          /* how many loops and constructs enclose its declaration */
    bool is_read_later; /* than where the sweep stands */
};

struct sweeper {
    struct body *body;
    symbol_map tallies;
    const struct symbol *target; /* of the store that is being counted */
    int amount;
    int depth;
    bool has_labels;
};

static struct tally *tally_of(struct sweeper *s, const struct symbol *variable)
{
    if (!symbol_map_find(&s->tallies, variable))
        symbol_map_set(&s->tallies, variable, NEW(struct tally, 0));
    return symbol_map_find(&s->tallies, variable);
}

static bool count_name(struct expr *expr, void *context)
{
    struct sweeper *s = context;
    if (expr->kind == EXPR_NAME) {
        tally_of(s, expr->symbol)->mentions += s->amount;
        tally_of(s, expr->symbol)->reads += expr->symbol == s->target ? 0 : s->amount;
    }
    return true;
}

/* The variable of a statement that is one store, or null. */
static struct symbol *stored_variable(const struct sweeper *s, struct stmt *stmt)
{
    struct expr *store = stmt->kind == STMT_EXPRESSION && is_store(stmt->expr) ? stmt->expr : NULL;
    struct symbol *variable = store ? named_variable(store->operands.items[0]) : NULL;
    if (!variable || !is_plain_scalar(s->body, variable) || (roles_of(s->body, variable) & ROLE_OUTLIVES))
        return NULL;
    struct expr *value = store->operands.count > 1 ? store->operands.items[1] : NULL;
    bool reads_itself = store->kind != EXPR_ASSIGN || expr_mentions(value, variable);
    /* An update of an outer number may turn out to be a reduction. */
    bool may_reduce = s->body->action && !s->body->action->region->is_splittable &&
                      !(roles_of(s->body, variable) & ROLE_DECLARED) && variable->type->kind != TYPE_POINTER;
    return reads_itself && (may_reduce || !is_quiet(value)) ? NULL : variable;
}

static void count(struct sweeper *s, struct stmt *stmt, int amount)
{
    s->target = stored_variable(s, stmt);
    s->amount = amount;
    visit_head(stmt, &(struct visitor){.expr = count_name, .context = s});
}

/* Earlier code may run again after later code, in a loop or on another thread. */
static bool repeats(const struct stmt *stmt)
{
    return is_plain_loop(stmt) || stmt->kind == STMT_CONSTRUCT;
}

static void count_all(struct stmt *stmt, void *context)
{
    struct sweeper *s = context;
    s->has_labels |= stmt->kind == STMT_LABEL;
    if (stmt->kind == STMT_DECLARATION)
        tally_of(s, stmt->symbol)->depth = s->depth;
    count(s, stmt, 1);
    s->depth += repeats(stmt);
    struct stmt inner = *stmt;
    if (stmt->kind == STMT_FOR)
        inner.children = (stmt_list){0};
    if (!is_construct(stmt, CONSTRUCT_ATOMIC))
        each_substatement(&inner, count_all, s);
    s->depth -= repeats(stmt);
}

/* Without optimisation, a debugger finds the variables that the user declared with a value. */
static bool is_for_debugging(const struct sweeper *s, const struct stmt *declaration)
{
    const struct symbol *variable = declaration->symbol;
    struct expr *value = declaration->initializer ? declaration->initializer->value : NULL;
    return s->body->options->optimization < 2 && value && token_is(variable->token, variable->name) &&
           without_conversions(value)->kind != EXPR_ADDRESS;
}

static bool is_dead_declaration(struct sweeper *s, const struct stmt *stmt)
{
    const struct symbol *variable = stmt->symbol;
    return variable->kind == SYMBOL_VARIABLE && !tally_of(s, variable)->mentions && !is_for_debugging(s, stmt) &&
           !(roles_of(s->body, variable) & (ROLE_OUTLIVES | ROLE_ORDERED)) &&
           (!stmt->initializer || (stmt->initializer->value && variable->type->kind != TYPE_ARRAY));
}

static bool is_nothing(const struct stmt *stmt)
{
    return !stmt || stmt->kind == STMT_EMPTY || (stmt->kind == STMT_BLOCK && !stmt->children.count);
}

static bool declares(const struct stmt *block)
{
    LIST_EACH(child, block->children)
        if ((*child)->kind == STMT_DECLARATION)
            return true;
    return false;
}

/* Leaves only what must still be evaluated. */
static void drop(struct sweeper *s, struct stmt *stmt, struct expr *value)
{
    count(s, stmt, -1);
    const struct token *at = stmt->first;
    *stmt =
        is_quiet(value) ? *new_stmt(STMT_EMPTY, at) : *new_expression(build_conversion(value, type_basic(TYPE_VOID)));
    count(s, stmt, 1);
}

/* Empty statements go, and so do braces that declare nothing. */
static void compact(struct stmt *block)
{
    stmt_list children = block->children;
    block->children = (stmt_list){0};
    LIST_EACH(child, children)
        if ((*child)->kind == STMT_BLOCK && !declares(*child))
            LIST_EACH(inner, (*child)->children)
                append(block, *inner);
        else if ((*child)->kind != STMT_EMPTY)
            append(block, *child);
}

static bool is_dead_store(struct sweeper *s, const struct symbol *variable)
{
    const struct tally *tally = tally_of(s, variable);
    return !tally->reads || (!tally->is_read_later && tally->depth == s->depth && !s->has_labels);
}

static bool note_later_read(struct expr *expr, void *context)
{
    if (expr->kind == EXPR_NAME)
        tally_of(context, expr->symbol)->is_read_later = true;
    return true;
}

/* Backward, so that a store goes before those that fed it. */
static void sweep(struct sweeper *s, struct stmt *stmt)
{
    if (!stmt)
        return;
    s->depth += repeats(stmt);
    sweep(s, stmt->otherwise);
    sweep(s, is_construct(stmt, CONSTRUCT_ATOMIC) ? NULL : stmt->body);
    s->depth -= repeats(stmt);
    struct symbol *variable = stored_variable(s, stmt);
    if (stmt->kind == STMT_BLOCK) {
        for (int i = stmt->children.count - 1; i >= 0; i--)
            sweep(s, stmt->children.items[i]);
        compact(stmt);
    } else if (variable && is_dead_store(s, variable)) {
        drop(s, stmt, stmt->expr->operands.count > 1 ? stmt->expr->operands.items[1] : NULL);
    } else if (stmt->kind == STMT_DECLARATION && is_dead_declaration(s, stmt)) {
        drop(s, stmt, stmt->initializer ? stmt->initializer->value : NULL);
    } else if (stmt->kind == STMT_IF && is_nothing(stmt->body) && is_nothing(stmt->otherwise)) {
        drop(s, stmt, stmt->expr);
    } else if (stmt->kind == STMT_IF && is_nothing(stmt->otherwise)) {
        stmt->otherwise = NULL;
    }
    visit_head(stmt, &(struct visitor){.expr = note_later_read, .context = s});
}

void remove_dead_stores(struct body *body)
{
    struct sweeper s = {.body = body};
    count_all(body->tree, &s);
    sweep(&s, body->tree);
}
