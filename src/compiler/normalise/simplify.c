/* simplify.c: constant folding and algebraic simplification, from the leaves up.
 *
 *     (a + i * n)[j << 1]          becomes   a[i * n + j * 2]
 *     (k / n - 1) * n + k % n                k - n
 *     i < n ? i : n                          min(i, n)
 *     (float)sqrt((double)f)                 sqrtf(f)
 *
 * Floating-point arithmetic is never reordered, and is narrowed only where the result is the same. */
#include "normalise/simplify.h"

#include "ir/library.h"
#include "ir/tree.h"

#include <string.h>

enum { MOST_COLLECTED_NODES = 64 };

static void simplify_node(struct expr *expr, const struct knowledge *known);

static struct expr *operand(const struct expr *expr, int number)
{
    return expr->operands.items[number];
}

static bool is_operation(const struct expr *expr, enum operator op)
{
    return expr->kind == EXPR_BINARY && expr->op == op;
}

static bool is_number(const struct expr *expr, long value)
{
    return expr->kind == EXPR_INTEGER && expr->integer == value;
}

/* Wide enough not to be promoted, and narrow enough for a long. */
static bool is_word(const struct type *type)
{
    return type_is_integer(type) && (type_size(type) == sizeof(int) || type_size(type) == sizeof(long));
}

/* A new node over simple operands, itself made simple. */
static struct expr *settled(struct expr *expr)
{
    LIST_EACH(part, expr->operands)
        if (*part && (*part)->kind == EXPR_CAST)
            simplify_node(*part, NULL);
    simplify_node(expr, NULL);
    return expr;
}

static void become(struct expr *expr, struct expr *value)
{
    struct expr *typed = as_operand(value, expr->type);
    overwrite(expr, typed == value ? value : settled(typed));
}

/* ---- Sums of integers ---- */

struct collector {
    const struct knowledge *known;
    const struct type *type;
    int nodes;
    bool opens_divisions, has_division;
};

static poly collect(struct collector *c, const struct expr *expr);

static poly collect_division(struct collector *c, const struct expr *division)
{
    if (division->op == OP_DIVIDE)
        return poly_atom((struct expr *)division);
    struct expr *quotient = arena_copy(division, sizeof *division);
    quotient->op = OP_DIVIDE;
    return poly_subtract(collect(c, operand(division, 0)),
                         poly_multiply(poly_atom(quotient), collect(c, operand(division, 1))));
}

/* Signed arithmetic does not overflow, so it has the same value in a wider type. */
static poly collect(struct collector *c, const struct expr *expr)
{
    if (++c->nodes > MOST_COLLECTED_NODES)
        return NULL;
    if (expr->kind == EXPR_INTEGER)
        return poly_constant(expr->integer);
    bool is_open = is_word(expr->type) && (type_is_signed(expr->type) || expr->type->kind == c->type->kind);
    if (is_open && expr->kind == EXPR_CAST && conversion_is_exact(operand(expr, 0)->type, expr->type))
        return collect(c, operand(expr, 0));
    if (is_open && expr->kind == EXPR_UNARY && expr->op == OP_NEGATE)
        return poly_subtract(poly_constant(0), collect(c, operand(expr, 0)));
    if (is_open && expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY && type_is_integer(operand(expr, 0)->type)) {
        poly a = collect(c, operand(expr, 0)), b = collect(c, operand(expr, 1));
        return expr->op == OP_ADD        ? poly_add(a, b)
               : expr->op == OP_SUBTRACT ? poly_subtract(a, b)
                                         : poly_multiply(a, b);
    }
    const struct expr *division = is_operation(expr, OP_DIVIDE) || is_operation(expr, OP_REMAINDER) ? expr
                                  : expr->kind == EXPR_NAME && c->known ? c->known->division_in(expr, c->known->context)
                                                                        : NULL;
    c->has_division |= division != NULL;
    if (is_open && division && c->opens_divisions)
        return collect_division(c, division);
    return is_quiet((struct expr *)expr) ? poly_atom((struct expr *)expr) : NULL;
}

