#include "cluster/geometry/dimension.h"

static long cycle_of(const ferry_dimension *dimension)
{
    return dimension->width * dimension->parts;
}

/* The last part that starts at or before `offset`, which skips those that are empty. */
static int gblock_owner(const ferry_dimension *dimension, long offset)
{
    int low = 0;
    for (int high = dimension->parts; high - low > 1;) {
        int middle = low + (high - low) / 2;
        if (dimension->starts[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int ferry_dimension_owner(const ferry_dimension *dimension, long cell)
{
    long offset = cell - dimension->lower;
    if (dimension->format == FERRY_FORMAT_WHOLE)
        return 0;
    if (dimension->format == FERRY_FORMAT_GBLOCK)
        return gblock_owner(dimension, offset);
    return (int)(offset / dimension->width % dimension->parts);
}

ferry_cells ferry_dimension_cells(const ferry_dimension *dimension, int part)
{
    ferry_cells cells = {dimension->lower, dimension->upper, 1, 1};
    if (dimension->format == FERRY_FORMAT_GBLOCK) {
        cells.first += dimension->starts[part];
        cells.last = dimension->lower + dimension->starts[part + 1] - 1;
    } else if (dimension->format == FERRY_FORMAT_BLOCK) {
        cells.first = ferry_least(cells.first + part * dimension->width, cells.last + 1);
        cells.last = ferry_least(cells.first + dimension->width - 1, cells.last);
    } else if (dimension->format == FERRY_FORMAT_CYCLIC) {
        cells.first += part * dimension->width;
        cells.width = dimension->width;
        cells.cycle = cycle_of(dimension);
    }
    return cells;
}

long ferry_dimension_owned_below(const ferry_dimension *dimension, int part, long cell)
{
    ferry_cells cells = ferry_dimension_cells(dimension, part);
    long span = ferry_most(ferry_least(cell, cells.last + 1) - cells.first, 0);
    return span / cells.cycle * cells.width + ferry_least(span % cells.cycle, cells.width);
}

ferry_extent ferry_dimension_chunk(const ferry_dimension *dimension, long cell)
{
    if (dimension->parts == 1)
        return (ferry_extent){dimension->lower, dimension->upper};
    if (dimension->format == FERRY_FORMAT_GBLOCK) {
        ferry_cells cells = ferry_dimension_cells(dimension, ferry_dimension_owner(dimension, cell));
        return (ferry_extent){cells.first, cells.last};
    }
    long first = cell - (cell - dimension->lower) % dimension->width;
    return (ferry_extent){first, ferry_least(first + dimension->width - 1, dimension->upper)};
}

/* How far it is from `cell` to the nearest owned one in the direction of `step`; negative if there is none. */
static long distance_to_owned(ferry_cells owned, long cell, long step)
{
    long nearest = step > 0 ? ferry_most(cell, owned.first) : ferry_least(cell, owned.last);
    if (nearest < owned.first || nearest > owned.last)
        return -1;
    long phase = (nearest - owned.first) % owned.cycle;
    if (phase >= owned.width)
        nearest += step > 0 ? owned.cycle - phase : owned.width - 1 - phase;
    return nearest > owned.last ? -1 : labs(nearest - cell);
}

long ferry_dimension_next_owned(const ferry_dimension *dimension, int part, ferry_sequence cells, long k)
{
    ferry_cells owned = ferry_dimension_cells(dimension, part);
    long stride = labs(cells.step);
    /* The pattern repeats within a cycle of jumps, so a step that never lands on the part ends the search there. */
    for (long jumps = 0; k < cells.count && jumps <= owned.cycle; jumps++) {
        long distance = distance_to_owned(owned, ferry_sequence_at(cells, k), cells.step);
        if (distance <= 0)
            return distance == 0 ? k : cells.count;
        k += (distance + stride - 1) / stride;
    }
    return cells.count;
}

long ferry_dimension_run(const ferry_dimension *dimension, ferry_sequence cells, long k)
{
    long cell = ferry_sequence_at(cells, k);
    ferry_extent chunk = ferry_dimension_chunk(dimension, cell);
    long room = cells.step > 0 ? chunk.upper - cell : cell - chunk.lower;
    return ferry_least(room / labs(cells.step) + 1, cells.count - k);
}
