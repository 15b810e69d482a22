/* bounds.c: interval analysis. Each atom of a subscript that is neither an index nor steady gets an interval, and then
 * counts as the index of one more loop, so that footprint.c can eliminate it:
 *
 *     x[(i + 1) % n]              0 to n - 1
 *     x[i > 0 ? i - 1 : 0]        the hull of both sides, whatever the test
 *     int left = i - 1;
 *     if (left < 0) left = n - 1;
 *     x[left]                     the hull of all that is assigned to the variable
 */
#include "analysis/bounds.h"

#include "analysis/variance.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"

/* Each interval holds copies of those that it is made of. */
enum { MOST_STEPS = 24 };

struct assignments {
    expr_list values;
    bool is_unknown, is_initialised;
};

struct bounds {
    const struct definitions *definitions;
    usage uses;
    symbol_map assignments;
    int steps_left;
};

static struct assignments *note_value(struct bounds *bounds, const struct symbol *variable, struct expr *value)
{
    struct assignments *known = symbol_map_find(&bounds->assignments, variable);
    if (!known)
        symbol_map_set(&bounds->assignments, variable, known = NEW(struct assignments, .is_unknown = false));
    LIST_PUSH(known->values, value);
    known->is_unknown |= !value;
    return known;
}

static bool note_store(struct expr *expr, void *bounds)
{
    LIST_EACH(operand, expr->operands)
        if ((expr->kind == EXPR_VERBATIM || (is_store(expr) && operand == expr->operands.items)) &&
            (*operand)->kind == EXPR_NAME)
            note_value(bounds, (*operand)->symbol, expr->kind == EXPR_ASSIGN ? operand[1] : NULL);
    return expr->kind != EXPR_SECTION;
}

static bool note_declaration(struct stmt *stmt, void *bounds)
{
    if (stmt->kind == STMT_DECLARATION && stmt->initializer)
        note_value(bounds, stmt->symbol, stmt->initializer->value)->is_initialised = true;
    if (stmt->kind == STMT_CONSTRUCT && stmt->construct->symbol)
        note_value(bounds, stmt->construct->symbol, NULL);
    return true;
}

struct bounds *bounds_in(struct stmt *root, const struct definitions *definitions)
{
    struct bounds *bounds = NEW(struct bounds, .definitions = definitions, .uses = usage_of(root));
    visit_stmt(root, &(struct visitor){note_declaration, note_store, bounds});
    return bounds;
}

/* Two longs; both null if unknown. */
struct interval {
    struct expr *low, *high;
};

static struct footprint footprint_with_atoms(struct bounds *bounds, const struct access *access,
                                             struct subscript subscript);

static struct interval interval_of(struct bounds *bounds, const struct access *access, struct expr *value)
{
    struct subscript form = {0};
    form.value = affine_form(bounds->definitions, value, &form.assumed);
    struct footprint range = footprint_with_atoms(bounds, access, form);
    if (!range.low || range.assumptions.count)
        return (struct interval){0};
    return (struct interval){poly_expr(range.low, value->first), poly_expr(range.high, value->first)};
}

static struct interval hull_of(struct bounds *bounds, const struct access *access, struct expr *const *values,
                               int count)
{
    struct interval all = {0};
    for (int i = 0; i < count; i++) {
        struct interval next = values[i] ? interval_of(bounds, access, values[i]) : (struct interval){0};
        if (!next.low)
            return next;
        all = i ? (struct interval){fold(OP_MIN, all.low, next.low), fold(OP_MAX, all.high, next.high)} : next;
    }
    return all;
}

static struct interval of_variable(struct bounds *bounds, const struct access *access, const struct symbol *variable)
{
    const struct assignments *known = symbol_map_find(&bounds->assignments, variable);
    struct use used = usage_find(bounds->uses, variable);
    if (!known || known->is_unknown || !used.is_declared || used.escapes || used.is_reduced)
        return (struct interval){0};
    return hull_of(bounds, access, known->values.items, known->values.count);
}

