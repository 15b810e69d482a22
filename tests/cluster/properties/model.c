#include "model.h"

#include <xmp.h>

/* The owner of a cell, straight from the standard's table. */
static int owner_of(const struct model_dimension *dimension, long cell)
{
    long k = cell - dimension->cells.lower;
    long extent = dimension->cells.upper - dimension->cells.lower + 1;
    const ferry_format *format = &dimension->format;
    int owner = 0;
    if (format->kind == FERRY_FORMAT_BLOCK)
        owner = (int)(k / (format->has_width ? format->width : (extent + dimension->parts - 1) / dimension->parts));
    if (format->kind == FERRY_FORMAT_CYCLIC)
        owner = (int)(k / (format->has_width ? format->width : 1) % dimension->parts);
    while (format->kind == FERRY_FORMAT_GBLOCK && k >= dimension->sizes[owner])
        k -= dimension->sizes[owner++];
    return owner;
}

static void draw_format(struct model_dimension *dimension)
{
    long extent = dimension->cells.upper - dimension->cells.lower + 1;
    ferry_format *format = &dimension->format;
    format->has_width = format->kind != FERRY_FORMAT_WHOLE && format->kind != FERRY_FORMAT_GBLOCK && draw(0, 1);
    format->width = format->kind == FERRY_FORMAT_CYCLIC ? draw(1, 3) : (extent - 1) / dimension->parts + draw(1, 3);
    for (int part = 0; part < dimension->parts; part++) {
        dimension->sizes[part] = (int)(part + 1 == dimension->parts ? extent : draw(0, extent * 2 / 3));
        extent -= dimension->sizes[part];
    }
    format->sizes = dimension->sizes;
    format->size_bytes = sizeof *dimension->sizes;
}

/* A grid over all ranks, over the last few in falling order, or over each row of two. */
static void draw_nodes(struct model *model)
{
    int size = draw(0, 3) ? ranks : (int)draw(1, ranks);
    int rows = 2 * size <= ranks && ranks % 2 == 0 && draw(0, 2) ? 2 : 1;
    bool is_subset = size < ranks || !draw(0, 5);
    int place = is_subset ? ranks / rows - 1 - me % (ranks / rows) : me;
    model->has_me = place < size;

    long extents[AXES + 1];
    int node_rank = 0;
    int always_split = (int)draw(0, model->template_rank - 1);
    for (int i = 0; i < model->template_rank; i++) {
        static const int kinds[] = {FERRY_FORMAT_WHOLE, FERRY_FORMAT_BLOCK, FERRY_FORMAT_BLOCK, FERRY_FORMAT_CYCLIC,
                                    FERRY_FORMAT_GBLOCK};
        model->dimensions[i].format.kind = kinds[draw(i == always_split, 4)];
    }
    for (int i = 0; i <= AXES; i++)
        model->dimensions[i].parts = 1;
    for (int left = size, factor = 2; left > 1; left /= factor) {
        while (left % factor)
            factor++;
        int i = (int)draw(0, model->template_rank - 1);
        model->dimensions[model->dimensions[i].format.kind == FERRY_FORMAT_WHOLE ? always_split : i].parts *= factor;
    }
    for (int i = 0; i < model->template_rank; i++)
        if (model->dimensions[i].format.kind != FERRY_FORMAT_WHOLE)
            extents[node_rank++] = model->dimensions[i].parts;
    for (int i = model->template_rank - 1; i >= 0; place /= model->dimensions[i--].parts)
        model->dimensions[i].own_part = place % model->dimensions[i].parts;

    ferry_nodes *all = ferry_nodes_create(HERE, "all", 2, (long[]){rows, FERRY_EXTENT_FREE}, FERRY_NODES_ENTIRE, NULL);
    ferry_reference subset = {
        all,
        (ferry_subscript[]){{.kind = FERRY_SUB_OWN}, {FERRY_SUB_RANGE | FERRY_SUB_COUNT, ranks / rows - 1, size, -1}}};
    model->nodes =
        ferry_nodes_create(HERE, "p", node_rank, extents, is_subset ? FERRY_NODES_SUBSET : FERRY_NODES_ENTIRE, &subset);
    ferry_descriptor_release(&all);
}

static void draw_axis(struct model *model, struct model_axis *axis, long least_extent, unsigned *taken)
{
    axis->extent = draw(least_extent, MOST_EXTENT);
    axis->dimension = (int)draw(0, model->template_rank - 1);
    if (*taken & 1U << axis->dimension)
        axis->dimension = (axis->dimension + 1) % model->template_rank;
    if (*taken & 1U << axis->dimension || !draw(0, 7))
        axis->dimension = FERRY_AXIS_COLLAPSED;
    bool is_cyclic = false;
    if (axis->dimension != FERRY_AXIS_COLLAPSED) {
        struct model_dimension *dimension = &model->dimensions[axis->dimension];
        *taken |= 1U << axis->dimension;
        axis->offset = draw(-2, 2);
        dimension->cells.lower = axis->offset - draw(0, 1) * draw(0, 4);
        dimension->cells.upper = axis->offset + axis->extent - 1 + draw(0, 1) * draw(0, 4);
        is_cyclic = dimension->format.kind == FERRY_FORMAT_CYCLIC;
    }
    axis->is_full = !draw(0, 7);
    axis->below = is_cyclic || axis->is_full ? 0 : draw(0, 3);
    axis->above = is_cyclic || axis->is_full ? 0 : draw(0, 3);
}

