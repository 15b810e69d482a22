/* grid.c: hand-written kernels, and the tables through which the runtime launches them. */
#include "ir/grid.h"
#include "emit/printer.h"
#include "ir/tree.h"

/* CUDA runs the body as it stands. Its grid has three dimensions, and scratch is numbered along all of them. */
static void print_cuda_grid(struct printer *printer, const struct grid *grid)
{
    const struct kernel *kernel = &grid->kernel;
    const long *bounds = grid->function->launch_bounds;
    put(printer, "FERRY_KERNEL ");
    if (bounds[0])
        put(printer, bounds[1] ? "__launch_bounds__($d, $d) " : "__launch_bounds__($d) ", bounds[0], bounds[1]);
    put_line(printer, "ferry_kernel_$s(const struct ferry_arguments_$s ferry_all)", kernel->name, kernel->name);
    put_open(printer, "");
    put_line(printer, "FERRY_ENTER_GRID(struct ferry_arguments_$s);", kernel->name);
    unpack_arguments(printer, kernel);
    print_homes(printer, &kernel->entries[FERRY_CUDA]);
    print_contents(printer, kernel->entries[FERRY_CUDA].body);
    put_close(printer);
}

struct piece print_grid(struct output *output, struct grid *grid)
{
    struct kernel *kernel = &grid->kernel;
    if (output->language != LANGUAGE_CUDA)
        return print_kernel(output, kernel, &kernel->compiled->versions);
    struct piece piece = {.flags = FERRY_CODE_KERNEL};
    struct printer printer = {
        .output = output, .language = LANGUAGE_CUDA, .piece = &piece, .text = &piece.text, .at = kernel->token};
    print_argument_struct(&printer, kernel);
    print_cuda_grid(&printer, grid);
    return piece;
}

static void print_size(struct printer *printer, expr_list sizes)
{
    put(printer, "0");
    LIST_EACH(size, sizes)
        put(printer, " + $E", *size);
    put(printer, ", ");
}

static void print_parameters(struct printer *printer, const struct kernel *kernel)
{
    struct printer unseen = *printer;
    unseen.text = &(struct text){0};
    const int *slots = print_argument_members(&unseen, kernel);
    put(printer, "    (const ferry_parameter[]){");
    for (int i = 0; i < kernel->captures.count; i++) {
        const struct symbol *variable = kernel->captures.items[i].symbol;
        put(printer, "{$s, $d, $d, $d}, ", text_quoted(variable->name), (long)slots[i], type_size(variable->type),
            (long)(variable->type->kind == TYPE_POINTER));
    }
    put(printer, "}, $d,\n", (long)kernel->captures.count);
}

void print_grid_table(struct printer *printer, const struct grid *grid)
{
    const struct kernel *kernel = &grid->kernel;
    const struct piece *pieces = kernel->compiled->pieces;
    const char *name = grid->function->name;
    put(printer, "static ferry_grid_kernel ferry_grid_of_$s = {\n", name);
    put(printer, "    {.module = &ferry_this_module, .code = $d, .cpu_flags = $d, .cpu = {", (long)kernel->number,
        (long)kernel->cpu.flags);
    for (int level = 0; level < kernel->compiled->versions; level++)
        put(printer, "ferry_kernel_$s_$d, ", kernel->name, (long)level);
    put(printer, "}},\n    {$s, $s, $d}, (void (*)(void))$s,\n", text_quoted(kernel->token->file->name),
        text_quoted(title_of(grid->function)), (long)kernel->token->line, name);
    print_parameters(printer, kernel);
    put(printer, "    sizeof(struct ferry_arguments_$s), $d, $d, $d, ", kernel->name, grid->shared_bytes,
        grid->function->launch_bounds[0], (long)holds_barrier(grid->gpu[FERRY_OPENCL]));
    print_size(printer, pieces[LANGUAGE_CPU].gang_scratch);
    put(printer, "{");
    for (int language = 0; language < FERRY_GPU_LANGUAGES; language++) {
        put(printer, "{");
        print_size(printer, pieces[language].gang_scratch);
        print_size(printer, pieces[language].thread_scratch);
        put(printer, "}, ");
    }
    put(printer, "}};\n");
    put(printer, "static void ferry_start_$s(void **values) { ferry_grid_start(&ferry_grid_of_$s, values); }\n", name,
        name);
    put(printer,
        "__attribute__((constructor(101))) static void ferry_load_$s(void) { ferry_grid_register(&ferry_grid_of_$s); "
        "}\n",
        name, name);
    put(printer,
        "__attribute__((destructor(101))) static void ferry_unload_$s(void) { "
        "ferry_grid_unregister(&ferry_grid_of_$s); }\n",
        name, name);
}
