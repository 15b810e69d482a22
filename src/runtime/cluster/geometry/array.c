/* array.c: how an aligned array lies in each node's memory. */
#include "cluster/geometry/mapping.h"

#include <stdint.h>

/* Whether the stored indices have gaps between them. */
static bool is_compacted(const ferry_axis *axis)
{
    return axis->cut.format == FERRY_FORMAT_CYCLIC && axis->cut.parts > 1 && !axis->is_full;
}

ferry_extent ferry_axis_owned(const ferry_axis *axis, int part)
{
    ferry_sequence up = {axis->shift, axis->extent, 1};
    ferry_sequence down = {axis->shift + axis->extent - 1, axis->extent, -1};
    long first = ferry_dimension_next_owned(&axis->cut, part, up, 0);
    if (first == axis->extent)
        return (ferry_extent){0, -1};
    return (ferry_extent){first, axis->extent - 1 - ferry_dimension_next_owned(&axis->cut, part, down, 0)};
}

static ferry_axis_layout lay_out_axis(const ferry_axis *axis, int part)
{
    ferry_axis_layout layout = {.extent = axis->extent, .stored = axis->extent, .cycle = 1, .width = 1};
    if (is_compacted(axis)) {
        layout.shift = axis->shift - axis->cut.lower;
        layout.width = axis->cut.width;
        layout.cycle = axis->cut.width * axis->cut.parts;
        layout.origin = ferry_dimension_owned_below(&axis->cut, part, axis->shift);
        layout.stored = ferry_dimension_owned_below(&axis->cut, part, axis->shift + axis->extent) - layout.origin;
    } else if (!axis->is_full) {
        ferry_extent owned = ferry_axis_owned(axis, part);
        layout.origin = owned.lower - axis->below;
        layout.stored = axis->below + owned.upper - owned.lower + 1 + axis->above;
    }
    return layout;
}

long ferry_axis_local(const ferry_axis *axis, int part, long index)
{
    if (axis->is_full)
        return index;
    if (!is_compacted(axis))
        return index + axis->below - ferry_most(ferry_dimension_cells(&axis->cut, part).first - axis->shift, 0);
    return ferry_dimension_owned_below(&axis->cut, part, index + axis->shift) -
           ferry_dimension_owned_below(&axis->cut, part, axis->shift);
}

static long set_pitches(ferry_axis_layout *axes, int rank)
{
    long elements = 1;
    for (int i = rank - 1; i >= 0; i--) {
        axes[i].pitch = elements;
        if (__builtin_mul_overflow(elements, axes[i].stored, &elements))
            return -1;
    }
    return elements;
}

long ferry_array_layout_at(const ferry_array *self, const ferry_coordinates *place, ferry_axis_layout *out)
{
    for (int i = 0; i < self->is.rank; i++)
        out[i] = lay_out_axis(&self->axes[i], ferry_axis_part(&self->axes[i], place));
    return set_pitches(out, self->is.rank);
}

static void check_axis(const ferry_site *site, const ferry_array *self, const ferry_axis *axis)
{
    const char *name = self->is.name;
    if (axis->extent < 0 || axis->below < 0 || axis->above < 0)
        ferry_job_fail(site, "'%s' has a negative %s", name, axis->extent < 0 ? "extent" : "shadow");
    long last = axis->shift + axis->extent - 1;
    if (axis->extent && (axis->shift < axis->cut.lower || last > axis->cut.upper))
        ferry_job_fail(site, "'%s' needs cells %ld to %ld of '%s', which has %ld to %ld", name, axis->shift, last,
                       self->with->is.name, axis->cut.lower, axis->cut.upper);
    if (axis->cut.format == FERRY_FORMAT_CYCLIC && (axis->below || axis->above))
        ferry_job_fail(site, "'%s' cannot have a shadow along a cyclic dimension, except '*'", name);
}

static ferry_axis settle_axis(const ferry_array *self, const ferry_alignment *declared, const long *extent)
{
    ferry_axis axis = {.extent = extent ? *extent : declared->extent,
                       .is_full = declared->shadow_below == FERRY_SHADOW_FULL,
                       .template_dimension = declared->dimension,
                       .offset = declared->offset};
    if (!axis.is_full) {
        axis.below = declared->shadow_below;
        axis.above = declared->shadow_above;
    }
    const ferry_dimension *dimension =
        declared->dimension == FERRY_AXIS_COLLAPSED ? NULL : &self->with->dimensions[declared->dimension];
    if (!extent && !axis.extent && dimension)
        axis.extent = dimension->upper - axis.offset + 1;
    if (dimension && dimension->format != FERRY_FORMAT_WHOLE) {
        axis.cut = *dimension;
        axis.shift = axis.offset;
    } else {
        axis.cut = (ferry_dimension){.upper = axis.extent - 1, .node_axis = -1, .parts = 1};
    }
    return axis;
}

