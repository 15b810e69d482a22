/* host_time_loop.c: puts a launch off, if it is in a time loop. */
#include "emit/host.h"
#include "ir/tree.h"
#include "plan/spread.h"

static void print_slice(struct printer *printer, const struct kernel *kernel, const struct slice *slice,
                        const int *slots)
{
    const struct capture *capture = find_capture(kernel->captures, slice->variable);
    long number = capture - kernel->captures.items;
    put_indent(printer);
    put(printer, slice->condition ? "if ($E) {" : "{", slice->condition);
    put(printer, slice->guard ? " ferry_may_wait &= !!($E);" : "", slice->guard);
    put(printer, " ferry_slices[ferry_slice_count++] = (ferry_slice){");
    if (slice->stored)
        put(printer, "(ferry_size)$E", slice->stored);
    else
        put(printer, "ferry_values.a$d", number);
    if (!slice->stored && capture->kind == CAPTURE_REFERENCE && !slice->variable->has_static_storage) {
        put(printer, ", 0, 0, sizeof $N, 0, 0, $d}; }\n", slice->variable, (long)slots[number]);
        return;
    }
    const struct expr *bounds[] = {slice->low, slice->low_step, slice->high, slice->high_step};
    for (int i = 0; i < COUNT_OF(bounds); i++)
        put(printer, bounds[i] ? ", $E" : ", 0", bounds[i]);
    put(printer, ", $d, 0}; }\n", (long)(slice->use == FERRY_USE_WRITE));
}

static void print_addition(struct printer *printer, const struct kernel *kernel, const int *slots)
{
    const struct postponed *postponed = kernel->postponed;
    put_open(printer, "if (!$s.state && ferry_this_call.work - 1 >= FERRY_LEAST_POSTPONED_WORK)", printer->construct);
    put_line(printer, "ferry_slice ferry_slices[$d];", postponed->slices.count + 1L);
    put_line(printer, "int ferry_slice_count = 0;");
    put_line(printer, "ferry_may_wait = 1;");
    LIST_EACH(slice, postponed->slices)
        print_slice(printer, kernel, slice, slots);
    put_line(printer, "ferry_this_call.cpu_iterations = $E;", postponed->iterations);
    put_line(printer,
             "ferry_may_wait = ferry_may_wait && ferry_postpone(&ferry_code, &ferry_this_call, $E, ferry_slices, "
             "ferry_slice_count);",
             postponed->count);
    put_close(printer);
}

void print_postponement(struct printer *printer, const struct kernel *kernel, const int *slots)
{
    const struct region *fetching = printer->region;
    printer->region = NULL;
    put_line(printer, "int ferry_may_wait = 0;");
    if (kernel->postponed->iterations)
        print_addition(printer, kernel, slots);
    put_line(printer, "if (!ferry_may_wait && ferry_postponed_launches) ferry_run_postponed();");
    put_line(printer, "if (!ferry_may_wait)");
    printer->region = fetching;
}
