#include "cluster/geometry/mapping.h"

#include <limits.h>
#include <stdio.h>

int ferry_nodes_rank_at(const ferry_nodes *nodes, const ferry_coordinates *place)
{
    int index = place->at[nodes->is.rank];
    for (int axis = 0; axis < nodes->is.rank; axis++)
        index = index * nodes->dimensions[axis].parts + place->at[axis];
    return ferry_group_rank(nodes->family, index);
}

bool ferry_nodes_place_of(const ferry_nodes *nodes, int rank, ferry_coordinates *out)
{
    *out = (ferry_coordinates){0};
    int index = ferry_group_index(nodes->family, rank);
    if (index < 0)
        return false;
    for (int axis = nodes->is.rank - 1; axis >= 0; axis--) {
        out->at[axis] = index % nodes->dimensions[axis].parts;
        index /= nodes->dimensions[axis].parts;
    }
    out->at[nodes->is.rank] = index;
    return true;
}

/* Where several extents are '*', XMP_NODE_SIZE0 and so on may give them, in round order. */
static long extent_from_environment(const ferry_site *site, const ferry_nodes *self, int axis)
{
    char variable[32];
    snprintf(variable, sizeof variable, "XMP_NODE_SIZE%d", self->is.rank - 1 - axis);
    const char *text = getenv(variable);
    if (!text)
        return FERRY_EXTENT_FREE;
    char *rest = "";
    long extent = strtol(text, &rest, 10);
    if (*rest || extent < 1)
        ferry_job_fail(site, "'%s' has several '*' extents, so %s must be a positive number", self->is.name, variable);
    return extent;
}

/* Writes `count` falling factors of `size`, each as small as it can be. False if the first would exceed `limit`. */
static bool balance(long size, int count, long limit, long *const *factors)
{
    if (!count)
        return size == 1;
    for (long first = count == 1 ? size : 1; first <= ferry_least(size, limit); first++)
        if (size % first == 0 && balance(size / first, count - 1, first, factors + 1)) {
            **factors = first;
            return true;
        }
    return false;
}

static void settle_extents(const ferry_site *site, const ferry_nodes *self, long *extents)
{
    int free_count = 0;
    for (int axis = 0; axis < self->is.rank; axis++)
        free_count += extents[axis] == FERRY_EXTENT_FREE;
    long *open[FERRY_MAX_AXES];
    int open_count = 0;
    long product = 1;
    for (int axis = 0; axis < self->is.rank; axis++) {
        if (extents[axis] == FERRY_EXTENT_FREE && free_count > 1)
            extents[axis] = extent_from_environment(site, self, axis);
        if (extents[axis] == FERRY_EXTENT_FREE)
            open[open_count++] = &extents[axis];
        else if (extents[axis] < 1 || extents[axis] > INT_MAX / product)
            ferry_job_fail(site, "'%s' cannot have an extent of %ld nodes", self->is.name, extents[axis]);
        else
            product *= extents[axis];
    }
    int size = self->group->size;
    const char *whose = self->source == FERRY_NODES_ENTIRE ? "the job" : "its node set";
    if (size == 0 || size % product != 0 || !balance(size / product, open_count, size, open))
        ferry_job_fail(site, "'%s' needs %s%ld ranks, but %s has %d", self->is.name, open_count ? "a multiple of " : "",
                       product, whose, size);
}

static void note_parent(const ferry_site *site, ferry_nodes *self, const ferry_reference *subset)
{
    const ferry_nodes *parent = subset->target;
    if (parent->is.kind != FERRY_IS_NODES)
        return;
    ferry_descriptor_set_parent(&self->is, parent);
    for (int axis = 0; axis < parent->is.rank; axis++) {
        const ferry_subscript *subscript = subset->subscripts ? &subset->subscripts[axis] : NULL;
        ferry_extent bounds = {0, parent->dimensions[axis].upper};
        self->of_parent[axis] = subscript && subscript->kind == FERRY_SUB_OWN
                                    ? (ferry_sequence){parent->me.at[axis], 1, 1}
                                    : ferry_subscript_resolve(site, parent->is.name, subscript, bounds);
    }
}

ferry_nodes *ferry_nodes_create(const ferry_site *site, const char *name, int rank, const long *extents, int source,
                                const ferry_reference *subset)
{
    ferry_nodes *self = ferry_descriptor_create(site, sizeof *self, FERRY_IS_NODES, name, rank);
    self->source = source;
    self->group = source == FERRY_NODES_ENTIRE
                      ? ferry_group_of_all()
                      : ferry_reference_group(site, source == FERRY_NODES_SUBSET ? subset : NULL);
    self->family = self->group;
    if (source == FERRY_NODES_SUBSET) {
        self->family = ferry_reference_family(site, subset);
        note_parent(site, self, subset);
    }

    long settled[FERRY_MAX_AXES];
    memcpy(settled, extents, (size_t)rank * sizeof *extents);
    settle_extents(site, self, settled);
    for (int axis = 0; axis < rank; axis++)
        self->dimensions[axis] = (ferry_dimension){.upper = settled[axis] - 1,
                                                   .format = FERRY_FORMAT_BLOCK,
                                                   .node_axis = axis,
                                                   .parts = (int)settled[axis],
                                                   .width = 1};
    self->copies = self->family->size / self->group->size;
    self->has_me = ferry_nodes_place_of(self, ferry_job_rank, &self->me);
    return self;
}
