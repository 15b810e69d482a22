/* functions.c: the C library on registers. What has an instruction is exact. The rest of the math library comes from
 * elementary.c or glibc's libmvec, which are within 4 ulp, unless the program asks for the scalar library's results. */
#include "ir/library.h"
#include "ir/private.h"
#include "support/text.h"
#include "vectorise/elementary.h"
#include "vectorise/strip.h"
#include "vectorise/vectorise.h"

#include <string.h>

#if defined __x86_64__ && defined __GLIBC__
enum { LIBMVEC_RELEASE = __GLIBC_MINOR__ };
#else
enum { LIBMVEC_RELEASE = 0 };
#endif

static const struct library_entry {
    const char *name;
    int arguments, since; /* glibc 2.`since` */
} libmvec[] = {{"exp", 1, 22},   {"log", 1, 22},   {"sin", 1, 22},  {"cos", 1, 22},   {"pow", 2, 22},
               {"acos", 1, 35},  {"acosh", 1, 35}, {"asin", 1, 35}, {"asinh", 1, 35}, {"atan", 1, 35},
               {"atan2", 2, 35}, {"atanh", 1, 35}, {"cbrt", 1, 35}, {"cosh", 1, 35},  {"erf", 1, 35},
               {"erfc", 1, 35},  {"exp10", 1, 35}, {"exp2", 1, 35}, {"expm1", 1, 35}, {"hypot", 2, 35},
               {"log10", 1, 35}, {"log1p", 1, 35}, {"log2", 1, 35}, {"sinh", 1, 35},  {"tan", 1, 35},
               {"tanh", 1, 35}};

/* Whether `name` is that function, for double or for float. */
static bool is_math(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (!name[length] || strcmp(name + length, "f") == 0);
}

/* ---- libmvec ---- */

/* The name that the x86-64 vector function ABI gives. */
static const char *vector_name(const struct library_entry *entry, const struct type *type)
{
    long bytes = type_size(type);
    return arena_format("_ZGV%cN%ld%.*s_%s%s",
                        bytes == 16   ? 'b'
                        : bytes == 32 ? 'd'
                                      : 'e',
                        type->length, entry->arguments, "vv", entry->name, type->base->kind == TYPE_FLOAT ? "f" : "");
}

/* clang has no lasting builtins for these. */
static void define_instructions(struct text *text, const struct type *type, const char *name)
{
    const char *head = "static __inline__ __attribute__((unused, always_inline, target(\"avx,fma\")))";
    const char *suffix = arena_format("%s%ld", type_basic_spelling(type->base->kind), type->length);
    char letter = type->base->kind == TYPE_FLOAT ? 's' : 'd';
    text_format(text, "%s %s ferry_sqrt_%s(%s x)\n{ __asm__(\"vsqrtp%c %%0, %%0\" : \"+x\"(x)); return x; }\n", head,
                name, suffix, name, letter);
    text_format(text,
                "%s %s ferry_vfmadd_%s(%s x, %s y, %s z)\n{ __asm__(\"vfmadd213p%c %%2, %%1, %%0\" : \"+x\"(x) : "
                "\"x\"(y), \"x\"(z)); return x; }\n",
                head, name, suffix, name, name, name, letter);
}

const char *vector_declarations(const struct module *module)
{
    struct text text = {0};
    if (module->options->optimization < 2 || (!module->kernels.count && !module->grids.count))
        return "";
    declare_unaligned_registers(&text);
    for (long bytes = 16; bytes <= 64; bytes *= 2)
        for (enum type_kind kind = TYPE_FLOAT; kind <= TYPE_DOUBLE; kind++) {
            const struct type *type = register_type(type_basic(kind), bytes / type_size(type_basic(kind)));
            const char *name = arena_format("ferry_%ss_%ld", type_basic_spelling(kind), type->length);
            text_format(&text, "typedef %s %s __attribute__((vector_size(%ld)));\n", type_basic_spelling(kind), name,
                        bytes);
            if (module->options->host_is_clang && bytes < 64 &&
                cpu_target(module->options, cpu_version_count(module->options, FERRY_CPU_AVX2) - 1, FERRY_CPU_AVX2)
                    .is_x86)
                define_instructions(&text, type, name);
            for (int i = 0; i < COUNT_OF(libmvec); i++)
                text_format(&text, "extern __attribute__((const)) %s %s(%s%s%s);\n", name,
                            vector_name(&libmvec[i], type), name, libmvec[i].arguments == 2 ? ", " : "",
                            libmvec[i].arguments == 2 ? name : "");
        }
    return text_string(&text);
}

