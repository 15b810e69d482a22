/* local_shape.c: the type of an array's local storage. A length or an origin is a constant where it is the same on
 * every node and known now: along an axis that is not split, or one that is cut into equal blocks. */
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