static struct expr *product_of(const struct term *term, long factor, const struct type *type, const struct token *at)
{
    struct expr *product = NULL;
    LIST_EACH(atom, term->atoms) {
        struct expr *next = build_conversion(clone_expr(*atom), type);
        product = product ? build_binary(OP_MULTIPLY, product, next) : next;
    }
    if (!product)
        return build_integer(factor, type, at);
    return factor == 1 ? product : build_binary(OP_MULTIPLY, product, build_integer(factor, type, at));
}

struct expr *sum_of(poly p, const struct type *type, const struct token *at)
{
    struct expr *sum = NULL;
    for (int round = 0; round < 3; round++)
        LIST_EACH(term, p->terms) {
            if (round != (!term->atoms.count ? 2 : term->factor < 0))
                continue;
            bool subtracts = sum && term->factor < 0 && term->factor > -(1L << 31);
            struct expr *product = product_of(term, subtracts ? -term->factor : term->factor, type, at);
            sum = sum ? build_binary(subtracts ? OP_SUBTRACT : OP_ADD, sum, product) : product;
        }
    return sum ? sum : build_integer(0, type, at);
}

/* In a signed type, no part of the new sum may be much larger than the whole. A division must have cancelled. */
static bool is_safe_sum(const struct collector *c, poly p)
{
    int terms = 0, plain_terms = 0;
    LIST_EACH(term, p->terms) {
        terms += term->atoms.count > 0;
        plain_terms += term->atoms.count == 1 && (term->factor == 1 || term->factor == -1);
        LIST_EACH(atom, term->atoms)
            if (c->opens_divisions && is_operation(*atom, OP_DIVIDE))
                return false;
    }
    return !type_is_signed(c->type) || terms <= 1 || (terms == 2 && plain_terms == 2);
}

static bool count_operation(struct expr *expr, void *count)
{
    *(int *)count += expr->kind != EXPR_CAST;
    return true;
}

static int operations_in(struct expr *expr)
{
    int count = 0;
    visit_expr(expr, &(struct visitor){.expr = count_operation, .context = &count});
    return count;
}

static bool replace_by_sum(struct expr *expr, struct collector *c)
{
    poly p = collect(c, expr);
    struct expr *sum = p && is_safe_sum(c, p) ? sum_of(p, type_unqualified(expr->type), expr->first) : NULL;
    if (!sum || operations_in(sum) >= operations_in(expr))
        return false;
    become(expr, sum);
    return true;
}

static void simplify_sum(struct expr *expr, const struct knowledge *known)
{
    struct expr *left = operand(expr, 0), *right = operand(expr, 1);
    long neutral = expr->op == OP_MULTIPLY;
    struct collector c = {.known = known, .type = expr->type};
    if (is_number(right, neutral))
        become(expr, left);
    else if (is_number(left, neutral) && expr->op != OP_SUBTRACT)
        become(expr, right);
    else if (!replace_by_sum(expr, &c) && c.has_division)
        replace_by_sum(expr, &(struct collector){.known = known, .type = expr->type, .opens_divisions = true});
}

/* ---- Addresses ---- */

/* A shift that adds to a subscript does not overflow. */
static void shifts_to_products(struct expr *expr)
{
    if (!is_word(expr->type))
        return;
    bool is_shift = is_operation(expr, OP_SHIFT_LEFT);
    if (is_shift && !is_number(operand(expr, 0), 1)) {
        struct expr *one = build_integer(1, expr->type, expr->first);
        become(expr, build_binary(OP_MULTIPLY, operand(expr, 0),
                                  settled(build_binary(OP_SHIFT_LEFT, one, operand(expr, 1)))));
    }
    if ((expr->kind == EXPR_BINARY && expr->op <= OP_MULTIPLY) ||
        (expr->kind == EXPR_CAST && conversion_is_exact(operand(expr, 0)->type, expr->type)))
        LIST_EACH(part, expr->operands)
            shifts_to_products(*part);
}

