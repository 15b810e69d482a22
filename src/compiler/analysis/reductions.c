/* reductions.c: reduction recognition. A variable is reduced if each of its uses is a step with one associative
 * operator:
 *
 *     s += x;    s = s - x;    ok = ok && x;    m = fmax(m, x);    m = x > m ? x : m;    if (x > m) m = x;
 *
 * The result must not depend on the order of the steps, apart from the rounding of real sums. That rules out steps that
 * are computed in another type and cut back, operands that a short circuit protects, maxima that a NaN would restart,
 * and real products, parts of which soon overflow or vanish where the whole does not.
 * schedule/exact_reductions.c sees to the range of sums and the signs of zeros. */
#include "analysis/reductions.h"

#include "analysis/footprint.h"
#include "ir/library.h"
#include "ir/private.h"
#include "ir/tree.h"

#include <string.h>

enum { NO_STEP = -1 };

struct matcher {
    bool ignores_nans;
    struct stmt *loop;
    struct symbol *variable;
    struct private_item found;
    bool is_exact, wins_ties, has_failed;
};

static int operator_step(enum operator op)
{
    static const struct {
        enum operator op;
        enum reduction_op reduction;
    } steps[] = {{OP_ADD, REDUCE_SUM},         {OP_SUBTRACT, REDUCE_SUM},  {OP_MULTIPLY, REDUCE_PRODUCT},
                 {OP_BIT_AND, REDUCE_BIT_AND}, {OP_BIT_OR, REDUCE_BIT_OR}, {OP_BIT_XOR, REDUCE_BIT_XOR},
                 {OP_AND, REDUCE_AND},         {OP_OR, REDUCE_OR},         {OP_MAX, REDUCE_MAX},
                 {OP_MIN, REDUCE_MIN}};
    for (int i = 0; i < COUNT_OF(steps); i++)
        if (steps[i].op == op)
            return (int)steps[i].reduction;
    return NO_STEP;
}

/* Whether `value` is the variable joined to other terms by one operator, as in a + x - b. */
static bool is_chain(struct expr *value, const struct symbol *variable, int step)
{
    value = without_conversions(value);
    if (named_variable(value) == variable)
        return true;
    if (value->kind != EXPR_BINARY || operator_step(value->op) != step)
        return false;
    struct expr *left = value->operands.items[0], *right = value->operands.items[1];
    if ((step == REDUCE_AND || step == REDUCE_OR) && has_side_effects(value))
        return false;
    if (!expr_mentions(right, variable))
        return is_chain(left, variable, step);
    return value->op != OP_SUBTRACT && !expr_mentions(left, variable) && is_chain(right, variable, step);
}

/* The step that `test ? then : otherwise` makes, where one side is the variable. */
static int selection_step(struct expr *test, struct expr *then, struct expr *otherwise, struct symbol *variable)
{
    test = without_conversions(test);
    if (test->kind != EXPR_BINARY || test->op < OP_LESS || test->op > OP_GREATER_EQUAL || !then)
        return NO_STEP;
    struct expr *left = without_conversions(test->operands.items[0]),
                *right = without_conversions(test->operands.items[1]);
    struct expr *other = named_variable(left) == variable ? right : named_variable(right) == variable ? left : NULL;
    if (!other || expr_mentions(other, variable))
        return NO_STEP;
    then = without_conversions(then);
    otherwise = without_conversions(otherwise);
    bool keeps_left = expr_equal(then, left) && expr_equal(otherwise, right);
    if (!keeps_left && !(expr_equal(then, right) && expr_equal(otherwise, left)))
        return NO_STEP;
    return keeps_left == (test->op >= OP_GREATER) ? REDUCE_MAX : REDUCE_MIN;
}

static bool holds_values_of(const struct type *wide, const struct type *narrow)
{
    long room = type_size(wide) - type_size(narrow);
    if (type_is_floating(wide))
        return type_is_floating(narrow) ? room >= 0 : room > 0;
    return type_is_integer(narrow) && wide->kind != TYPE_BOOL &&
           (type_is_signed(wide) == type_is_signed(narrow) ? room >= 0 : type_is_signed(wide) && room > 0);
}

static int call_step(struct expr *call, const struct symbol *variable)
{
    struct library_function known;
    if (!called_function(call) || !library_lookup(called_function(call), &known) || call->operands.count != 3)
        return NO_STEP;
    int side = named_variable(call->operands.items[1]) == variable ? 1 : 2;
    if (named_variable(call->operands.items[side]) != variable ||
        expr_mentions(call->operands.items[3 - side], variable) || !holds_values_of(call->type, variable->type))
        return NO_STEP;
    return !strncmp(known.name, "fmax", 4) ? REDUCE_MAX : !strncmp(known.name, "fmin", 4) ? REDUCE_MIN : NO_STEP;
}

/* Arithmetic in another type, rounded back at each step, does not reassociate. */
static bool keeps_kind(const struct symbol *variable, const struct expr *value)
{
    const struct type *own = variable->type;
    return own->kind != TYPE_BOOL && (!type_is_integer(own) || type_is_integer(value->type)) &&
           (own->kind == TYPE_COMPLEX || value->type->kind != TYPE_COMPLEX);
}