static const struct library_entry *find_in_libmvec(const struct row *row, const char *name)
{
    for (int i = 0; i < COUNT_OF(libmvec) && row->target.is_x86 && !row->options->exact_math; i++)
        if (libmvec[i].since <= LIBMVEC_RELEASE && is_math(name, libmvec[i].name))
            return &libmvec[i];
    return NULL;
}

/* Each width has code of its own, so one version of a kernel calls only one. Unless the whole file is built for AVX,
 * clang passes 32 bytes in memory, where libmvec does not look. */
static expr_list call_libmvec(struct builder *b, const struct library_entry *entry, const expr_list *arguments)
{
    const struct type *given = first_of(arguments[0])->type;
    long lanes = (b->options->host_is_clang ? 16 : b->target.vector_bytes) / type_size(given->base);
    const struct type *type = register_type(given->base, lanes);
    expr_list parts[2] = {{0}}, results = {0};
    for (int i = 0; i < entry->arguments; i++) {
        LIST_EACH(part, arguments[i])
            LIST_PUSH(parts[i], *part);
        if (parts[i].count * given->length % lanes)
            LIST_PUSH(parts[i], first_of(parts[i]));
        parts[i] = registers_regrouped(b, parts[i], lanes);
    }
    for (int part = 0; part < parts[0].count; part++) {
        expr_list operands = EXPRS(parts[0].items[part], entry->arguments == 2 ? parts[1].items[part] : NULL);
        LIST_PUSH(results, define(b, build_external_call(vector_name(entry, type), type, operands)));
    }
    results = registers_regrouped(b, results, given->length);
    results.count = arguments[0].count;
    return results;
}

/* A power, a sine or a cosine. */
static expr_list mostly_written_out(struct builder *b, const struct library_entry *entry, const expr_list *arguments)
{
    expr_list is_right, usual = entry->arguments == 2
                                    ? vector_pow(b, arguments[0], arguments[1], &is_right)
                                    : vector_sine(b, arguments[0], !strcmp(entry->name, "cos"), &is_right);
    expr_list result = registers_declared(b, "result", usual);
    open_scope(b);
    registers_assigned(b, result, registers_selected(b, is_right, usual, call_libmvec(b, entry, arguments)));
    emit_unless_all(b, is_right, close_scope(b));
    return registers_read(b, result);
}

static bool constant_exponent(const struct expr *call, long double *exponent)
{
    struct expr *bare = without_conversions(call->operands.items[2]);
    /* C++'s overloads cast an integer. */
    if (bare->kind == EXPR_CAST && bare->type->kind == TYPE_DOUBLE && bare->operands.items[0]->type->kind == TYPE_INT)
        bare = bare->operands.items[0];
    bool is_negated = bare->kind == EXPR_UNARY && bare->op == OP_NEGATE &&
                      (type_is_signed(bare->type) || type_is_floating(bare->type));
    bare = is_negated ? without_conversions(bare->operands.items[0]) : bare;
    *exponent = (is_negated ? -1 : 1) * (bare->kind == EXPR_REAL ? bare->real : (long double)bare->integer);
    return bare->kind == EXPR_REAL || bare->kind == EXPR_INTEGER;
}

/* With AVX-512, libmvec has instructions that leave nothing to gain. Under -ffast-math, the host compiler would undo
 * the care that is taken over rounding. */
static expr_list approximated(struct builder *b, const struct expr *call, const struct library_entry *entry,
                              const expr_list *arguments)
{
    long double exponent;
    bool is_power = !strcmp(entry->name, "pow");
    expr_list small =
        is_power && constant_exponent(call, &exponent) ? vector_small_power(b, arguments[0], exponent) : (expr_list){0};
    if (small.count)
        return small;
    if (b->target.vector_bytes > 32 || b->options->fast_math)
        return call_libmvec(b, entry, arguments);
    if (is_power || !strcmp(entry->name, "sin") || !strcmp(entry->name, "cos"))
        return mostly_written_out(b, entry, arguments);
    return !strcmp(entry->name, "exp")    ? vector_exp(b, arguments[0])
           : !strcmp(entry->name, "log")  ? vector_log(b, arguments[0])
           : !strcmp(entry->name, "tanh") ? vector_tanh(b, arguments[0])
                                          : call_libmvec(b, entry, arguments);
}

