/* gpu_library.c: calls of the library functions that prelude/libc.inc gives a GPU. To the analyses they stay unknown
 * calls, as they are on a CPU. */
#include "emit/printer.h"
#include "ir/tree.h"

#include <string.h>

extern const char embedded_libc_inc[];

enum { RANDOM_STREAMS = 65536 };
enum state { NO_STATE, STREAMS, HEAP };

static const struct {
    const char *names;
    enum state state; /* its first argument */
    bool needs_cuda;  /* OpenCL does not promise that a thread goes on while another waits */
} functions[] = {
    {" rand_r erand48 nrand48 jrand48 omp_init_allocator omp_destroy_allocator ", NO_STATE, false},
    {" rand srand random srandom drand48 lrand48 mrand48 srand48 ", STREAMS, false},
    {" malloc calloc realloc aligned_alloc free omp_alloc omp_calloc omp_realloc omp_aligned_alloc omp_aligned_calloc"
     " omp_free ",
     HEAP, false},
    {" omp_init_lock omp_init_lock_with_hint omp_destroy_lock omp_set_lock omp_unset_lock omp_test_lock"
     " omp_init_nest_lock omp_init_nest_lock_with_hint omp_destroy_nest_lock omp_set_nest_lock omp_unset_nest_lock"
     " omp_test_nest_lock ",
     NO_STATE, true},
};

struct symbol *program_global(struct module *module, const char *name, const struct type *type, const struct token *at)
{
    LIST_EACH(global, module->globals)
        if (!strcmp((*global)->name, name))
            return *global;
    struct symbol *global = new_variable(name, type, at);
    global->has_static_storage = global->is_defined = facts_of(global)->is_resident = true;
    global->linkage = LINKAGE_EXTERNAL;
    return global;
}

void add_gpu_helper(struct output *output, struct text *part, const char *text)
{
    LIST_EACH(known, output->helpers)
        if (*known == text)
            return;
    LIST_PUSH(output->helpers, text);
    text_add(part, text);
}

static const char *spell_state(struct printer *printer, enum state state, const struct token *at)
{
    const struct type *word = type_basic(TYPE_ULONG);
    struct module *module = printer->output->module;
    return spell_global(
        printer, state == HEAP ? program_global(module, HEAP_GLOBAL, word, at)
                               : program_global(module, "ferry_random_streams", type_array(word, RANDOM_STREAMS), at));
}

bool print_gpu_library_call(struct printer *printer, const struct expr *call, const struct symbol *callee)
{
    int row = 0;
    while (row < COUNT_OF(functions) && !strstr(functions[row].names, arena_format(" %s ", callee->name)))
        row++;
    /* The host could not reach the blocks of a program whose heap is shared. */
    if (row == COUNT_OF(functions) || !is_library_symbol(callee) ||
        (functions[row].needs_cuda && printer->language != LANGUAGE_CUDA) ||
        (functions[row].state == HEAP && printer->output->module->is_managed))
        return false;
    add_gpu_helper(printer->output, &printer->output->prototypes, embedded_libc_inc);
    put(printer, "($T)ferry_$s(", call->type, callee->name);
    if (functions[row].state)
        put(printer, "(FERRY_WORDS)$s", spell_state(printer, functions[row].state, call->first));
    for (int i = 1; i < call->operands.count; i++)
        put(printer, i > 1 || functions[row].state ? ", $E" : "$E", call->operands.items[i]);
    put(printer, ")");
    return true;
}
