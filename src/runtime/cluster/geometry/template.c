#include "cluster/geometry/mapping.h"

#include <stdint.h>

static void destroy_template(ferry_descriptor *descriptor)
{
    for (int i = 0; i < descriptor->rank; i++)
        free(((ferry_template *)descriptor)->dimensions[i].starts);
}

static void set_extents(const ferry_site *site, ferry_template *self, const ferry_extent *extents)
{
    for (int i = 0; i < self->is.rank; i++) {
        if (extents[i].upper < extents[i].lower - 1)
            ferry_job_fail(site, "'%s' cannot reach from %ld to %ld", self->is.name, extents[i].lower,
                           extents[i].upper);
        self->dimensions[i].lower = extents[i].lower;
        self->dimensions[i].upper = extents[i].upper;
    }
    self->has_extents = true;
}

static long size_at(const ferry_format *format, int part)
{
    switch (format->size_bytes) {
    case sizeof(int8_t):
        return ((const int8_t *)format->sizes)[part];
    case sizeof(int16_t):
        return ((const int16_t *)format->sizes)[part];
    case sizeof(int32_t):
        return ((const int32_t *)format->sizes)[part];
    default:
        return ((const int64_t *)format->sizes)[part];
    }
}

static void read_sizes(const ferry_site *site, const char *name, ferry_dimension *dimension, const ferry_format *format)
{
    if (format->size_count && format->size_count < dimension->parts)
        ferry_job_fail(site, "the gblock array of '%s' has %ld sizes for %d nodes", name, format->size_count,
                       dimension->parts);
    free(dimension->starts);
    dimension->starts = ferry_new(((size_t)dimension->parts + 1) * sizeof *dimension->starts);
    for (int part = 0; part < dimension->parts; part++) {
        long size = size_at(format, part);
        if (size < 0)
            ferry_job_fail(site, "the gblock array of '%s' has the negative size %ld", name, size);
        dimension->starts[part + 1] = dimension->starts[part] + size;
    }
}

static void read_format(const ferry_site *site, const char *name, ferry_dimension *dimension,
                        const ferry_format *format)
{
    if (format->has_width && format->width < 1)
        ferry_job_fail(site, "'%s' cannot be distributed in pieces of %ld", name, format->width);
    if (format->has_width)
        dimension->width = format->width;
    if (format->kind == FERRY_FORMAT_GBLOCK && format->sizes)
        read_sizes(site, name, dimension, format);
}

static void complete(const ferry_site *site, const char *name, ferry_dimension *dimension)
{
    long extent = dimension->upper - dimension->lower + 1;
    int parts = dimension->parts;
    if (!dimension->width)
        dimension->width = dimension->format == FERRY_FORMAT_BLOCK ? ferry_most((extent + parts - 1) / parts, 1) : 1;
    if (dimension->format == FERRY_FORMAT_BLOCK && dimension->width * parts < extent)
        ferry_job_fail(site, "block(%ld) on %d nodes does not cover the %ld cells of '%s'", dimension->width, parts,
                       extent, name);
    if (dimension->format == FERRY_FORMAT_GBLOCK && dimension->starts[parts] != extent)
        ferry_job_fail(site, "the gblock sizes add up to %ld, but '%s' has %ld cells", dimension->starts[parts], name,
                       extent);
}

bool ferry_template_is_fixed(const ferry_template *self)
{
    for (int i = 0; i < self->is.rank; i++)
        if (self->dimensions[i].format == FERRY_FORMAT_GBLOCK && !self->dimensions[i].starts)
            return false;
    return self->has_extents;
}

static void complete_if_known(const ferry_site *site, ferry_template *self)
{
    if (self->nodes && ferry_template_is_fixed(self))
        for (int i = 0; i < self->is.rank; i++)
            complete(site, self->is.name, &self->dimensions[i]);
}

void ferry_template_require(const ferry_site *site, const ferry_template *self)
{
    if (!self->nodes)
        ferry_job_fail(site, "the template '%s' is not distributed", self->is.name);
    if (!ferry_template_is_fixed(self))
        ferry_job_fail(site, "the template '%s' is used before template_fix", self->is.name);
}

ferry_template *ferry_template_create(const ferry_site *site, const char *name, int rank, const ferry_extent *extents)
{
    ferry_template *self = ferry_descriptor_create(site, sizeof *self, FERRY_IS_TEMPLATE, name, rank);
    self->is.destroy = destroy_template;
    if (extents)
        set_extents(site, self, extents);
    return self;
}

void ferry_template_distribute(const ferry_site *site, ferry_template *self, const ferry_format *formats,
                               ferry_nodes *onto)
{
    if (self->nodes)
        ferry_job_fail(site, "the template '%s' is distributed already", self->is.name);
    int split = 0;
    for (int i = 0; i < self->is.rank; i++)
        split += formats[i].kind != FERRY_FORMAT_WHOLE;
    if (split != onto->is.rank)
        ferry_job_fail(site, "%d dimensions of '%s' are distributed, but '%s' has %d", split, self->is.name,
                       onto->is.name, onto->is.rank);

    self->nodes = onto;
    ferry_descriptor_set_parent(&self->is, onto);
    for (int i = 0, node_axis = 0; i < self->is.rank; i++) {
        ferry_dimension *dimension = &self->dimensions[i];
        bool is_whole = formats[i].kind == FERRY_FORMAT_WHOLE;
        dimension->format = formats[i].kind;
        dimension->parts = is_whole ? 1 : onto->dimensions[node_axis].parts;
        dimension->node_axis = is_whole ? -1 : node_axis++;
        read_format(site, self->is.name, dimension, &formats[i]);
    }
    complete_if_known(site, self);
}

void ferry_template_fix(const ferry_site *site, ferry_template *self, const ferry_format *formats,
                        const ferry_extent *extents)
{
    if (ferry_template_is_fixed(self))
        ferry_job_fail(site, "the template '%s' is fixed already", self->is.name);
    if (extents)
        set_extents(site, self, extents);
    for (int i = 0; formats && self->nodes && i < self->is.rank; i++) {
        if (formats[i].kind != self->dimensions[i].format)
            ferry_job_fail(site, "the formats differ from those with which '%s' was distributed", self->is.name);
        read_format(site, self->is.name, &self->dimensions[i], &formats[i]);
    }
    if (!ferry_template_is_fixed(self))
        ferry_job_fail(site, "template_fix must give %s of '%s'",
                       self->has_extents ? "the gblock sizes" : "the extents", self->is.name);
    complete_if_known(site, self);
}
