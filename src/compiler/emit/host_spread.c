#include "emit/host_spread.h"

#include "ir/tree.h"
#include "spread/request.h"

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

static void print_reduced(struct printer *printer, const struct kernel *kernel, const struct footprint *footprint)
{
    const struct region *fetching = printer->region;
    printer->region = NULL;
    const char *low =
        arena_format("(long)((ferry_size)%s - ferry_values.a%ld)", spell_item_begin(printer, footprint->reduced),
                     capture_number(kernel, footprint->variable));
    put(printer, "FERRY_USE_REDUCE, $s, 0, $s + (long)($s), 0, $d, $d, $d", low, low,
        spell_item_bytes(printer, footprint->reduced), (long)footprint->merge, (long)footprint->number,
        (long)footprint->number_bytes);
    printer->region = fetching;
}

static void print_bounds(struct printer *printer, const struct footprint *footprint)
{
    if (footprint->guard)
        put(printer, "!$E ? $s : ", footprint->guard,
            footprint->use == FERRY_USE_WRITE ? "FERRY_USE_WRITE_ANY" : "FERRY_USE_READ_ANY");
    put(printer, "$d", (long)footprint->use);
    const struct expr *bounds[] = {footprint->low, footprint->low_step, footprint->high, footprint->high_step};
    for (int i = 0; i < COUNT_OF(bounds); i++)
        put(printer, bounds[i] ? ", $E" : ", 0", bounds[i]);
}

static void print_footprint(struct printer *printer, const struct kernel *kernel, const struct footprint *footprint)
{
    put_indent(printer);
    put(printer, footprint->condition ? "if ($E) " : "", footprint->condition);
    put(printer, "ferry_footprints[ferry_loop.footprint_count++] = (ferry_footprint){$d, ",
        address_number(kernel, footprint->variable));
    if (footprint->stored && footprint->stored->kind == EXPR_NAME)
        put(printer, "(const void *)&$N, ", footprint->variable);
    else
        put(printer, footprint->stored ? "(const void *)&$E, " : "0, ", footprint->stored);
    if (footprint->reduced)
        print_reduced(printer, kernel, footprint);
    else
        print_bounds(printer, footprint);
    put(printer, "};\n");
}

void print_spread_launch(struct printer *printer, const struct kernel *kernel, const int *slots)
{
    const struct spread *spread = kernel->region->spread;
    put_line(printer, "static struct ferry_spread_history *ferry_history;");
    put_line(printer, "ferry_footprint ferry_footprints[$d];", spread->footprints.count + 1L);
    const struct region *fetching = printer->region;
    printer->region = NULL;
    put_line(printer, "ferry_spread ferry_loop = {$N, $E, $d, $d, $d, $d, $d, ferry_footprints, 0, &ferry_history};",
             spread->to, spread->chunk ? as_long(spread->chunk) : build_long(0, kernel->token), (long)spread->flags,
             spread->devices.first, spread->devices.count, (long)slots[capture_number(kernel, spread->from)],
             (long)slots[capture_number(kernel, spread->to)]);
    printer->region = fetching;
    put_open(printer, "if ($s.state && $N > 0)", printer->construct, spread->to);
    LIST_EACH(footprint, spread->footprints)
        print_footprint(printer, kernel, footprint);
    put_close(printer);
    put_line(printer, "ferry_launch_spread(&$s, &ferry_code, &ferry_this_call, &ferry_loop);", printer->construct);
}