void model_create(struct model *model, int rank, const long *least_extents, bool is_exposed)
{
    *model = (struct model){.rank = rank, .template_rank = (int)draw(rank > 1 ? rank - 1 : 1, rank + 1)};
    draw_nodes(model);
    for (int i = 0; i < model->template_rank; i++)
        model->dimensions[i].cells = (ferry_extent){1, draw(1, MOST_EXTENT)};
    unsigned taken = 0;
    ferry_alignment alignments[AXES];
    for (int i = 0; i < rank; i++) {
        struct model_axis *axis = &model->axes[i];
        draw_axis(model, axis, least_extents ? least_extents[i] : 1, &taken);
        alignments[i] = (ferry_alignment){axis->extent, axis->dimension, axis->offset, axis->below, axis->above};
        if (axis->is_full)
            alignments[i].shadow_below = alignments[i].shadow_above = FERRY_SHADOW_FULL;
    }
    ferry_extent extents[AXES + 1];
    ferry_format formats[AXES + 1];
    for (int i = 0; i < model->template_rank; i++) {
        draw_format(&model->dimensions[i]);
        extents[i] = model->dimensions[i].cells;
        formats[i] = model->dimensions[i].format;
    }
    model->template = ferry_template_create(HERE, "t", model->template_rank, extents);
    ferry_template_distribute(HERE, model->template, formats, model->nodes);
    model->array = ferry_array_create(HERE, "a", model->template, rank, alignments, sizeof(long), FERRY_TYPE_INT64);
    if (is_exposed)
        ferry_array_expose(model->array);
    model->layout = *ferry_array_allocate(HERE, model->array, 0, NULL);
}

void model_destroy(struct model *model)
{
    ferry_descriptor_release(&model->nodes);
    ferry_descriptor_release(&model->template);
    ferry_descriptor_release(&model->array);
}

bool owns_along(const struct model *model, int axis, long index)
{
    const struct model_axis *along = &model->axes[axis];
    if (!model->has_me || index < 0 || index >= along->extent)
        return false;
    if (along->dimension == FERRY_AXIS_COLLAPSED)
        return true;
    const struct model_dimension *dimension = &model->dimensions[along->dimension];
    return owner_of(dimension, index + along->offset) == dimension->own_part;
}

bool owns(const struct model *model, const long *index)
{
    bool all = true;
    for (int axis = 0; axis < model->rank; axis++)
        all &= owns_along(model, axis, index[axis]);
    return all;
}

bool stores(const struct model *model, const long *index)
{
    bool all = model->has_me;
    for (int i = 0; i < model->rank; i++) {
        const struct model_axis *axis = &model->axes[i];
        bool any = axis->is_full;
        for (long near = index[i] - axis->above; near <= index[i] + axis->below; near++)
            any |= owns_along(model, i, near);
        all &= any;
    }
    return all;
}

long *element(const struct model *model, const long *index)
{
    long offset = 0;
    for (int i = 0; i < model->rank; i++) {
        const ferry_axis_layout *axis = &model->layout.axes[i];
        long shifted = index[i] + axis->shift;
        offset += (shifted / axis->cycle * axis->width + shifted % axis->width) * axis->pitch;
    }
    long *found = (long *)model->layout.biased + offset;
    long *storage = model->layout.storage;
    require(found >= storage && found < storage + model->layout.elements, "an element lies within the storage");
    return found;
}

long value_of(int rank, const long *index, long generation)
{
    for (int i = 0; i < rank; i++)
        generation = generation * 100 + index[i] + 10;
    return generation;
}

void first_index(const struct model *model, long *index)
{
    for (int i = 0; i < model->rank; i++)
        index[i] = -model->axes[i].below;
}

bool next_index(const struct model *model, long *index)
{
    for (int i = model->rank - 1; i >= 0; i--) {
        if (++index[i] < model->axes[i].extent + model->axes[i].above)
            return true;
        index[i] = -model->axes[i].below;
    }
    return false;
}

/* ---- Layout ---- */

static void check_owners(const struct model *model, int i)
{
    const struct model_dimension *dimension = &model->dimensions[i];
    ferry_cells cells = ferry_owned_cells(HERE, model->template, i);
    for (long cell = dimension->cells.lower; cell <= dimension->cells.upper; cell++) {
        bool is_own = cell >= cells.first && cell <= cells.last && (cell - cells.first) % cells.cycle < cells.width;
        require(is_own == (model->has_me && owner_of(dimension, cell) == dimension->own_part),
                "a node knows its cells");
    }

    ferry_subscript subscripts[AXES + 1];
    for (int other = 0; other < model->template_rank; other++)
        subscripts[other] = (ferry_subscript){.kind = FERRY_SUB_OWN};
    long first = draw(dimension->cells.lower, dimension->cells.upper);
    long last = draw(dimension->cells.lower, dimension->cells.upper);
    long step = draw(1, 4) * (last < first ? -1 : 1);
    subscripts[i] = (ferry_subscript){FERRY_SUB_RANGE | FERRY_SUB_LAST, first, last, step};
    unsigned owners = 0;
    for (long cell = first; step > 0 ? cell <= last : cell >= last; cell += step)
        owners |= 1U << owner_of(dimension, cell);
    int begun = ferry_task_begin(HERE, &(ferry_reference){model->template, subscripts});
    require(begun == (model->has_me && owners >> dimension->own_part & 1), "a task runs on the owners");
    require(!begun || xmp_num_nodes() == __builtin_popcount(owners), "a task has only the owners");
    ferry_task_end(&begun);
}

void check_layout(void)
{
    struct model model;
    model_create(&model, (int)draw(1, AXES), NULL, false);
    for (int i = 0; i < model.template_rank; i++)
        check_owners(&model, i);
    long index[AXES];
    long *expected = model.layout.storage;
    first_index(&model, index);
    do {
        if (stores(&model, index))
            require(element(&model, index) == expected++, "elements are stored in rising order, without gaps");
    } while (next_index(&model, index));
    model_destroy(&model);
}
