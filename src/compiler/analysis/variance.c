/* variance.c: uniformity (divergence) analysis. Many instances run one body in step. A value is uniform if all the
 * instances that compute it together get the same result, and varies otherwise. Variance spreads from its sources:
 *
 *     int a = i + 1;              by data: a varies with i
 *     int b = 0;
 *     if (a > 5) {
 *         b = 1;                  by control: only some of those that declared b assign it
 *         int c = n * 2;          uniform: all that declare c give it this value
 *     }
 *
 * A branch is divergent if its test varies. So is a loop that some instances leave before others, and the code between
 * a divergent jump and its target. The walk stamps each declaration, and the start of each divergent part, with a
 * clock. An assignment makes its variable vary if the part began after the declaration. The analysis is
 * flow-insensitive: a variable varies everywhere or nowhere, an array or a struct as a whole. It repeats until nothing
 * changes. */
#include "analysis/variance.h"

#include "analysis/effects.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"

struct variance {
    bool (*is_source)(struct expr *expr, void *context);
    void *context;
    symbol_map varying;
};

bool variable_varies(const struct variance *variance, const struct symbol *variable)
{
    return symbol_map_find(&variance->varying, variable) != NULL;
}

struct search {
    const struct variance *variance;
    bool found;
};

static bool find_varying(struct expr *expr, void *context)
{
    struct search *search = context;
    const struct variance *variance = search->variance;
    search->found = search->found || (expr->kind == EXPR_NAME && variable_varies(variance, expr->symbol)) ||
                    variance->is_source(expr, variance->context);
    return !search->found;
}

bool varies_with(const struct variance *variance, struct expr *expr)
{
    struct search search = {variance, false};
    visit_expr(expr, &(struct visitor){.expr = find_varying, .context = &search});
    return search.found;
}

/* A loop or a branch. */
struct target {
    struct stmt *stmt;
    bool is_left;    /* some instances leave it early */
    bool is_skipped; /* some skip the rest of a turn */
    int start;
    symbol_map *labels; /* inside it; found on need */
    struct target *outer;
};

struct walk {
    struct variance *variance;
    symbol_map declared; /* the time of each variable's declaration */
    symbol_map awaited;  /* labels that a divergent jump leads to, with whether they are still ahead */
    int time;
    int divergence; /* when the innermost divergent part began, or 0 */
    int last_jump, open_jumps;
    LIST(struct target *) met; /* in the order of the walk */
    int met_count;
    struct target *targets; /* the loops and switches around the present statement */
    bool jumps_back, has_changed;
};

static void mark(struct walk *walk, bool *fact)
{
    walk->has_changed |= !*fact;
    *fact = true;
}

static void let_vary(struct walk *walk, const struct symbol *variable)
{
    walk->has_changed |= !variable_varies(walk->variance, variable);
    symbol_map_set(&walk->variance->varying, variable, walk->variance);
}

static struct target *meet(struct walk *walk, struct stmt *stmt)
{
    if (walk->met_count == walk->met.count)
        LIST_PUSH(walk->met, NEW(struct target, .stmt = stmt, .outer = walk->targets));
    return walk->met.items[walk->met_count++];
}

static int latest_divergence(const struct walk *walk)
{
    if (walk->jumps_back)
        return walk->time + 1;
    return walk->open_jumps && walk->last_jump > walk->divergence ? walk->last_jump : walk->divergence;
}

static void assign(struct walk *walk, const struct symbol *variable, bool value_varies)
{
    const int *declared = symbol_map_find(&walk->declared, variable);
    if (value_varies || latest_divergence(walk) > (declared ? *declared : 0))
        let_vary(walk, variable);
}

static void declare(struct walk *walk, const struct symbol *variable, bool value_varies)
{
    int *declared = symbol_map_find(&walk->declared, variable);
    if (!declared)
        symbol_map_set(&walk->declared, variable, declared = NEW(int, 0));
    *declared = ++walk->time;
    if (value_varies)
        let_vary(walk, variable);
}

static void diverge_if(struct walk *walk, bool diverges)
{
    if (diverges)
        walk->divergence = ++walk->time;
}

