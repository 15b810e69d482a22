/* complex.c: complex numbers, as a value for each part. Sums, products, and quotients by a real number are computed in
 * registers. Anything else is left to scalar code. */
#include "ir/library.h"
#include "vectorise/strip.h"

#include <string.h>

static struct expr *operand(const struct expr *expr, int position)
{
    return expr->operands.items[position];
}

/* Whether `expr` calls this function of the library, for double or for float. */
static bool calls(const struct expr *expr, const char *stem)
{
    struct library_function known;
    return called_function(expr) && expr->operands.count == 2 && library_lookup(called_function(expr), &known) &&
           !strncmp(known.name, stem, strlen(stem)) && strlen(known.name) <= strlen(stem) + 1;
}

static bool is_place(struct expr *expr)
{
    return (expr->kind == EXPR_NAME || is_memory_place(expr)) && is_addressable(expr);
}

static bool is_operand(struct expr *expr)
{
    return is_complex_in_lanes(expr) || (lane_type(expr->type) && expr->type->kind != TYPE_POINTER);
}

bool is_complex_in_lanes(struct expr *expr)
{
    if (expr->type->kind != TYPE_COMPLEX || !type_is_floating(expr->type->base) || !lane_type(expr->type->base))
        return false;
    if (expr->kind == EXPR_REAL || is_place(expr))
        return true;
    if (expr->kind == EXPR_CAST || expr->kind == EXPR_UNARY || calls(expr, "conj"))
        return is_operand(operand(expr, expr->kind == EXPR_CALL));
    if (expr->kind == EXPR_ASSIGN)
        return is_place(operand(expr, 0)) && is_operand(operand(expr, 1));
    if (expr->kind != EXPR_BINARY && (expr->kind != EXPR_UPDATE || !is_place(operand(expr, 0))))
        return false;
    return is_operand(operand(expr, 0)) && is_operand(operand(expr, 1)) &&
           (expr->op <= OP_MULTIPLY || (expr->op == OP_DIVIDE && operand(expr, 1)->type->kind != TYPE_COMPLEX));
}

static const struct value *combined(struct strip *s, enum operator op, const struct value *left,
                                    const struct value *right)
{
    return binary_value(s, op, left->type, left, right);
}

static const struct value *negated(struct strip *s, const struct value *part)
{
    return unary_value(s, OP_NEGATE, part->type, part);
}

static struct complex_value with_parts_of(struct strip *s, struct complex_value z, const struct type *part)
{
    return (struct complex_value){convert_value(s, z.real, part),
                                  z.imaginary ? convert_value(s, z.imaginary, part) : NULL};
}

static const struct value *imaginary_part(struct strip *s, struct complex_value z)
{
    return z.imaginary ? z.imaginary : uniform_value(s, build_real(0, z.real->type, s->b->at));
}

/* C11 G.5.1: where the plain formula gives NaN, an infinite factor must still give an infinite product. */
static struct complex_value with_infinities(struct strip *s, struct complex_value product, struct complex_value z,
                                            struct complex_value w)
{
    const struct type *type = product.real->type;
    const struct value *parts[] = {product.real, product.imaginary};
    expr_list homes[2], arguments = {0};
    for (int side = 0; side < 2; side++) {
        homes[side] = declare_registers(s, "product", type);
        assign_registers(s, homes[side], parts[side]);
    }
    const struct value *real = varying_value(s, type, registers_of(s, product.real));
    struct expr *is_number = build_unary(OP_NOT, mask_any(s, binary_value(s, OP_NOT_EQUAL, INT_TYPE, real, real)));
    open_scope(s->b);
    const struct value *factors[] = {z.real, z.imaginary, w.real, w.imaginary};
    for (int i = 0; i < COUNT_OF(factors); i++)
        LIST_PUSH(arguments, spilled(s, factors[i]));
    LIST_PUSH(arguments, build_integer(s->width, INT_TYPE, s->b->at));
    const char *name = arena_format("ferry_multiply_%ss", type_basic_spelling(type->kind));
    emit(s->b, new_expression(build_external_call(name, type_basic(TYPE_VOID), arguments)));
    for (int side = 0; side < 2; side++)
        assign_registers(s, homes[side], reloaded(s, arguments.items[side], type));
    emit_branch(s->b, is_number, 0.999, new_stmt(STMT_BLOCK, s->b->at), close_scope(s->b));
    return (struct complex_value){varying_value(s, type, homes[0]), varying_value(s, type, homes[1])};
}