static int expression_step(struct expr *expr, struct symbol *variable)
{
    if ((expr->kind != EXPR_STEP && expr->kind != EXPR_UPDATE && expr->kind != EXPR_ASSIGN) ||
        named_variable(expr->operands.items[0]) != variable)
        return NO_STEP;
    if (expr->kind == EXPR_STEP)
        return keeps_kind(variable, expr) ? REDUCE_SUM : NO_STEP;
    struct expr *value = without_conversions(expr->operands.items[1]);
    if (expr->kind == EXPR_UPDATE)
        return expr_mentions(value, variable) || !keeps_kind(variable, value) ? NO_STEP : operator_step(expr->op);
    if (value->kind == EXPR_CALL)
        return call_step(value, variable);
    if (value->kind == EXPR_CHOICE)
        return selection_step(value->operands.items[0], value->operands.items[1], value->operands.items[2], variable);
    int step = value->kind == EXPR_BINARY ? operator_step(value->op) : NO_STEP;
    bool is_logical = step == REDUCE_AND || step == REDUCE_OR;
    return step != NO_STEP && (is_logical || keeps_kind(variable, value)) && is_chain(value, variable, step) ? step
                                                                                                             : NO_STEP;
}

static int statement_step(struct stmt *stmt, struct symbol *variable)
{
    if (stmt->kind == STMT_EXPRESSION)
        return expression_step(stmt->expr, variable);
    struct stmt *then = stmt->kind == STMT_IF && !stmt->otherwise ? sole_statement(stmt->body) : NULL;
    if (!then || then->kind != STMT_EXPRESSION || then->expr->kind != EXPR_ASSIGN ||
        named_variable(then->expr->operands.items[0]) != variable)
        return NO_STEP;
    return selection_step(stmt->expr, then->expr->operands.items[1], use(variable), variable);
}

/* An extreme must be compared in a type that holds the variable, and cut back to the variable without wrapping. */
static bool find_lossy_comparison(struct expr *expr, void *context)
{
    struct matcher *matcher = context;
    const struct type *own = matcher->variable->type;
    if (expr->kind != EXPR_BINARY || expr->op < OP_MIN || expr->op > OP_GREATER_EQUAL)
        return true;
    for (int side = 0; side < 2; side++) {
        const struct type *common = expr->operands.items[side]->type,
                          *other = without_conversions(expr->operands.items[!side])->type;
        bool is_cut_in_order = type_is_floating(common) || holds_values_of(own, other);
        matcher->has_failed |= named_variable(expr->operands.items[side]) == matcher->variable &&
                               common->kind != own->kind && !(holds_values_of(common, own) && is_cut_in_order);
    }
    return true;
}

/* Whether the access is certain to stay inside a variable. */
static bool stays_inside(const struct access *access)
{
    struct footprint bytes = footprint_of(access, byte_offset(access->subscripts), NULL, 0);
    long low, high;
    return access->is_of_variable && !bytes.assumptions.count && poly_is_constant(bytes.low, &low) && low >= 0 &&
           poly_is_constant(bytes.high, &high) && high < type_size(access->base->type);
}

struct risk {
    struct matcher *matcher;
    bool found;
};

static bool find_risk(struct expr *expr, void *context)
{
    struct risk *risk = context;
    struct library_function known;
    bool is_safe = !may_trap_in_division(expr);
    if (expr->kind == EXPR_CALL)
        is_safe = called_function(expr) && library_lookup(called_function(expr), &known) && known.kind == LIBRARY_PURE;
    if (expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE)
        LIST_EACH(access, accesses_of(risk->matcher->loop))
            for (struct expr *part = access->expr; is_memory_place(part) || is_decay(part);
                 part = part->operands.items[0])
                is_safe &= part != expr || stays_inside(access);
    risk->found |= !is_safe;
    return !risk->found;
}

/* In `ok = ok && 100 / d[i]`, a thread whose copy is still true would evaluate what the program no longer does. */
static bool find_protected_operand(struct expr *expr, void *context)
{
    struct matcher *matcher = context;
    if (expr->kind != EXPR_BINARY || !is_conditional(expr) ||
        !expr_mentions(expr->operands.items[0], matcher->variable))
        return true;
    struct risk risk = {matcher, false};
    visit_expr(expr->operands.items[1], &(struct visitor){.expr = find_risk, .context = &risk});
    matcher->has_failed |= risk.found;
    return true;
}

/* Whether a NaN in the variable gives way to the next value, as it does to fmax and in `m > x ? m : x`. */
static bool replaces_nan(struct stmt *step, const struct symbol *variable)
{
    bool assigns = step->kind == STMT_EXPRESSION && step->expr->kind == EXPR_ASSIGN;
    struct expr *value = assigns ? without_conversions(step->expr->operands.items[1]) : NULL;
    return value && type_is_floating(variable->type) &&
           (value->kind == EXPR_CALL ||
            (value->kind == EXPR_CHOICE && named_variable(value->operands.items[2]) != variable));
}