/* The variable that a store changes. An array from outside is memory that the instances share, and is left out. */
static const struct symbol *changed_variable(const struct walk *walk, struct expr *place)
{
    bool is_element = false;
    while (place->kind != EXPR_NAME && place->operands.count) {
        struct expr *inner = place->operands.items[0];
        if (inner->type->kind == TYPE_POINTER && !is_decay(inner))
            return NULL;
        is_element |= is_decay(inner);
        place = inner;
    }
    const struct symbol *variable = place->kind == EXPR_NAME ? place->symbol : NULL;
    return !is_element || symbol_map_find(&walk->declared, variable) ? variable : NULL;
}

static bool walk_stmt(struct stmt *stmt, void *context);
static bool varies_by_itself(struct expr *expr, void *context);

static bool walk_expr(struct expr *expr, void *context)
{
    struct walk *walk = context;
    const struct visitor visitor = {walk_stmt, walk_expr, walk};
    LIST_EACH(operand, expr->operands) {
        bool is_target = expr->kind == EXPR_VERBATIM || (is_store(expr) && operand == expr->operands.items);
        const struct symbol *variable = is_target ? changed_variable(walk, *operand) : NULL;
        if (variable)
            assign(walk, variable, varies_with(walk->variance, expr));
    }
    if (!is_conditional(expr))
        return true;
    int outer = walk->divergence;
    visit_expr(expr->operands.items[0], &visitor);
    for (int i = 1; i < expr->operands.count; i++)
        if (expr->operands.items[i] && has_side_effects(expr->operands.items[i])) {
            diverge_if(walk, varies_with(walk->variance, expr->operands.items[0]));
            visit_expr(expr->operands.items[i], &visitor);
        }
    walk->divergence = outer;
    return false;
}

static bool initializer_varies(const struct variance *variance, struct initializer *initializer)
{
    struct search search = {variance, false};
    visit_initializer(initializer, &(struct visitor){.expr = find_varying, .context = &search});
    return search.found;
}

static void walk_loop(struct walk *walk, struct stmt *loop)
{
    const struct visitor visitor = {walk_stmt, walk_expr, walk};
    const struct variance *variance = walk->variance;
    struct target *target = meet(walk, loop);
    bool diverges = target->is_left || varies_with(variance, loop->expr);
    dimension_list nest = loop->kind == STMT_CONSTRUCT ? loop->construct->nest : (dimension_list){0};
    LIST_EACH(dimension, nest)
        diverges |= variable_varies(variance, dimension->index) || varies_with(variance, dimension->bound);
    LIST_EACH(start, loop->children)
        if ((*start)->kind != STMT_DECLARATION)
            visit_stmt(*start, &visitor);
    diverge_if(walk, diverges);
    /* Those that have left the loop no longer see what it declares. */
    LIST_EACH(start, loop->children)
        if ((*start)->kind == STMT_DECLARATION)
            visit_stmt(*start, &visitor);
    LIST_EACH(dimension, nest)
        declare(walk, dimension->index,
                varies_with(variance, dimension->first) || varies_with(variance, dimension->step));
    visit_expr(loop->expr, &visitor);
    visit_expr(loop->step, &visitor);
    diverge_if(walk, target->is_skipped);
    target->start = walk->time;
    walk->targets = target;
    visit_stmt(loop->body, &visitor);
    walk->targets = target->outer;
}

static void walk_branch(struct walk *walk, struct stmt *stmt)
{
    const struct visitor visitor = {walk_stmt, walk_expr, walk};
    visit_expr(stmt->expr, &visitor);
    struct target *target = meet(walk, stmt);
    diverge_if(walk, target->is_left || varies_with(walk->variance, stmt->expr));
    target->start = walk->time;
    if (stmt->kind == STMT_SWITCH)
        walk->targets = target;
    visit_stmt(stmt->body, &visitor);
    visit_stmt(stmt->otherwise, &visitor);
    walk->targets = target->outer;
}

static bool note_label(struct stmt *stmt, void *labels)
{
    if (stmt->kind == STMT_LABEL)
        symbol_map_set(labels, stmt->symbol, stmt);
    return true;
}

