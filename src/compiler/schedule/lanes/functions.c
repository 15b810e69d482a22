/* functions.c: the library's functions on vectors. Only under fast math may a result differ from the scalar one. */
#include "ir/tree.h"
#include "schedule/lanes/vectors.h"

#include <limits.h>
#include <string.h>

#if defined __x86_64__ && defined __GLIBC__
enum { HAS_VECTOR_LIBM = true };
#else
enum { HAS_VECTOR_LIBM = false };
#endif

/* Whether `name` is that function, for double or for float. */
static bool is_math(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (!name[length] || strcmp(name + length, "f") == 0);
}

static struct expr *absolute(struct vector_code *code, struct expr *x)
{
    if (type_is_integer(x->type->base)) {
        x = vector_named(code, x);
        return vector_extreme(code, OP_GREATER, x, vector_unary(OP_NEGATE, clone_expr(x)));
    }
    bool is_double = x->type->base->kind == TYPE_DOUBLE;
    struct expr *magnitude =
        vector_splat(code, build_integer(is_double ? LONG_MAX : INT_MAX, is_double ? LONG_TYPE : INT_TYPE, x->first));
    return reinterpreted(vector_binary(code, OP_BIT_AND, reinterpreted(x, magnitude->type), magnitude), x->type);
}

/* fmax and fmin give the other argument where one is NaN. */
static struct expr *extreme_number(struct vector_code *code, enum operator op, struct expr *a, struct expr *b)
{
    a = vector_named(code, a);
    b = vector_named(code, b);
    return vector_select(code, vector_binary(code, OP_NOT_EQUAL, clone_expr(a), clone_expr(a)), clone_expr(b),
                         vector_extreme(code, op, b, a));
}

static struct expr *x86_instruction(const struct vector_code *code, const char *name, expr_list arguments)
{
    static const struct {
        const char *name;
        int mode; /* of the rounding instruction */
    } roundings[] = {{"floor", 9}, {"ceil", 10}, {"trunc", 11}, {"rint", 4}, {"nearbyint", 12}};
    struct expr *x = arguments.items[0];
    /* clang has no lasting builtin for the root, and combines the lanes' by itself. */
    if (is_math(name, "sqrt") && !code->options->host_is_clang)
        return x86_builtin("sqrt", x->type, x->type, arguments);
    if (is_math(name, "fma") && !code->options->host_is_clang && !is_wide_vector(x->type))
        return x86_builtin("vfmadd", x->type, x->type, arguments);
    for (int i = 0; i < COUNT_OF(roundings); i++)
        if (is_math(name, roundings[i].name)) {
            arguments = EXPRS(x, build_integer(roundings[i].mode, INT_TYPE, x->first));
            return is_wide_vector(x->type) ? wide_builtin(x86_name("rndscale", x->type), x->type, arguments, true)
                                           : x86_builtin("round", x->type, x->type, arguments);
        }
    return NULL;
}

/* glibc's libmvec, under the names that the x86-64 vector function ABI gives; emit/prelude/x86_64.inc declares them. */
static struct expr *call_libmvec(const char *name, const struct type *type, expr_list arguments)
{
    char isa = type_size(type) == 32 ? 'd' : 'b';
    return build_intrinsic_call(arena_format("_ZGV%cN%ld%.*s_%s", isa, type->length, arguments.count, "vv", name), type,
                                arguments);
}

/* Unless the whole file is built for AVX, clang passes 32-byte vectors in memory, where libmvec does not look. */
static struct expr *call_on_halves(struct vector_code *code, const char *name, expr_list arguments)
{
    const struct type *whole = arguments.items[0]->type;
    const struct type *half = NEW(struct type, .kind = TYPE_VECTOR, .base = whole->base, .length = whole->length / 2);
    expr_list results = {0};
    for (int first = 0; first < whole->length; first += (int)half->length) {
        expr_list halves = {0};
        LIST_EACH(argument, arguments) {
            expr_list lanes = {0};
            for (int lane = 0; lane < half->length; lane++)
                LIST_PUSH(lanes, vector_lane(*argument, first + lane, whole->base));
            LIST_PUSH(halves, vector_of(half, lanes));
        }
        struct expr *result = vector_named(code, call_libmvec(name, half, halves));
        for (int lane = 0; lane < half->length; lane++)
            LIST_PUSH(results, vector_lane(result, lane, whole->base));
    }
    return vector_of(whole, results);
}

static struct expr *vector_libm(struct vector_code *code, const char *name, expr_list arguments)
{
    static const char *const stems[] = {"exp", "log", "sin", "cos", "pow"};
    bool splits = code->options->host_is_clang && type_size(arguments.items[0]->type) == 32;
    for (int i = 0; i < COUNT_OF(stems) && !is_wide_vector(arguments.items[0]->type); i++)
        if (is_math(name, stems[i]))
            return splits ? call_on_halves(code, name, arguments)
                          : call_libmvec(name, arguments.items[0]->type, arguments);
    return NULL;
}

struct expr *vector_call(struct vector_code *code, const char *name, const struct type *result, expr_list arguments)
{
    if (!arguments.count || lane_type(code, result) != arguments.items[0]->type->base)
        return NULL;
    if (is_math(name, "fabs") || !strcmp(name, "abs") || !strcmp(name, "labs") || !strcmp(name, "llabs"))
        return absolute(code, arguments.items[0]);
    if (!type_is_floating(result))
        return NULL;
    if ((is_math(name, "fmax") || is_math(name, "fmin")) && arguments.count == 2)
        return extreme_number(code, name[2] == 'a' ? OP_GREATER : OP_LESS, arguments.items[0], arguments.items[1]);
    struct expr *instruction = HAS_AVX2 ? x86_instruction(code, name, arguments) : NULL;
    return !instruction && HAS_VECTOR_LIBM && code->options->fast_math ? vector_libm(code, name, arguments)
                                                                       : instruction;
}