static struct interval of_operation(struct bounds *bounds, const struct access *access, struct expr *atom)
{
    struct expr *right = atom->operands.items[1], *zero = build_long(0, atom->first);
    struct interval a = interval_of(bounds, access, atom->operands.items[0]), b = interval_of(bounds, access, right);
    long constant;
    bool is_positive = constant_integer(right, &constant) && constant > 0;
    /* An unsigned value that has wrapped shows as a negative number, and orders differently. */
    bool keeps_order = type_is_signed(atom->type);
    if ((atom->op == OP_MIN || atom->op == OP_MAX) && a.low && b.low)
        return (struct interval){fold(keeps_order ? atom->op : OP_MIN, a.low, b.low),
                                 fold(keeps_order ? atom->op : OP_MAX, a.high, b.high)};
    if (atom->op == OP_REMAINDER && b.low) {
        struct expr *most = fold(OP_SUBTRACT, fold(OP_MAX, b.high, fold(OP_SUBTRACT, clone_expr(zero), b.low)),
                                 build_long(1, atom->first));
        struct expr *least = fold(OP_SUBTRACT, clone_expr(zero), clone_expr(most));
        if (a.low)
            least = fold(OP_MAX, least, fold(OP_MIN, a.low, clone_expr(zero)));
        return (struct interval){type_is_signed(atom->type) ? least : zero, most};
    }
    if (atom->op == OP_BIT_AND && is_positive)
        return (struct interval){zero, build_long(constant, atom->first)};
    if ((atom->op == OP_DIVIDE || atom->op == OP_SHIFT_RIGHT) && is_positive && a.low)
        return (struct interval){fold(atom->op, a.low, clone_expr(right)), fold(atom->op, a.high, clone_expr(right))};
    return (struct interval){0};
}

static struct interval of_atom(struct bounds *bounds, const struct access *access, struct expr *atom)
{
    if (bounds->steps_left-- <= 0)
        return (struct interval){0};
    if (atom->kind == EXPR_NAME)
        return of_variable(bounds, access, atom->symbol);
    if (atom->kind == EXPR_CHOICE)
        return hull_of(bounds, access, atom->operands.items + 1, 2);
    bool is_truth = (atom->kind == EXPR_BINARY && atom->op >= OP_LESS && atom->op <= OP_OR) ||
                    (atom->kind == EXPR_UNARY && atom->op == OP_NOT) || atom->type->kind == TYPE_BOOL;
    if (is_truth)
        return (struct interval){build_long(0, atom->first), build_long(1, atom->first)};
    return atom->kind == EXPR_BINARY ? of_operation(bounds, access, atom) : (struct interval){0};
}

/* An index that its loop does not declare may have had other values where a variable was assigned. */
static bool is_own_index(const struct bounds *bounds, const struct access *access, const struct expr *atom)
{
    if (atom->kind != EXPR_NAME || !span_around(access, atom->symbol))
        return false;
    const struct assignments *known = symbol_map_find(&bounds->assignments, atom->symbol);
    return !known || (known->is_initialised && known->values.count == 2); /* its start and its step */
}

struct stand_in {
    struct expr *atom;
    poly index;
};
typedef LIST(struct stand_in) stand_in_list;

/* Adds a span to `access` for each atom of `p` that needs one. */
static poly with_stand_ins(struct bounds *bounds, struct access *access, stand_in_list *known, poly p)
{
    poly sum = p ? poly_constant(0) : NULL;
    for (int i = 0; sum && i < p->terms.count; i++) {
        poly product = poly_constant(p->terms.items[i].factor);
        LIST_EACH(atom, p->terms.items[i].atoms) {
            poly index =
                is_own_index(bounds, access, *atom) || is_steady(*atom, bounds->uses) ? poly_atom(*atom) : NULL;
            LIST_EACH(other, *known)
                index = expr_equal(other->atom, *atom) ? other->index : index;
            struct interval range = index ? (struct interval){0} : of_atom(bounds, access, *atom);
            if (range.low) {
                struct symbol *variable = new_variable("bounded", LONG_TYPE, (*atom)->first);
                access->spans = NEW(struct span, variable, poly_of_value(range.low), poly_of_value(range.high),
                                    .step = 1, .outer = access->spans);
                LIST_PUSH(*known, (struct stand_in){*atom, index = poly_atom(use(variable))});
            }
            product = poly_multiply(product, index);
        }
        sum = poly_add(sum, product);
    }
    return sum;
}

/* The access's conditions are left out: they need not have held where a variable was assigned. */
static struct footprint footprint_with_atoms(struct bounds *bounds, const struct access *access,
                                             struct subscript subscript)
{
    struct access wider = {.expr = access->expr, .spans = access->spans};
    stand_in_list known = {0};
    struct subscript bounded = {.value = with_stand_ins(bounds, &wider, &known, subscript.value)};
    LIST_EACH(each, subscript.assumed)
        LIST_PUSH(bounded.assumed, (struct no_wrap){with_stand_ins(bounds, &wider, &known, each->value), each->type});
    return footprint_of(&wider, bounded, NULL, FOOTPRINT_ANY_SIGNS | FOOTPRINT_MODULAR);
}

struct footprint bounded_footprint(struct bounds *bounds, const struct access *access, struct subscript subscript)
{
    bounds->steps_left = MOST_STEPS;
    struct footprint footprint = footprint_with_atoms(bounds, access, subscript);
    footprint.is_tight = false;
    return footprint;
}
