#include "cluster/geometry/mapping.h"

void *ferry_descriptor_create(const ferry_site *site, size_t bytes, ferry_descriptor_kind kind, const char *name,
                              int rank)
{
    if (rank < 1 || rank > FERRY_MAX_AXES)
        ferry_job_fail(site, "'%s' has %d dimensions, and the limit is %d", name, rank, FERRY_MAX_AXES);
    ferry_descriptor *self = ferry_new(bytes);
    *self = (ferry_descriptor){.kind = kind, .holders = 1, .name = name, .rank = rank};
    return self;
}

void ferry_descriptor_set_parent(ferry_descriptor *self, const void *parent)
{
    self->parent = (ferry_descriptor *)parent;
    self->parent->holders++;
}

void ferry_descriptor_release(void *variable)
{
    void *held = NULL;
    memcpy(&held, variable, sizeof held);
    for (ferry_descriptor *self = held; self && --self->holders == 0;) {
        ferry_descriptor *parent = self->parent;
        if (self->destroy)
            self->destroy(self);
        free(self);
        self = parent;
    }
}