static const struct value *call_approximation(struct strip *s, const struct expr *call,
                                              const struct library_entry *entry, const struct value **arguments)
{
    const struct type *real = arguments[0]->type;
    /* The functions are slow on the strange values that idle lanes may hold. */
    const struct value *tame = uniform_value(s, build_real(strcmp(entry->name, "acosh") ? 0.5 : 2, real, s->b->at));
    expr_list parts[2] = {{0}};
    for (int i = 0; i < entry->arguments; i++) {
        bool is_tamed = s->region->mask && arguments[i]->shape != UNIFORM;
        parts[i] = registers_of(s, is_tamed ? select_value(s, s->region->mask, arguments[i], tame) : arguments[i]);
    }
    return varying_value(s, real, approximated(s->b, call, entry, parts));
}

struct approximation {
    const struct row *row;
    const struct strips *strips;
};

static bool approximate_call(struct expr *call, void *context)
{
    const struct approximation *a = context;
    struct library_function known;
    bool is_listed = false;
    LIST_EACH(token, a->strips->approximated)
        is_listed |= *token == call->first;
    const struct library_entry *entry =
        is_listed && called_function(call) && library_lookup(called_function(call), &known)
            ? find_in_libmvec(a->row, known.name)
            : NULL;
    if (!entry)
        return true;
    struct builder b = {.options = a->row->options, .target = a->row->target, .at = call->first};
    const struct type *type = register_type(lane_type(call->type), b.target.vector_bytes / type_size(call->type));
    const struct visitor inner = {.expr = approximate_call, .context = context};
    expr_list arguments[2] = {{0}};
    open_scope(&b);
    for (int i = 0; i < entry->arguments; i++) {
        visit_expr(call->operands.items[1 + i], &inner);
        LIST_PUSH(
            arguments[i],
            register_splat(&b, type, use(append_variable(b.scope->block, "argument", call->operands.items[1 + i]))));
    }
    emit(&b, new_expression(register_lane(&b, first_of(approximated(&b, call, entry, arguments)), 0)));
    *call = (struct expr){.kind = EXPR_BLOCK,
                          .type = call->type,
                          .first = call->first,
                          .last = call->last,
                          .block = finish_code(&b, close_scope(&b))};
    return false;
}

void approximate_alike(const struct row *row, const struct strips *strips, struct stmt *scalar)
{
    visit_stmt(scalar, &(struct visitor){.expr = approximate_call, .context = &(struct approximation){row, strips}});
}

/* ---- Exact functions ---- */

static struct expr *x86_function(struct builder *b, const char *name, struct expr *x)
{
    static const struct {
        const char *name;
        enum rounding mode;
    } roundings[] = {{"floor", ROUND_DOWN},
                     {"ceil", ROUND_UP},
                     {"trunc", ROUND_TO_ZERO},
                     {"rint", ROUND_AS_SET_AND_SIGNAL},
                     {"nearbyint", ROUND_AS_SET}};
    for (int i = 0; i < COUNT_OF(roundings); i++)
        if (is_math(name, roundings[i].name))
            return register_round(b, x, roundings[i].mode);
    if (is_math(name, "round")) {
        struct expr *size = register_magnitude(b, x), *whole = register_round(b, size, ROUND_TO_ZERO);
        struct expr *half = register_splat(b, x->type, build_real(0.5, x->type->base, b->at));
        struct expr *goes_up = register_binary(b, OP_GREATER_EQUAL, register_binary(b, OP_SUBTRACT, size, whole), half);
        struct expr *next = register_binary(b, OP_ADD, whole, register_constant(b, x->type, 1));
        return register_with_sign_of(b, register_select(b, goes_up, next, whole), x);
    }
    return is_math(name, "sqrt") ? register_root(b, x) : NULL;
}

/* The bits are counted in pairs, then in fours and in bytes, and a product adds the bytes. */
static struct expr *bit_count(struct builder *b, struct expr *x)
{
    static const long kept[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f};
    if (b->target.is_x86 && type_size(x->type) == 32 && type_size(x->type->base) == 8)
        return register_bit_count(b, x);
    for (int i = 0; i < COUNT_OF(kept); i++) {
        struct expr *upper = register_binary(b, OP_SHIFT_RIGHT, x, word(b, 1L << i));
        x = register_binary(b, OP_ADD, register_binary(b, OP_BIT_AND, x, word(b, kept[i])),
                            register_binary(b, OP_BIT_AND, upper, word(b, kept[i])));
    }
    for (long bits = 8; bits < 8 * type_size(x->type->base); bits *= 2)
        x = register_binary(b, OP_ADD, x, register_binary(b, OP_SHIFT_RIGHT, x, word(b, bits)));
    return register_binary(b, OP_BIT_AND, x, word(b, 0x7f));
}

