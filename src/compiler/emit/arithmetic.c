#include "emit/arithmetic.h"

#include "ir/tree.h"

#include <string.h>

static bool find_errno(struct expr *expr, void *found)
{
    *(bool *)found |= called_function(expr) && !strcmp(called_function(expr)->name, "__errno_location");
    return true;
}

static bool device_code_reads_errno(const struct module *module)
{
    bool found = false;
    const struct visitor finder = {.expr = find_errno, .context = &found};
    LIST_EACH(kernel, module->kernels)
        visit_stmt((*kernel)->body, &finder);
    LIST_EACH(routine, module->routines)
        visit_stmt((*routine)->body, &finder);
    return found;
}

void begin_device_arithmetic(const struct module *module, struct text *out)
{
    const struct options *options = module->options;
    if (options->host_is_clang) {
        text_add(out, options->no_contract ? "#pragma float_control(push)\n#pragma STDC FP_CONTRACT OFF\n" : "");
        return;
    }
    text_add(out, "#pragma GCC push_options\n");
    text_add(out,
             options->math_errno || device_code_reads_errno(module) ? "" : "#pragma GCC optimize(\"no-math-errno\")\n");
    text_add(out, options->trapping_math ? "" : "#pragma GCC optimize(\"no-trapping-math\")\n");
    /* Before version 12, gcc forgets such flags of the command line under this pragma. */
    text_add(out, options->no_contract ? "#pragma GCC optimize(\"fp-contract=off\")\n" : "");
    text_add(out, options->loose_aliasing ? "#pragma GCC optimize(\"no-strict-aliasing\")\n" : "");
}

void end_device_arithmetic(const struct module *module, struct text *out)
{
    if (!module->options->host_is_clang)
        text_add(out, "#pragma GCC pop_options\n");
    else if (module->options->no_contract)
        text_add(out, "#pragma float_control(pop)\n");
}

static bool may_set_errno(const char *name)
{
    static const char stems[] =
        " acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 exp10 expm1 fdim"
        " fma fmod hypot ilogb ldexp llrint llround log log10 log1p log2 logb lrint lround"
        " nextafter pow remainder scalbln scalbn sin sinh sqrt tan tanh tgamma ";
    int length = (int)strlen(name);
    return strstr(stems, arena_format(" %s ", name)) ||
           (name[length - 1] == 'f' && strstr(stems, arena_format(" %.*s ", length - 1, name)));
}

/* Both compilers fix for the whole file whether a builtin sets errno, but let a call be `const`: gcc through the type
 * of a pointer, and clang through a later declaration. clang gives the library's symbol the attributes of its first
 * use, so a plain use comes first. */
static void define_helper(struct output *output, const struct expr *call, const char *name, const char *helper)
{
    struct printer printer = {.output = output, .language = LANGUAGE_CPU, .text = &output->prototypes};
    struct text parameters = {0}, arguments = {0};
    for (int i = 1; i < call->operands.count; i++) {
        const char *type = spell_type(&printer, type_unqualified(call->operands.items[i]->type));
        text_format(&parameters, "%s%s a%d", i > 1 ? ", " : "", type, i);
        text_format(&arguments, "%sa%d", i > 1 ? ", " : "", i);
    }
    if (output->module->options->host_is_clang) {
        printer.text = &output->before_host_code;
        put(&printer, "extern $T $s_plain($s) __asm__(\"$s\");\n", call->type, helper, parameters.data, name);
        put(&printer, "static __attribute__((used)) void *const $s_use = (void *)$s_plain;\n", helper, helper);
        printer.text = &output->prototypes;
        put(&printer, "extern $T __builtin_$s($s) __attribute__((const));\n", call->type, name, parameters.data);
    }
    put(&printer, "static __inline__ __attribute__((always_inline, unused)) $T $s($s)\n{\n", call->type, helper,
        parameters.data);
    if (output->module->options->host_is_clang)
        put(&printer, "    return __builtin_$s($s);\n}\n", name, arguments.data);
    else
        put(&printer, "    $T (*pure)($s) __attribute__((const)) = (void *)__builtin_$s;\n    return pure($s);\n}\n",
            call->type, parameters.data, name, arguments.data);
}

const char *pure_math_function(struct output *output, const struct expr *call, const char *name)
{
    const struct options *options = output->module->options;
    if (options->math_errno || options->fast_math || !options->optimization || call->operands.count < 2 ||
        !type_is_floating(call->operands.items[1]->type) || !may_set_errno(name))
        return NULL;
    const char *helper = arena_format("ferry_pure_%s", name);
    LIST_EACH(known, output->helpers)
        if (!strcmp(*known, helper))
            return helper;
    if (device_code_reads_errno(output->module))
        return NULL;
    LIST_PUSH(output->helpers, helper);
    define_helper(output, call, name, helper);
    return helper;
}