static bool is_displaced(const struct expr *pointer)
{
    return pointer->kind == EXPR_BINARY && pointer->op <= OP_SUBTRACT && pointer->type->kind == TYPE_POINTER &&
           is_word(operand(pointer, 1)->type);
}

/* Two offsets may each fit an int and their sum not. */
static struct expr *combined(enum operator op, struct expr *left, struct expr *right, const struct knowledge *known)
{
    if (is_number(right, 0))
        return left;
    if (is_number(left, 0) && op == OP_ADD)
        return right;
    struct expr *sum = build_binary(op, as_operand(left, LONG_TYPE), as_operand(right, LONG_TYPE));
    LIST_EACH(part, sum->operands)
        simplify_node(*part, NULL);
    simplify_node(sum, known);
    return sum;
}

static struct expr *displacement(const struct expr *pointer)
{
    return combined(pointer->op, build_long(0, pointer->first), operand(pointer, 1), NULL);
}

/* `const double *p = array` would hide the array behind a conversion. */
static struct expr *without_added_const(struct expr *pointer)
{
    while (pointer->kind == EXPR_CAST && pointer->type->kind == TYPE_POINTER &&
           operand(pointer, 0)->type->kind == TYPE_POINTER) {
        const struct type *to = pointer->type->base, *from = operand(pointer, 0)->type->base;
        unsigned had = innermost_element(from)->qualifiers, has = innermost_element(to)->qualifiers;
        if ((has != had && has != (had | QUALIFIER_CONST)) || type_is_variably_modified(to) ||
            type_is_variably_modified(from) || to->alignment != from->alignment ||
            !type_compatible(type_unqualified(to), type_unqualified(from)))
            break;
        pointer = operand(pointer, 0);
    }
    return pointer;
}

/* &a[i] as a + i. A pointer into an inner array may be meant to run on into the next, and stays as it is. */
static struct expr *opened(struct expr *pointer)
{
    pointer = without_added_const(pointer);
    struct expr *place = pointer->kind == EXPR_ADDRESS ? operand(pointer, 0) : NULL;
    if (place && place->kind == EXPR_DEREFERENCE && !type_is_variably_modified(place->type))
        return opened(operand(place, 0));
    if (!place || place->kind != EXPR_INDEX || operand(place, 0)->type->kind != TYPE_POINTER ||
        !is_word(operand(place, 1)->type) ||
        (is_decay(operand(place, 0)) && operand(operand(place, 0), 0)->kind != EXPR_NAME))
        return pointer;
    return build_binary(OP_ADD, operand(place, 0), operand(place, 1));
}

static void simplify_element(struct expr *expr, const struct knowledge *known)
{
    struct expr *pointer = expr->operands.items[0] = opened(operand(expr, 0));
    struct expr *index = expr->kind == EXPR_INDEX ? operand(expr, 1) : build_integer(0, INT_TYPE, expr->first);
    if (pointer->type->kind != TYPE_POINTER || !is_word(index->type) || expr->type->kind == TYPE_VOID)
        return;
    shifts_to_products(index);
    const struct symbol *variable = pointer->kind == EXPR_ADDRESS ? named_variable(operand(pointer, 0)) : NULL;
    if (pointer->kind == EXPR_ADDRESS && is_number(index, 0) && !(variable && variable->has_static_storage))
        overwrite(expr, operand(pointer, 0));
    else if (is_displaced(pointer))
        overwrite(expr, build_index(operand(pointer, 0), combined(OP_ADD, displacement(pointer), index, known)));
    else if (expr->kind == EXPR_DEREFERENCE && is_decay(pointer))
        overwrite(expr, build_index(pointer, index));
}

static void simplify_pointer_sum(struct expr *expr, const struct knowledge *known)
{
    struct expr *pointer = opened(operand(expr, 0)), *offset = operand(expr, 1);
    if (!is_word(offset->type))
        return;
    shifts_to_products(offset);
    if (is_number(offset, 0))
        become(expr, pointer);
    else if (is_displaced(pointer))
        become(expr,
               build_binary(OP_ADD, operand(pointer, 0), combined(expr->op, displacement(pointer), offset, known)));
    else if (pointer != operand(expr, 0))
        become(expr, build_binary(expr->op, pointer, offset));
}

