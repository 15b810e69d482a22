#include "emit/image.h"

#include "c/diagnostic.h"
#include "ir/tree.h"

struct closure {
    symbol_list seen;
    const struct symbol *outside;
    bool has_obstacle;
};

static void follow_calls(const struct piece *pieces, struct closure *closure)
{
    closure->has_obstacle |= pieces[LANGUAGE_CUDA].obstacle != NULL;
    LIST_EACH(callee, pieces[LANGUAGE_CPU].calls) {
        if (symbols_include(closure->seen, *callee))
            continue;
        LIST_PUSH(closure->seen, *callee);
        if (facts_of(*callee)->code->pieces)
            follow_calls(facts_of(*callee)->code->pieces, closure);
        else
            closure->outside = *callee;
    }
}

void add_to_image(struct text *cuda, const struct piece *pieces, const struct token *at)
{
    struct closure closure = {0};
    follow_calls(pieces, &closure);
    if (closure.has_obstacle)
        return;
    if (!closure.outside)
        text_format(cuda, "\n%s", text_string(&pieces[LANGUAGE_CUDA].text));
    else if ((pieces[LANGUAGE_CUDA].flags & FERRY_CODE_KERNEL) && !is_library_symbol(closure.outside))
        warning_at(at, "this calls '%s' of another file, so it will still need NVRTC at run time",
                   closure.outside->name);
}

/* Where the module's globals start is known only when it is loaded. The runtime then launches this kernel. */
static const char first_global[] = "__device__ int ferry_first_global;\n"
                                   "extern \"C\" __global__ void ferry_set_first_global(int first)\n"
                                   "{\n"
                                   "    ferry_first_global = first;\n"
                                   "}\n";

void print_image(const struct module *module, const char *cuda, struct text *out)
{
    const char *text =
        arena_format("%s#define FERRY_GLOBALS_%s ferry_first_global\n%s", first_global, module->id, cuda);
    struct text image = {0};
    if (!module->options->compile_cuda(module->options, text, &image)) {
        error_at(module->unit->source->tokens, "the kernels of this file cannot be embedded");
        return;
    }
    text_add(out, "__extension__ static const char ferry_image[] __attribute__((aligned(16))) = ");
    text_add_literal(out, image.data, image.length);
    text_add(out, ";\n__attribute__((constructor(102))) static void ferry_load_image(void)\n"
                  "{ ferry_register_image(&ferry_this_module, ferry_image, sizeof ferry_image - 1); }\n");
}