/* fmax and fmin give the other argument where one is NaN. */
static struct expr *extreme_number(struct builder *b, enum operator op, struct expr *x, struct expr *y,
                                   bool x_is_number)
{
    struct expr *extreme = register_extreme(b, op, y, x);
    return x_is_number ? extreme : register_select(b, register_binary(b, OP_NOT_EQUAL, x, x), y, extreme);
}

/* A constant, or the accumulator of a maximum or a minimum, which starts from an infinity. */
static bool is_never_nan(const struct strip *s, struct expr *argument, enum operator op)
{
    const struct symbol *variable = named_variable(argument);
    const struct private_item *item = variable ? find_private(s->row->reductions, variable) : NULL;
    const struct expr *bare = without_conversions(argument);
    return (item && item->op == (op == OP_MAX ? REDUCE_MAX : REDUCE_MIN)) || bare->kind == EXPR_INTEGER ||
           (bare->kind == EXPR_REAL && !__builtin_isnan(bare->real));
}

static struct expr *exact_function(struct strip *s, const struct expr *call, const char *name, struct expr **x)
{
    struct builder *b = s->b;
    if (is_math(name, "fabs") || !strcmp(name, "abs") || !strcmp(name, "labs") || !strcmp(name, "llabs"))
        return register_magnitude(b, x[0]);
    if (!strncmp(name, "popcount", strlen("popcount")) && !type_is_signed(x[0]->type->base))
        return bit_count(b, x[0]);
    if (!type_is_floating(call->type) || call->type->kind != x[0]->type->base->kind)
        return NULL;
    if (is_math(name, "copysign") && x[1])
        return register_with_sign_of(b, register_magnitude(b, x[0]), x[1]);
    if ((is_math(name, "fmax") || is_math(name, "fmin")) && x[1]) {
        enum operator op = name[2] == 'a' ? OP_MAX : OP_MIN;
        int safe = is_never_nan(s, call->operands.items[2], op);
        return extreme_number(b, op, x[safe], x[!safe], is_never_nan(s, call->operands.items[1 + safe], op));
    }
    long double exponent;
    if (x[1] && is_math(name, "pow") && constant_exponent(call, &exponent) && exponent == 2)
        return register_binary(b, OP_MULTIPLY, x[0], x[0]);
    if (is_math(name, "fma") && x[2] && b->target.is_x86)
        return register_fma(b, x[0], x[1], x[2]);
    return b->target.is_x86 ? x86_function(b, name, x[0]) : NULL;
}

const struct value *call_in_registers(struct strip *s, const struct expr *call, const char *name,
                                      const struct value **arguments)
{
    int count = call->operands.count - 1;
    for (int i = 0; i < count; i++)
        if (count > 3 || arguments[i]->type->kind != arguments[0]->type->kind ||
            arguments[i]->type->kind == TYPE_POINTER)
            return NULL;
    if (!strcmp(name, "isnan") && type_is_floating(arguments[0]->type))
        return binary_value(s, OP_NOT_EQUAL, INT_TYPE, arguments[0], arguments[0]);
    expr_list results = {0};
    int parts = registers_of(s, arguments[0]).count;
    for (int part = 0; part < parts && results.count == part; part++) {
        struct expr *registers[3] = {registers_of(s, arguments[0]).items[part]}, *result;
        for (int i = 1; i < count; i++)
            registers[i] = registers_of(s, arguments[i]).items[part];
        if ((result = exact_function(s, call, name, registers)))
            LIST_PUSH(results, result);
    }
    if (results.count)
        return convert_value(s, varying_value(s, arguments[0]->type, results), call->type);
    const struct library_entry *entry = find_in_libmvec(s->row, name);
    if (!entry || entry->arguments != count || call->type->kind != arguments[0]->type->kind)
        return NULL;
    LIST_PUSH(s->result->approximated, call->first);
    return call_approximation(s, call, entry, arguments);
}