static void simplify_pointer_difference(struct expr *expr)
{
    struct expr *bases[2], *offsets[2];
    for (int i = 0; i < 2; i++) {
        struct expr *pointer = opened(operand(expr, i));
        bases[i] = is_displaced(pointer) ? operand(pointer, 0) : pointer;
        offsets[i] = is_displaced(pointer) ? displacement(pointer) : build_long(0, expr->first);
    }
    if (expr_equal(bases[0], bases[1]) && is_quiet(bases[0]))
        become(expr, combined(OP_SUBTRACT, offsets[0], offsets[1], NULL));
}

/* ---- Floats that pass through double ---- */

/* The float that has this double's value, or null. */
static struct expr *as_float(struct expr *value)
{
    if (value->type->kind != TYPE_DOUBLE)
        return NULL;
    if (value->kind == EXPR_CAST && operand(value, 0)->type->kind == TYPE_FLOAT)
        return operand(value, 0);
    struct expr *constant = without_conversions(value);
    long double number = constant->kind == EXPR_INTEGER && constant->integer >= 0 ? (long double)constant->integer
                         : constant->kind == EXPR_REAL && constant->type->kind == TYPE_DOUBLE ? constant->real
                                                                                              : 0.1L;
    return (float)number == number ? build_real(number, type_basic(TYPE_FLOAT), value->first) : NULL;
}

/* The float version of a call of one of the listed functions, if its arguments are floats; else null. */
static struct expr *float_call(const struct expr *call, const char *functions)
{
    const struct symbol *callee = called_function(call);
    struct library_function known;
    if (!callee || call->type->kind != TYPE_DOUBLE || callee->spaces || !library_lookup(callee, &known) ||
        !strstr(functions, arena_format(" %s ", known.name)))
        return NULL;
    const struct type *single = type_basic(TYPE_FLOAT);
    struct type *type = NEW(struct type, .kind = TYPE_FUNCTION, .base = single, .has_prototype = true);
    expr_list arguments = {0};
    for (int i = 1; i < call->operands.count; i++) {
        if (!as_float(operand(call, i)))
            return NULL;
        LIST_PUSH(arguments, as_float(operand(call, i)));
        LIST_PUSH(type->parameters, single);
    }
    struct symbol *narrow =
        symbol_create(SYMBOL_FUNCTION, arena_format("__builtin_%sf", known.name), type, call->first);
    narrow->is_implicit = true;
    return build_call(use(narrow), arguments);
}

/* A double has more than twice a float's digits, so rounding a root, a sum, a product or a quotient twice is harmless.
 * Sums and products stay, since a float multiply-add could then fuse them. */
static void narrow_to_float(struct expr *cast)
{
    struct expr *value = operand(cast, 0), *narrow = as_float(value);
    if (!narrow)
        narrow = float_call(value, " sqrt ");
    if (!narrow && is_operation(value, OP_DIVIDE) && as_float(operand(value, 0)) && as_float(operand(value, 1)))
        narrow = build_binary(OP_DIVIDE, as_float(operand(value, 0)), as_float(operand(value, 1)));
    if (narrow)
        overwrite(cast, narrow);
}

static void narrow_call(struct expr *call)
{
    struct expr *narrow = float_call(call, " fabs fmin fmax copysign floor ceil trunc round rint nearbyint ");
    if (narrow)
        become(call, narrow);
}

static void narrow_comparison(struct expr *test)
{
    struct expr *left = as_float(operand(test, 0)), *right = as_float(operand(test, 1));
    if (left && right)
        overwrite(test, build_binary(test->op, left, right));
}

/* ---- The rest ---- */