static bool holds_label(struct target *target, const struct symbol *label)
{
    if (!target->labels) {
        target->labels = NEW(symbol_map, 0);
        visit_stmt(target->stmt, &(struct visitor){.stmt = note_label, .context = target->labels});
    }
    return symbol_map_find(target->labels, label);
}

static void walk_goto(struct walk *walk, const struct symbol *label)
{
    bool *is_ahead = symbol_map_find(&walk->awaited, label);
    if (is_ahead && !*is_ahead) {
        mark(walk, &walk->jumps_back);
    } else if (!is_ahead) {
        symbol_map_set(&walk->awaited, label, NEW(bool, true));
        walk->open_jumps++;
    }
    walk->last_jump = ++walk->time;
    for (struct target *target = walk->targets; target && !holds_label(target, label); target = target->outer)
        mark(walk, &target->is_left);
}

static void walk_label(struct walk *walk, const struct symbol *label)
{
    const bool *is_ahead = symbol_map_find(&walk->awaited, label);
    walk->open_jumps -= is_ahead && *is_ahead;
    symbol_map_set(&walk->awaited, label, NEW(bool, false));
}

/* A `break` or a `continue`. Without a target, as in a `return`, the instance is gone and its values do not count. */
static void walk_exit(struct walk *walk, enum stmt_kind kind)
{
    struct target *target = walk->targets;
    while (target && kind == STMT_CONTINUE && target->stmt->kind == STMT_SWITCH)
        target = target->outer;
    if (target && latest_divergence(walk) > target->start)
        mark(walk, kind == STMT_BREAK ? &target->is_left : &target->is_skipped);
}

static bool walk_stmt(struct stmt *stmt, void *context)
{
    struct walk *walk = context;
    int outer = walk->divergence;
    if (stmt->kind == STMT_LABEL)
        walk_label(walk, stmt->symbol);
    if (is_plain_loop(stmt) || is_construct(stmt, CONSTRUCT_LOOP)) {
        walk_loop(walk, stmt);
    } else if (stmt->kind == STMT_IF || stmt->kind == STMT_SWITCH) {
        walk_branch(walk, stmt);
    } else {
        if (stmt->kind == STMT_DECLARATION && !stmt->symbol->has_static_storage)
            declare(walk, stmt->symbol, initializer_varies(walk->variance, stmt->initializer));
        if (is_construct(stmt, CONSTRUCT_ATOMIC))
            declare(walk, stmt->construct->symbol, walk->variance->is_source == varies_by_itself);
        visit_parts(stmt, &(struct visitor){walk_stmt, walk_expr, walk});
    }
    walk->divergence = outer;
    if (stmt->kind == STMT_GOTO && latest_divergence(walk))
        walk_goto(walk, stmt->symbol);
    else if (stmt->kind == STMT_BREAK || stmt->kind == STMT_CONTINUE)
        walk_exit(walk, stmt->kind);
    return false;
}

static struct variance *propagated(struct variance *variance, struct stmt *body)
{
    struct walk walk = {.variance = variance};
    do {
        walk.has_changed = false;
        walk.awaited = (symbol_map){0};
        walk.open_jumps = walk.met_count = 0;
        visit_stmt(body, &(struct visitor){walk_stmt, walk_expr, &walk});
    } while (walk.has_changed);
    return variance;
}

static bool varies_by_itself(struct expr *expr, void *context)
{
    (void)context;
    return (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) || expr->kind == EXPR_COMPOUND ||
           expr->kind == EXPR_VERBATIM || expr->kind == EXPR_BLOCK ||
           (expr->kind == EXPR_CALL && effects_of_call(expr).kinds);
}

struct variance *variance_of(struct stmt *body, symbol_list sources)
{
    struct variance *variance = NEW(struct variance, .is_source = varies_by_itself);
    LIST_EACH(source, sources)
        symbol_map_set(&variance->varying, *source, variance);
    LIST_EACH(used, usage_of(body))
        if (used->is_declared && used->escapes && !used->symbol->has_static_storage)
            symbol_map_set(&variance->varying, used->symbol, variance);
    return propagated(variance, body);
}

struct variance *taint_of(struct stmt *body, bool (*is_source)(struct expr *expr, void *context), void *context)
{
    return propagated(NEW(struct variance, .is_source = is_source, .context = context), body);
}
