/* builtin.c: the prototypes that a compiler knows without a declaration.
 * A signature is the result, then the parameters, a letter each, with '.' for an ellipsis:
 *   v void   b _Bool   H unsigned short   i int   u unsigned   l long   L unsigned long   q long long
 *   Q unsigned long long   d double   e long double   p void *   P const void *   S char *   s const char *   I int *
 * In a family whose names end in a precision, such as sqrt, sqrtf and sqrtl:
 *   F the floating type   C its complex type   G a pointer to F
 * In a builtin that is generic in its arguments:
 *   ? this argument's type   T the first's   E what the first points to   R the common type of all marked R
 *   Z the complex type of the first */
#include "c/typing.h"

#include <string.h>

struct family {
    const char *signature;
    const char *names; /* separated by spaces */
};

/* Known with and without the prefix __builtin_. */
static const struct family library[] = {
    {"FF", "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs floor j0 j1 lgamma "
           "log log10 log1p log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh tgamma trunc y0 y1"},
    {"FFF", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder"},
    {"FFFF", "fma"},
    {"FFi", "ldexp scalbn"},
    {"FFl", "scalbln"},
    {"FiF", "jn yn"},
    {"FFe", "nexttoward"},
    {"FFI", "frexp"},
    {"FFG", "modf"},
    {"FFFI", "remquo"},
    {"vFGG", "sincos"},
    {"iF", "ilogb finite"},
    {"lF", "lrint lround"},
    {"qF", "llrint llround"},
    {"Fs", "nan"},
    {"FC", "cabs carg cimag creal"},
    {"CC", "cacos cacosh casin casinh catan catanh ccos ccosh cexp clog conj cproj csin csinh csqrt ctan ctanh"},
    {"CCC", "cpow"},
    {"iT", "isinf isnan signbit"},
    {"iF", "isinf isnan signbit"},
    {"ii", "abs ffs putchar isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
           "isxdigit tolower toupper"},
    {"ll", "labs imaxabs"},
    {"qq", "llabs"},
    {"il", "ffsl"},
    {"iq", "ffsll"},
    {"v", "abort"},
    {"vi", "exit _exit _Exit"},
    {"pL", "malloc alloca"},
    {"pLL", "calloc aligned_alloc"},
    {"ppL", "realloc"},
    {"vp", "free"},
    {"vpL", "bzero"},
    {"ppPL", "memcpy memmove mempcpy"},
    {"ppiL", "memset"},
    {"pPiL", "memchr"},
    {"iPPL", "memcmp bcmp"},
    {"Ls", "strlen"},
    {"LsL", "strnlen"},
    {"Lss", "strspn strcspn"},
    {"iss", "strcmp strcasecmp"},
    {"issL", "strncmp strncasecmp"},
    {"SSs", "strcpy stpcpy strcat"},
    {"SSsL", "strncpy stpncpy strncat"},
    {"Ssi", "strchr strrchr"},
    {"Sss", "strstr strpbrk"},
    {"Ss", "strdup"},
    {"SsL", "strndup"},
    {"is", "puts"},
    {"is.", "printf scanf"},
    {"iss.", "sscanf"},
    {"ips.", "fprintf fscanf"},
    {"iSs.", "sprintf"},
    {"iSLs.", "snprintf"},
};

/* Known only with the prefix __builtin_. */
static const struct family builtins[] = {
    {"F", "inf huge_val"},
    {"Fs", "nans"},
    {"FFi", "powi"},
    {"iT", "isfinite isnormal isinf_sign issignaling issubnormal iszero"},
    {"iRR", "isgreater isgreaterequal isless islessequal islessgreater isunordered iseqsig"},
    {"iiiiii?", "fpclassify"},
    {"ZTT", "complex"},
    {"lll", "expect"},
    {"llld", "expect_with_probability"},
    {"iu", "clz ctz popcount parity"},
    {"iL", "clzl ctzl popcountl parityl"},
    {"iQ", "clzll ctzll popcountll parityll"},
    {"ii", "clrsb"},
    {"il", "clrsbl"},
    {"iq", "clrsbll"},
    {"HH", "bswap16"},
    {"uu", "bswap32"},
    {"LL", "bswap64"},
    {"b???", "add_overflow sub_overflow mul_overflow add_overflow_p sub_overflow_p mul_overflow_p"},
    {"v", "trap unreachable"},
    {"v?", "assume va_end"},
    {"v?.", "va_start"},
    {"v??", "va_copy"},
    {"vP.", "prefetch"},
    {"pPL.", "assume_aligned"},
    {"LPi", "object_size dynamic_object_size"},
    {"pu", "return_address frame_address"},
    {"i", "LINE va_arg_pack va_arg_pack_len"},
    {"s", "FILE FUNCTION"},
    {"is", "cpu_supports cpu_is"},
    {"TT.", "shuffle"},
    {"ppPLL", "__memcpy_chk __memmove_chk __mempcpy_chk"},
    {"ppiLL", "__memset_chk"},
};

static const struct family sync_builtins[] = {
    {"ETE.", "fetch_and_add fetch_and_sub fetch_and_or fetch_and_and fetch_and_xor fetch_and_nand add_and_fetch "
             "sub_and_fetch or_and_fetch and_and_fetch xor_and_fetch nand_and_fetch lock_test_and_set"},
    {"bTEE.", "bool_compare_and_swap"},
    {"ETEE.", "val_compare_and_swap"},
    {"vT.", "lock_release"},
    {"v", "synchronize"},
};

static const struct family atomic_builtins[] = {
    {"ETi", "load_n"},
    {"vTEi", "store_n"},
    {"ETEi", "exchange_n fetch_add fetch_sub fetch_and fetch_xor fetch_or fetch_nand add_fetch sub_fetch and_fetch "
             "xor_fetch or_fetch nand_fetch fetch_min fetch_max"},
    {"vT?i", "load store"},
    {"vT??i", "exchange"},
    {"bT?Ebii", "compare_exchange_n"},
    {"bT??bii", "compare_exchange"},
    {"bTi", "test_and_set"},
    {"vTi", "clear"},
    {"vi", "thread_fence signal_fence"},
    {"bL?", "always_lock_free is_lock_free"},
};

static const struct family clang_atomic_builtins[] = {
    {"vTE", "init"},
    {"ETi", "load"},
    {"vTEi", "store"},
    {"ETEi", "exchange"},
    {"ET?i", "fetch_add fetch_sub fetch_and fetch_xor fetch_or fetch_nand fetch_min fetch_max"},
    {"bT?Eii", "compare_exchange_strong compare_exchange_weak"},
    {"vi", "thread_fence signal_fence"},
    {"bL", "is_lock_free"},
};

static const struct {
    const char *prefix;
    const struct family *families;
    int count;
} groups[] = {
    {"", library, COUNT_OF(library)},
    {"__builtin_", library, COUNT_OF(library)},
    {"__builtin_", builtins, COUNT_OF(builtins)},
    {"__sync_", sync_builtins, COUNT_OF(sync_builtins)},
    {"__atomic_", atomic_builtins, COUNT_OF(atomic_builtins)},
    {"__c11_atomic_", clang_atomic_builtins, COUNT_OF(clang_atomic_builtins)},
};

static const struct {
    const char *suffix;
    enum type_kind kind;
} precisions[] = {{"", TYPE_DOUBLE},       {"f", TYPE_FLOAT},    {"l", TYPE_LDOUBLE},   {"f16", TYPE_FLOAT16},
                  {"f32", TYPE_FLOAT},     {"f64", TYPE_DOUBLE}, {"f32x", TYPE_DOUBLE}, {"f64x", TYPE_LDOUBLE},
                  {"f128", TYPE_FLOAT128}, {"q", TYPE_FLOAT128}};

struct match {
    const char *signature;
    const struct type *precision;
    expr_list arguments;
};

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

bool is_builtin_name(const char *name)
{
    for (int i = 0; i < COUNT_OF(groups); i++)
        if (*groups[i].prefix && has_prefix(name, groups[i].prefix))
            return true;
    return false;
}

static bool match_family(const struct family *family, const char *name, struct match *match)
{
    int suffixes = strpbrk(family->signature, "FC") ? COUNT_OF(precisions) : 1;
    for (const char *word = family->names; *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        if (strncmp(name, word, length) == 0)
            for (int i = 0; i < suffixes; i++)
                if (strcmp(name + length, precisions[i].suffix) == 0) {
                    match->signature = family->signature;
                    match->precision = type_basic(precisions[i].kind);
                    return true;
                }
        word += length;
    }
    return false;
}

static bool match_name(const char *name, struct match *match)
{
    for (int i = 0; i < COUNT_OF(groups); i++)
        if (has_prefix(name, groups[i].prefix))
            for (int j = 0; j < groups[i].count; j++)
                if (match_family(&groups[i].families[j], name + strlen(groups[i].prefix), match))
                    return true;
    return false;
}

static const struct type *argument_type(const struct match *match, int position)
{
    return position < match->arguments.count ? type_decayed(match->arguments.items[position]->type)
                                             : type_basic(TYPE_UNKNOWN);
}

static const struct type *letter_type(char letter, const struct match *match, int position)
{
    static const enum type_kind kinds[] = {
        ['v'] = TYPE_VOID,   ['b'] = TYPE_BOOL,   ['H'] = TYPE_USHORT,  ['i'] = TYPE_INT,
        ['u'] = TYPE_UINT,   ['l'] = TYPE_LONG,   ['L'] = TYPE_ULONG,   ['q'] = TYPE_LLONG,
        ['Q'] = TYPE_ULLONG, ['d'] = TYPE_DOUBLE, ['e'] = TYPE_LDOUBLE, ['p'] = TYPE_VOID,
        ['P'] = TYPE_VOID,   ['S'] = TYPE_CHAR,   ['s'] = TYPE_CHAR,    ['I'] = TYPE_INT};
    const struct type *first = argument_type(match, 0);
    switch (letter) {
    case 'p':
    case 'S':
    case 'I':
        return type_pointer(type_basic(kinds[(int)letter]));
    case 'P':
    case 's':
        return type_pointer(type_qualified(type_basic(kinds[(int)letter]), QUALIFIER_CONST));
    case 'F':
        return match->precision;
    case 'C':
        return type_complex(match->precision);
    case 'G':
        return type_pointer(match->precision);
    case '?':
        return argument_type(match, position);
    case 'T':
        return first;
    case 'E':
        return first->kind == TYPE_POINTER ? type_unqualified(first->base) : type_basic(TYPE_UNKNOWN);
    case 'R':
        return type_common(first, argument_type(match, 1));
    case 'Z':
        return type_is_floating(first) ? type_complex(first) : type_basic(TYPE_UNKNOWN);
    default:
        return type_basic(kinds[(int)letter]);
    }
}

const struct type *implicit_function_type(const char *name, expr_list arguments, bool *is_generic)
{
    struct type *function = NEW(struct type, .kind = TYPE_FUNCTION);
    struct match match = {.arguments = arguments};
    if (!match_name(name, &match)) {
        /* What an unlisted builtin does to its arguments is not known either, so they stay as they are. */
        *is_generic = is_builtin_name(name);
        function->base = type_basic(*is_generic ? TYPE_UNKNOWN : TYPE_INT);
        for (int i = 0; *is_generic && i < arguments.count; i++)
            LIST_PUSH(function->parameters, argument_type(&match, i));
        return function;
    }
    *is_generic = strpbrk(match.signature, "?TERZ");
    function->has_prototype = true;
    function->is_variadic = strchr(match.signature, '.');
    function->base = letter_type(match.signature[0], &match, 0);
    for (const char *letter = match.signature + 1; *letter && *letter != '.'; letter++)
        LIST_PUSH(function->parameters, letter_type(*letter, &match, function->parameters.count));
    return function;
}