static void simplify_cast(struct expr *cast)
{
    struct expr *value = operand(cast, 0);
    if (cast->type->kind == TYPE_FLOAT)
        narrow_to_float(cast);
    if (!type_is_integer(cast->type) || !type_is_integer(value->type))
        return;
    if (value->kind == EXPR_CAST && type_is_integer(operand(value, 0)->type) &&
        conversion_is_exact(operand(value, 0)->type, value->type))
        value = operand(value, 0);
    if (value->type->kind == cast->type->kind && value->kind != EXPR_MEMBER) { /* a bit-field has another width */
        overwrite(cast, value);
        return;
    }
    cast->operands.items[0] = value;
    cast->is_implicit |= conversion_is_exact(value->type, cast->type);
}

static void simplify_choice(struct expr *choice)
{
    struct expr *test = operand(choice, 0), *then = operand(choice, 1), *otherwise = operand(choice, 2);
    if (then && test->kind == EXPR_INTEGER && type_is_scalar(choice->type)) {
        become(choice, test->integer ? then : otherwise);
        return;
    }
    if (!then || !is_word(choice->type) || test->kind != EXPR_BINARY || test->op < OP_LESS ||
        test->op > OP_GREATER_EQUAL || operand(test, 0)->type->kind != choice->type->kind)
        return;
    bool keeps_left = expr_equal(operand(test, 0), then) && expr_equal(operand(test, 1), otherwise);
    bool keeps_right = expr_equal(operand(test, 1), then) && expr_equal(operand(test, 0), otherwise);
    if ((keeps_left || keeps_right) && is_quiet(test))
        overwrite(choice, build_binary(keeps_left == (test->op <= OP_LESS_EQUAL) ? OP_MIN : OP_MAX, operand(test, 0),
                                       operand(test, 1)));
}

/* C11 6.3.1.8: a real operand stays real. With a zero beside it, x * (infinity + i) would have a NaN. */
static void keep_operands_real(struct expr *expr)
{
    for (int i = 0; i < 2; i++) {
        struct expr *cast = operand(expr, i);
        if (cast->kind == EXPR_CAST && cast->is_implicit && operand(cast, 0)->type->kind != TYPE_COMPLEX &&
            operand(expr, !i)->type->kind == TYPE_COMPLEX)
            expr->operands.items[i] = build_conversion(operand(cast, 0), expr->type->base);
    }
}

static void simplify_binary(struct expr *expr, const struct knowledge *known)
{
    struct expr *left = operand(expr, 0), *right = operand(expr, 1);
    bool is_extreme = expr->op == OP_MIN || expr->op == OP_MAX;
    const struct expr *value = is_extreme && known ? known->value_of(expr, known->context) : NULL;
    if (value)
        become(expr, clone_expr(value));
    else if (expr->op <= OP_SUBTRACT && left->type->kind == TYPE_POINTER && right->type->kind == TYPE_POINTER)
        simplify_pointer_difference(expr);
    else if (expr->op <= OP_SUBTRACT && left->type->kind == TYPE_POINTER)
        simplify_pointer_sum(expr, known);
    else if (expr->op <= OP_MULTIPLY && is_word(expr->type))
        simplify_sum(expr, known);
    else if (expr->op <= OP_DIVIDE && expr->type->kind == TYPE_COMPLEX)
        keep_operands_real(expr);
    else if (expr->op == OP_DIVIDE && is_word(expr->type) && is_number(right, 1))
        become(expr, left);
    else if (expr->op >= OP_LESS && expr->op <= OP_NOT_EQUAL)
        narrow_comparison(expr);
}

/* Not for floats, where both a comparison and its opposite may be false. */
static void simplify_not(struct expr *expr)
{
    struct expr *test = operand(expr, 0);
    if (test->kind == EXPR_BINARY && test->op >= OP_LESS && test->op <= OP_NOT_EQUAL &&
        (type_is_integer(operand(test, 0)->type) || operand(test, 0)->type->kind == TYPE_POINTER))
        overwrite(expr, build_binary(opposite_comparison(test->op), operand(test, 0), operand(test, 1)));
}