void ferry_array_lay_out(const ferry_site *site, ferry_array *self, int count, const long *extents)
{
    ferry_template_require(site, self->with);
    int rank = self->is.rank;
    if (extents && count > rank)
        ferry_job_fail(site, "'%s' has %d dimensions, but is given %d extents", self->is.name, rank, count);
    for (int i = 0; i < rank; i++) {
        self->axes[i] = settle_axis(self, &self->declared[i], extents && i < count ? &extents[i] : NULL);
        check_axis(site, self, &self->axes[i]);
    }
    const ferry_nodes *nodes = self->with->nodes;
    ferry_array_layout_at(self, &nodes->me, self->layout.axes);
    for (int i = 0; i < rank && !nodes->has_me; i++)
        if (self->axes[i].cut.node_axis >= 0 && !self->axes[i].is_full)
            self->layout.axes[i].stored = 0;
    self->layout.elements = set_pitches(self->layout.axes, rank);
    if (self->layout.elements < 0 || (size_t)self->layout.elements > PTRDIFF_MAX / 2 / (self->element_bytes | 1))
        ferry_job_fail(site, "one node's part of '%s' is too large", self->is.name);
}

static bool is_same_cut(const ferry_dimension *a, const ferry_dimension *b)
{
    return a->lower == b->lower && a->upper == b->upper && a->format == b->format && a->node_axis == b->node_axis &&
           a->parts == b->parts && a->width == b->width &&
           (!a->starts || !b->starts || !memcmp(a->starts, b->starts, (size_t)a->parts * sizeof *a->starts));
}

bool ferry_array_is_mapped_like(const ferry_array *self, const ferry_array *like)
{
    const ferry_template *with = like->with;
    bool is_alike = self->is.rank == like->is.rank && self->element_bytes == like->element_bytes &&
                    (with == self->with ||
                     (ferry_template_is_fixed(with) && with->nodes && with->nodes->group == self->with->nodes->group));
    for (int i = 0; is_alike && i < self->is.rank; i++) {
        const ferry_axis *own = &self->axes[i];
        ferry_axis other = settle_axis(like, &like->declared[i], &own->extent);
        /* The compiler may take a row's length from its type, if it is not split or spans its template. */
        long length = like->declared[i].extent;
        bool is_typed = i > 0 && length && (other.cut.node_axis < 0 || length == other.cut.upper - other.cut.lower + 1);
        is_alike = own->below == other.below && own->above == other.above && own->is_full == other.is_full &&
                   own->shift == other.shift && is_same_cut(&own->cut, &other.cut) &&
                   (!is_typed || length == own->extent);
    }
    return is_alike;
}

void ferry_array_place(ferry_array *self, void *storage)
{
    long bias = 0;
    for (int i = 0; i < self->is.rank; i++)
        bias += self->layout.axes[i].origin * self->layout.axes[i].pitch;
    self->layout.storage = storage;
    self->layout.biased = (void *)((uintptr_t)storage - (uintptr_t)bias * self->element_bytes);
}

ferry_array *ferry_array_create(const ferry_site *site, const char *name, ferry_template *with, int rank,
                                const ferry_alignment *axes, ferry_size element_bytes, int type)
{
    ferry_array *self = ferry_descriptor_create(site, sizeof *self, FERRY_IS_ARRAY, name, rank);
    ferry_descriptor_set_parent(&self->is, with);
    self->with = with;
    self->element_bytes = element_bytes;
    self->type = type;
    memcpy(self->declared, axes, (size_t)rank * sizeof *axes);
    return self;
}

ferry_extent ferry_array_share(const ferry_array *self, int axis, long first, long count)
{
    const ferry_axis *along = &self->axes[axis];
    long stored = self->layout.axes[axis].stored;
    if (count <= 0 || stored == 0)
        return (ferry_extent){0, -1};
    int part = ferry_axis_part(along, &self->with->nodes->me);
    long end = first + count;
    long lower = first <= 0 ? 0 : ferry_most(ferry_axis_local(along, part, first), 0);
    long upper = (end >= along->extent ? stored : ferry_least(ferry_axis_local(along, part, end), stored)) - 1;
    return lower <= upper ? (ferry_extent){lower, upper} : (ferry_extent){0, -1};
}
