#include "emit/host_spread.h"

#include "ir/tree.h"
#include "plan/spread.h"

void print_spread_range(struct printer *printer, const struct spread *spread)
{
    put_line(printer, "$N = $E;", spread->to, spread->count);
}

static long capture_number(const struct kernel *kernel, const struct symbol *variable)
{
    return find_capture(kernel->captures, variable) - kernel->captures.items;
}

static long address_number(const struct kernel *kernel, const struct symbol *variable)
{
    long number = 0;
    for (const struct capture *capture = kernel->captures.items; capture->symbol != variable; capture++)
        number += capture->kind != CAPTURE_VALUE;
    return number;
}

static void print_reduced(struct printer *printer, const struct kernel *kernel, const struct slice *slice)
{
    const struct region *fetching = printer->region;
    printer->region = NULL;
    const char *low = arena_format("(long)((ferry_size)%s - ferry_values.a%ld)",
                                   spell_item_begin(printer, slice->reduced), capture_number(kernel, slice->variable));
    put(printer, "FERRY_USE_REDUCE, $s, 0, $s + (long)($s), 0", low, low, spell_item_bytes(printer, slice->reduced));
    printer->region = fetching;
}

static void print_bounds(struct printer *printer, const struct slice *slice)
{
    if (slice->guard)
        put(printer, "!$E ? $s : ", slice->guard,
            slice->use == FERRY_USE_WRITE ? "FERRY_USE_WRITE_ANY" : "FERRY_USE_READ_ANY");
    put(printer, "$d", (long)slice->use);
    const struct expr *bounds[] = {slice->low, slice->low_step, slice->high, slice->high_step};
    for (int i = 0; i < COUNT_OF(bounds); i++)
        put(printer, bounds[i] ? ", $E" : ", 0", bounds[i]);
}

static void print_slice(struct printer *printer, const struct kernel *kernel, const struct slice *slice)
{
    put_indent(printer);
    put(printer, slice->condition ? "if ($E) " : "", slice->condition);
    put(printer, "ferry_footprints[ferry_loop.footprint_count++] = (ferry_footprint){$d, ",
        address_number(kernel, slice->variable));
    if (slice->row)
        put(printer, "(const void *)(ferry_values.a$d + $E), $E, ", capture_number(kernel, slice->variable), slice->row,
            slice->row_step);
    else if (slice->stored && slice->stored->kind == EXPR_NAME)
        put(printer, "(const void *)&$N, 0, ", slice->variable);
    else
        put(printer, slice->stored ? "(const void *)&$E, 0, " : "0, 0, ", slice->stored);
    if (slice->reduced)
        print_reduced(printer, kernel, slice);
    else
        print_bounds(printer, slice);
    put(printer, ", $d, $d, $d};\n", (long)slice->merge, (long)slice->number, (long)slice->number_bytes);
}

void print_spread_launch(struct printer *printer, const struct kernel *kernel, const int *slots)
{
    const struct spread *spread = kernel->spread;
    put_line(printer, "static struct ferry_spread_history *ferry_history;");
    put_line(printer, "ferry_footprint ferry_footprints[$d];", spread->slices.count + 1L);
    const struct region *fetching = printer->region;
    printer->region = NULL;
    put_line(printer, "ferry_spread ferry_loop = {$N, $E, $d, $d, $d, $d, $d, ferry_footprints, 0, &ferry_history};",
             spread->to, spread->request.chunk ? as_long(spread->request.chunk) : build_long(0, kernel->token),
             (long)spread->request.flags | (kernel->region->defers_data ? 0 : FERRY_SPREAD_HELD),
             spread->request.devices.first, spread->request.devices.count,
             (long)slots[capture_number(kernel, spread->from)], (long)slots[capture_number(kernel, spread->to)]);
    printer->region = fetching;
    put_open(printer, "if ($s.state && $N > 0)", printer->construct, spread->to);
    LIST_EACH(slice, spread->slices)
        print_slice(printer, kernel, slice);
    put_close(printer);
    put_line(printer, "ferry_launch_spread(&$s, &ferry_code, &ferry_this_call, &ferry_loop);", printer->construct);
}