static bool fold_constant(struct expr *expr)
{
    long value;
    LIST_EACH(part, expr->operands)
        if (!*part || ((*part)->kind != EXPR_INTEGER && (*part)->kind != EXPR_REAL))
            return false;
    if (!type_is_integer(expr->type) || type_size(expr->type) > (long)sizeof(long) || !constant_integer(expr, &value))
        return false;
    /* GPUs and CPUs each have their own results where C has none. */
    bool is_shift = is_operation(expr, OP_SHIFT_LEFT) || is_operation(expr, OP_SHIFT_RIGHT);
    if ((is_shift && operand(expr, 1)->integer >= 8 * type_size(expr->type)) ||
        (expr->kind == EXPR_CAST && operand(expr, 0)->kind == EXPR_REAL &&
         (long double)value != __builtin_truncl(operand(expr, 0)->real)))
        return false;
    overwrite(expr, build_integer(value, type_unqualified(expr->type), expr->first));
    return true;
}

static void simplify_node(struct expr *expr, const struct knowledge *known)
{
    if (!expr->operands.count || fold_constant(expr))
        return;
    if (expr->kind == EXPR_CAST)
        simplify_cast(expr);
    else if (expr->kind == EXPR_BINARY)
        simplify_binary(expr, known);
    else if (expr->kind == EXPR_CHOICE)
        simplify_choice(expr);
    else if (expr->kind == EXPR_INDEX || expr->kind == EXPR_DEREFERENCE)
        simplify_element(expr, known);
    else if (expr->kind == EXPR_UNARY && expr->op == OP_NOT)
        simplify_not(expr);
    else if (expr->kind == EXPR_CALL)
        narrow_call(expr);
}

/* The value of a global such as `const int n = 100`, or null. */
static struct expr *constant_value(const struct symbol *variable)
{
    long integer;
    struct expr *value = variable && variable->initializer ? variable->initializer->value : NULL;
    if (!value || variable->type->qualifiers != QUALIFIER_CONST || variable->spaces ||
        !type_is_arithmetic(variable->type))
        return NULL;
    if (is_word(variable->type) && constant_integer(value, &integer))
        return build_integer(integer, type_unqualified(variable->type), value->first);
    return without_conversions(value)->kind == EXPR_REAL ? clone_expr(value) : NULL;
}

static void walk(struct expr *expr, bool is_read, const struct knowledge *known);

static void substitute(struct expr *expr, const struct knowledge *known)
{
    bool is_hidden = expr->kind == EXPR_DEREFERENCE && operand(expr, 0)->kind == EXPR_ADDRESS;
    const struct expr *name = is_hidden ? operand(operand(expr, 0), 0) : expr;
    const struct expr *value = name->kind == EXPR_NAME ? constant_value(name->symbol) : NULL;
    if (!value && expr->kind == EXPR_NAME && known)
        value = known->value_of(expr, known->context);
    if (!value)
        return;
    struct expr *copy = clone_expr(value);
    walk(copy, true, known);
    become(expr, copy);
}

static void walk(struct expr *expr, bool is_read, const struct knowledge *known)
{
    if (!expr || expr->kind == EXPR_VERBATIM || expr->kind == EXPR_SECTION)
        return;
    bool starts_with_place = is_store(expr) || expr->kind == EXPR_ADDRESS || expr->kind == EXPR_MEMBER ||
                             (expr->kind == EXPR_UNARY && expr->op >= OP_REAL);
    for (int i = 0; i < expr->operands.count; i++)
        walk(operand(expr, i), i > 0 || !starts_with_place, known);
    if (expr->kind == EXPR_COMPOUND)
        simplify_initializer(expr->initializer, known);
    bool is_name = expr->kind == EXPR_NAME;
    simplify_node(expr, known);
    if (is_read && (is_name || expr->kind == EXPR_DEREFERENCE))
        substitute(expr, known);
}

void simplify(struct expr *expr, const struct knowledge *known)
{
    walk(expr, true, known);
}

void simplify_initializer(struct initializer *initializer, const struct knowledge *known)
{
    if (!initializer)
        return;
    simplify(initializer->value, known);
    LIST_EACH(part, initializer->parts)
        simplify_initializer(*part, known);
}