/* A real operand has no imaginary part, not even a zero. */
static struct complex_value operate(struct strip *s, enum operator op, struct complex_value z, struct complex_value w)
{
    const struct value *real = combined(s, op, z.real, w.real);
    if (!z.imaginary && !w.imaginary)
        return (struct complex_value){real, NULL};
    if (op <= OP_SUBTRACT && z.imaginary && w.imaginary)
        return (struct complex_value){real, combined(s, op, z.imaginary, w.imaginary)};
    if (op <= OP_SUBTRACT)
        return (struct complex_value){real, z.imaginary    ? z.imaginary
                                            : op == OP_ADD ? w.imaginary
                                                           : negated(s, w.imaginary)};
    if (!z.imaginary || !w.imaginary)
        return (struct complex_value){real, z.imaginary ? combined(s, op, z.imaginary, w.real)
                                                        : combined(s, op, z.real, w.imaginary)};
    struct complex_value product = {
        combined(s, OP_SUBTRACT, real, combined(s, op, z.imaginary, w.imaginary)),
        combined(s, OP_ADD, combined(s, op, z.real, w.imaginary), combined(s, op, z.imaginary, w.real))};
    return s->b->options->fast_math ? product : with_infinities(s, product, z, w);
}

static struct complex_value load_complex(struct strip *s, struct lane_address address, const struct type *part)
{
    const struct value *real = load_value(s, address, part);
    return (struct complex_value){real, load_value(s, address_offset(s, address, type_size(part)), part)};
}

static struct complex_value store_complex(struct strip *s, struct expr *store)
{
    const struct type *part = store->type->base;
    struct complex_value z = evaluate_complex(s, operand(store, 1));
    struct lane_address address = evaluate_address(s, operand(store, 0));
    if (store->kind == EXPR_UPDATE)
        z = operate(s, store->op, with_parts_of(s, load_complex(s, address, part), z.real->type), z);
    z = with_parts_of(s, z, part);
    store_value(s, address, z.real);
    store_value(s, address_offset(s, address, type_size(part)), imaginary_part(s, z));
    return z;
}

struct complex_value evaluate_complex(struct strip *s, struct expr *expr)
{
    const struct type *part = expr->type->base;
    if (expr->type->kind != TYPE_COMPLEX)
        return (struct complex_value){evaluate(s, expr), NULL};
    if (expr->kind == EXPR_REAL)
        return (struct complex_value){uniform_value(s, build_real(0, part, expr->first)),
                                      uniform_value(s, build_real(expr->real, part, expr->first))};
    if (is_place(expr))
        return load_complex(s, evaluate_address(s, expr), part);
    if (is_store(expr))
        return store_complex(s, expr);
    struct complex_value z = with_parts_of(s, evaluate_complex(s, operand(expr, expr->kind == EXPR_CALL)), part);
    if (expr->kind == EXPR_BINARY)
        return operate(s, expr->op, z, with_parts_of(s, evaluate_complex(s, operand(expr, 1)), part));
    z.imaginary = imaginary_part(s, z);
    if (expr->kind == EXPR_CAST)
        return z;
    return (struct complex_value){expr->kind == EXPR_UNARY && expr->op == OP_NEGATE ? negated(s, z.real) : z.real,
                                  negated(s, z.imaginary)};
}

const struct value *evaluate_from_complex(struct strip *s, struct expr *expr)
{
    bool is_operator = expr->kind == EXPR_UNARY && expr->op >= OP_REAL;
    bool is_imaginary = is_operator ? expr->op == OP_IMAGINARY : calls(expr, "cimag");
    bool is_cast = expr->kind == EXPR_CAST && expr->type->kind != TYPE_BOOL;
    struct expr *whole = is_operator || is_cast                 ? operand(expr, 0)
                         : is_imaginary || calls(expr, "creal") ? operand(expr, 1)
                                                                : NULL;
    if (!whole || !is_complex_in_lanes(whole))
        return NULL;
    struct complex_value z = evaluate_complex(s, whole);
    return convert_value(s, is_imaginary ? imaginary_part(s, z) : z.real, expr->type);
}
