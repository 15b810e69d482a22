#include "ir/library.h"

#include "ir/tree.h"

#include <string.h>

/* Both GPU languages have these; CUDA also has the names with an `f`, and OpenCL overloads. */
static const char native_math[] =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 exp10 expm1 fabs fdim floor"
    " fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb nextafter pow remainder rint round sin sinh"
    " sqrt tan tanh tgamma trunc ";
static const char native_math_with_results[] = " frexp modf remquo ";
/* The prelude defines these as ferry_<name>. */
static const char prelude_math[] =
    " lround llround lrint llrint nearbyint scalbn scalbln creal cimag conj cabs carg cexp"
    " clog csqrt cpow csin ccos ctan csinh ccosh ctanh ";
static const char prelude_pure[] =
    " abs labs llabs isnan isinf isinf_sign isfinite isnormal signbit signbitf fpclassify isgreater isgreaterequal"
    " isless islessequal islessgreater isunordered inf inff huge_val huge_valf expect popcount popcountl popcountll clz"
    " clzl clzll ctz ctzl ctzll ffs ffsl ffsll bswap32 bswap64 ";
static const char prelude_memory[] =
    " memcpy memmove memset memcmp strlen strcmp strncmp strcpy sincos sincosf prefetch ";
static const char output[] =
    " printf fprintf puts putchar fputs fputc fflush __assert_fail abort trap exit _exit _Exit ";

static const struct {
    const char *name;
    enum library_kind kind;
    const char *gpu, *cpu;
} queries[] = {
    {"nan", LIBRARY_QUERY, "ferry_nan()", NULL},
    {"nanf", LIBRARY_QUERY, "(float)ferry_nan()", NULL},
    {"acc_on_device", LIBRARY_QUERY, "ferry_on_device(ferry.device_type, $E)",
     "ferry_on_device(ferry.frame->device_type, $E)"},
    {"omp_is_initial_device", LIBRARY_QUERY, "0", "!ferry.frame->device_type"},
    {"omp_in_parallel", LIBRARY_WHO, "ferry.threads > 1",
     "(ferry.level > 1 ? ferry_active_level(ferry.level, ferry.played_threads) > 0 : ferry_threads(ferry) > 1)"},
    {"omp_get_thread_limit", LIBRARY_WHO, "FERRY_BLOCK_THREADS", "ferry.thread_limit"},
    {"omp_get_teams_thread_limit", LIBRARY_WHO, "FERRY_BLOCK_THREADS", "ferry.thread_limit"},
    {"omp_get_max_threads", LIBRARY_WHO, "FERRY_BLOCK_THREADS", "ferry_team_size(ferry, 0)"},
    {"omp_get_max_teams", LIBRARY_WHO, "ferry.gangs", "ferry.gangs"},
    {"omp_get_num_procs", LIBRARY_QUERY, "FERRY_BLOCK_THREADS", NULL},
};

/* These only give an intrinsic's value. */
static const struct {
    const char *name;
    enum intrinsic intrinsic;
} numbers[] = {{"omp_get_device_num", INTRINSIC_DEVICE},   {"omp_get_team_num", INTRINSIC_GANG},
               {"omp_get_num_teams", INTRINSIC_GANGS},     {"omp_get_thread_num", INTRINSIC_THREAD},
               {"omp_get_num_threads", INTRINSIC_THREADS}, {"omp_get_level", INTRINSIC_FORK_DEPTH}};

static bool has(const char *list, const char *name)
{
    return strstr(list, arena_format(" %s ", name));
}

/* The name of the double version, if the list has it. */
static const char *math_stem(const char *list, const char *name)
{
    size_t length = strlen(name);
    if (has(list, name))
        return name;
    return length && name[length - 1] == 'f' && has(list, arena_string(name, length - 1))
               ? arena_string(name, length - 1)
               : NULL;
}

bool library_lookup(const struct symbol *function, struct library_function *out)
{
    static const char builtin[] = "__builtin_";
    if (function->function && !is_library_symbol(function))
        return false;
    const char *name = function->name + (strncmp(function->name, builtin, sizeof builtin - 1) ? 0 : sizeof builtin - 1);
    const char *own = arena_format("ferry_%s", name), *stem;
    *out = (struct library_function){.kind = LIBRARY_PURE, .gpu = {own, own}, .name = name};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        if (!strcmp(numbers[i].name, name)) {
            enum intrinsic which = numbers[i].intrinsic;
            const char *gpu = intrinsic_spelling(which, true);
            *out = (struct library_function){which == INTRINSIC_DEVICE ? LIBRARY_QUERY : LIBRARY_WHO,
                                             {gpu, gpu},
                                             intrinsic_spelling(which, false),
                                             name,
                                             which};
            return true;
        }
    for (int i = 0; i < COUNT_OF(queries); i++)
        if (!strcmp(queries[i].name, name)) {
            *out = (struct library_function){
                queries[i].kind, {queries[i].gpu, queries[i].gpu}, queries[i].cpu, name, INTRINSIC_NONE};
            return true;
        }
    if ((stem = math_stem(native_math, name)) || (stem = math_stem(native_math_with_results, name))) {
        out->kind = has(native_math, stem) ? LIBRARY_PURE : LIBRARY_MEMORY;
        out->gpu[FERRY_CUDA] = name;
        out->gpu[FERRY_OPENCL] = stem;
        return true;
    }
    if (has(prelude_memory, name) || has(output, name)) {
        out->kind = has(output, name) ? LIBRARY_OUTPUT : LIBRARY_MEMORY;
        return true;
    }
    return math_stem(prelude_math, name) || has(prelude_pure, name);
}

struct expr *build_builtin_call(const char *name, expr_list arguments)
{
    struct type *type = NEW(struct type, .kind = TYPE_FUNCTION, .base = type_unqualified(arguments.items[0]->type),
                            .has_prototype = true);
    struct library_function known;
    struct symbol named = {.name = name};
    type->is_variadic = library_lookup(&named, &known) && known.kind == LIBRARY_OUTPUT;
    for (int i = 0; i < arguments.count && !type->is_variadic; i++)
        LIST_PUSH(type->parameters, type->base);
    type->base = type->is_variadic ? type_basic(TYPE_VOID) : type->base;
    struct symbol *function =
        symbol_create(SYMBOL_FUNCTION, arena_format("__builtin_%s", name), type, arguments.items[0]->first);
    function->is_implicit = true;
    return build_call(use(function), arguments);
}
