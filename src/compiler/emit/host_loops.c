/* host_loops.c: calls the kernel of a nest that was outlined from host code. The nest's own text follows, and runs
 * where the runtime declines. */
#include "emit/host.h"
#include "target.h"

/* A scalar whose address is taken would stay in memory in all of its function, so the kernel changes a copy. */
static bool is_changed_scalar(const struct capture *capture)
{
    return capture->kind == CAPTURE_REFERENCE && type_is_scalar(capture->symbol->type);
}

void print_host_loop_call(struct printer *printer, const struct region *region)
{
    const struct kernel *kernel = region->plan->construct->kernel;
    long version = cpu_version_count(printer->output->module->options, kernel->widest_cpu) - 1;
    put_line(printer, "static const ferry_kernel ferry_code = {.cpu = {[$d] = ferry_kernel_$s}};", version,
             kernel->name);
    put_indent(printer);
    put(printer, "struct ");
    print_argument_members(printer, kernel);
    put(printer, " ferry_values;\n");
    for (long i = 0; i < kernel->captures.count; i++) {
        const struct capture *capture = &kernel->captures.items[i];
        if (is_changed_scalar(capture))
            put_line(printer, "__auto_type ferry_copy$d = $N; ferry_values.a$d = (ferry_size)&ferry_copy$d;", i,
                     capture->symbol, i, i);
        else
            put_line(printer, "ferry_values.a$d = $s$s$N;", i, capture->kind == CAPTURE_VALUE ? "" : "(ferry_size)",
                     capture->kind == CAPTURE_REFERENCE ? "&" : "", capture->symbol);
    }
    put_line(printer, "ferry_values.thread_limit = 1;");
    put_indent(printer);
    put(printer, "if (ferry_run_host_loop(&ferry_code, &ferry_values.frame, 0");
    LIST_EACH(size, kernel->compiled->pieces[LANGUAGE_CPU].gang_scratch)
        put(printer, " + $E", *size);
    put(printer, "))\n");
    put_open(printer, "");
    for (long i = 0; i < kernel->captures.count; i++)
        if (is_changed_scalar(&kernel->captures.items[i]))
            put_line(printer, "$N = ferry_copy$d;", kernel->captures.items[i].symbol, i);
    put_close(printer);
    put_line(printer, "else");
}