/* In `m = m > x ? m : x`, a NaN in x makes m forget all that came before, so the order matters. */
static bool may_take_nan(struct stmt *step, const struct symbol *variable)
{
    struct expr *value = replaces_nan(step, variable) ? without_conversions(step->expr->operands.items[1]) : NULL;
    return value && value->kind == EXPR_CHOICE && !type_is_integer(without_conversions(value->operands.items[2])->type);
}

struct expr *offered_extreme(struct stmt *step, const struct symbol *variable, bool *wins_ties)
{
    struct expr *store = step->kind == STMT_IF ? sole_statement(step->body)->expr : step->expr;
    struct expr *value = store->kind == EXPR_ASSIGN ? without_conversions(store->operands.items[1]) : NULL;
    if (step->kind != STMT_IF && (!value || value->kind != EXPR_CHOICE))
        return NULL;
    struct expr *test = without_conversions(step->kind == STMT_IF ? step->expr : value->operands.items[0]);
    bool is_taken_if_true = step->kind == STMT_IF || named_variable(value->operands.items[2]) == variable;
    *wins_ties = is_taken_if_true == (test->op == OP_LESS_EQUAL || test->op == OP_GREATER_EQUAL);
    return step->kind == STMT_IF ? value : value->operands.items[is_taken_if_true ? 1 : 2];
}

/* Steps that disagree on ties leave no rule for the sign of a zero. */
static void check_ties(struct matcher *matcher, struct stmt *step)
{
    bool wins_ties = false;
    if (!type_is_floating(matcher->variable->type) || !offered_extreme(step, matcher->variable, &wins_ties))
        return;
    matcher->has_failed |= !matcher->ignores_nans && matcher->found.item && matcher->wins_ties != wins_ties;
    matcher->wins_ties = wins_ties;
}

static bool match_stmt(struct stmt *stmt, void *context)
{
    struct matcher *matcher = context;
    struct private_item *inner =
        stmt->kind == STMT_CONSTRUCT ? find_private(stmt->construct->privates, matcher->variable) : NULL;
    struct private_item step;
    if (inner && (inner->flags & PRIVATE_REDUCTION)) {
        step = *inner;
    } else {
        int op = type_is_arithmetic(matcher->variable->type) ? statement_step(stmt, matcher->variable) : NO_STEP;
        if (op == NO_STEP)
            return true;
        if (matcher->is_exact) {
            bool is_real_product = op == REDUCE_PRODUCT && !type_is_integer(matcher->variable->type);
            matcher->has_failed |= !matcher->ignores_nans && (is_real_product || may_take_nan(stmt, matcher->variable));
            check_ties(matcher, stmt);
            visit_stmt(stmt, &(struct visitor){.expr = find_lossy_comparison, .context = matcher});
            visit_stmt(stmt, &(struct visitor){.expr = find_protected_operand, .context = matcher});
        }
        step = (struct private_item){.item = use(matcher->variable),
                                     .op = (enum reduction_op)op,
                                     .replaces_nan = replaces_nan(stmt, matcher->variable)};
    }
    const struct private_item *found = &matcher->found;
    matcher->has_failed |= found->item && (found->op != step.op || found->declared != step.declared ||
                                           !expr_equal(found->item, step.item) ||
                                           (matcher->is_exact && found->replaces_nan != step.replaces_nan));
    matcher->found = step;
    return false;
}

static bool reject_use(struct expr *expr, void *context)
{
    struct matcher *matcher = context;
    matcher->has_failed |= expr->kind == EXPR_NAME && expr->symbol == matcher->variable;
    return true;
}

bool find_reduction(struct stmt *loop, struct symbol *variable, bool ignores_nans, struct private_item *out)
{
    struct matcher matcher = {
        .ignores_nans = ignores_nans, .loop = loop, .variable = variable, .is_exact = loop->construct->needs_proof};
    visit_stmt(loop->body, &(struct visitor){match_stmt, reject_use, &matcher});
    *out = matcher.found;
    out->item = clone_expr(out->item);
    out->flags = PRIVATE_REDUCTION | PRIVATE_INFERRED;
    return out->item && !matcher.has_failed;
}

struct step_search {
    struct symbol *variable;
    stmt_list steps;
    bool has_other_use;
};

static bool gather_step(struct stmt *stmt, void *context)
{
    struct step_search *search = context;
    if (statement_step(stmt, search->variable) == NO_STEP) {
        search->has_other_use |= stmt->expr && expr_mentions(stmt->expr, search->variable);
        return true;
    }
    LIST_PUSH(search->steps, stmt);
    return false;
}

stmt_list reduction_steps(struct stmt *body, struct symbol *variable)
{
    struct step_search search = {.variable = variable};
    visit_stmt(body, &(struct visitor){.stmt = gather_step, .context = &search});
    return search.has_other_use ? (stmt_list){0} : search.steps;
}

bool needs_truth_value(const struct private_item *item)
{
    return (item->flags & PRIVATE_INFERRED) && (item->flags & PRIVATE_REDUCTION) &&
           (item->op == REDUCE_AND || item->op == REDUCE_OR) && item->item->kind == EXPR_NAME &&
           item->item->type->kind != TYPE_BOOL;
}
