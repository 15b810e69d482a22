/* constants.c: the parts of a mapping that are the same on every node and known now. As constants they let the host
 * compiler fold addresses and unroll loops, as it does in the sequential program. */
#include "dialects/xcalable/spell.h"

/* Null gives 0. */
static bool is_constant(const struct expr *expr, long *out)
{
    *out = 0;
    return !expr || constant_integer(expr, out);
}

static bool known_cells(const struct index_space *template, int dimension, long *first, long *count)
{
    const struct xmp_subscript *extent = &template->shape.subscripts.items[dimension];
    if (extent->kind == SUBSCRIPT_INDEX) {
        *first = template->shape.is_round;
        return constant_integer(extent->first, count);
    }
    if (!extent->limit || !is_constant(extent->first, first) || !constant_integer(extent->limit, count))
        return false;
    *count += template->shape.is_round ? 1 - *first : 0;
    return true;
}

/* Among how many nodes the dimension is split. 0 if that is unknown, or if some node may be left out. */
static long known_parts(const struct index_space *template, int dimension)
{
    const struct index_space *nodes = template->onto;
    if (nodes->subset.target || nodes->takes_executing)
        return 0;
    if (template->formats.items[dimension].kind == FORMAT_WHOLE)
        return 1;
    int axis = 0;
    for (int i = 0; i < dimension; i++)
        axis += template->formats.items[i].kind != FORMAT_WHOLE;
    long parts;
    return is_constant(nodes->shape.subscripts.items[axis].first, &parts) ? parts : 0;
}

struct known_axis known_axis(const struct mapped_array *array, const struct axis *axis)
{
    struct known_axis known = {.stored = -1};
    long length = axis->type->kind == TYPE_ARRAY ? axis->type->length : -1, below, above, first, count, offset;
    enum format_kind format = axis_format(array, axis);
    if (!is_constant(axis->shadow.below, &below) || !is_constant(axis->shadow.above, &above))
        return known;
    bool is_full = axis->has_shadow && !axis->shadow.below;
    long parts = is_full || format == FORMAT_WHOLE ? 1 : known_parts(array->with, axis->dimension);
    if (parts == 1 && (is_full || format != FORMAT_CYCLIC))
        return (struct known_axis){length > 0 ? below + length + above : -1, -below, true};
    bool is_even = parts > 1 && format == FORMAT_BLOCK && !array->with->formats.items[axis->dimension].argument &&
                   known_cells(array->with, axis->dimension, &first, &count) && count == length && count % parts == 0 &&
                   is_constant(axis->offset, &offset) && offset == first;
    if (is_even)
        known.stored = below + length / parts + above;
    return known;
}

struct cell_range {
    long low, high;
};

/* The cells between the loop's bounds, counted from the dimension's first, of which there are `*count`. */
static bool known_range(const struct loop_mapping *loop, long *count, struct cell_range *out)
{
    const struct dimension *header = loop->header;
    long first, shift, start, bound;
    if (!loop->space->is_template || !known_cells(loop->space, loop->dimension, &first, count) ||
        !is_constant(loop->offset, &shift) || !constant_integer(header->first, &start) ||
        !constant_integer(header->bound, &bound))
        return false;
    long end = bound - (header->test == OP_LESS) + (header->test == OP_GREATER);
    *out = (struct cell_range){(loop_rises(header) ? start : end) + shift - first,
                               (loop_rises(header) ? end : start) + shift - first};
    return true;
}

bool owns_all_iterations(const struct loop_mapping *loop)
{
    long count;
    struct cell_range range;
    return known_range(loop, &count, &range) && known_parts(loop->space, loop->dimension) == 1 && range.low >= 0 &&
           range.high < count;
}

count_list known_counts(const struct loop_mapping *loop)
{
    count_list counts = {0};
    long count;
    struct cell_range range;
    if (!known_range(loop, &count, &range))
        return counts;
    const struct format *format = &loop->space->formats.items[loop->dimension];
    long parts = format->kind == FORMAT_BLOCK && !format->argument ? known_parts(loop->space, loop->dimension) : 0;
    for (long part = 0; part < parts; part++) {
        long width = (count + parts - 1) / parts, low = part * width, end = low + width < count ? low + width : count;
        long own = (end <= range.high ? end : range.high + 1) - (low > range.low ? low : range.low);
        own = own > 0 ? own : 0;
        bool is_new = true;
        LIST_EACH(known, counts)
            is_new &= *known != own;
        if (is_new)
            LIST_PUSH(counts, own);
    }
    return counts;
}
