/* replicas.h: copies of a mapped block on other devices, and which bytes each has up to date.
 * The device whose present table holds the mappings is their home. Only a spread loop makes replicas, so all else pays
 * one test of a pointer. Ranges are host addresses. The caller holds the home's lock. Copies are done on return. */
#ifndef FERRY_REPLICAS_H
#define FERRY_REPLICAS_H

#include "base/intervals.h"
#include "data/present.h"

typedef struct ferry_replica {
    ferry_block *block;  /* null on the keeper, and until the device needs one */
    ferry_interval room; /* for a spilled block: the part that it can hold */
    uintptr_t bias;
    ferry_intervals valid;
} ferry_replica;

typedef struct ferry_replicas {
    struct ferry_replicas *prev, *next; /* of the same home */
    ferry_device *home;
    ferry_block *original;
    int keeper; /* the device that has `original`: the home, or the host if it is spilled */
    char name[48];
    ferry_replica on[]; /* indexed by ferry_device_index; each byte is valid on at least one */
} ferry_replicas;

/* Those of the mapping's block, which start with all valid on the keeper. */
ferry_replicas *ferry_replicas_of(ferry_device *home, const ferry_mapping *mapping, const char *name);
void ferry_replicas_destroy(ferry_replicas *replicas);
/* Device `index` now has the only valid copy of `run`. */
void ferry_replicas_written(ferry_replicas *replicas, int index, ferry_interval run);
/* Forgets a lost device's copy. Fails if no other device has some of those bytes. */
ferry_status ferry_replicas_lose(ferry_replicas *replicas, int index);

/* Copies `wanted` from wherever `copies` have it to the memory that `bias` gives, and empties `wanted`. That memory is
 * on the stream's device, or on the host for a null stream. It needs no lock if `copies` are the caller's own. */
ferry_status ferry_replicas_read(const ferry_replica *copies, const char *name, ferry_stream *stream, uintptr_t bias,
                                 ferry_intervals *wanted);

/* These take any mapping. The first brings the home's copy up to date; the second lets the home change it as well.
 * They and those below restore a block that is spilled, which changes the bias of its mappings. */
ferry_status ferry_replicas_gather(const ferry_mapping *mapping, ferry_interval run);
ferry_status ferry_replicas_take_back(const ferry_mapping *mapping, ferry_interval run);
/* The program has the device address, so from now on the whole block is on its home between spread loops. */
ferry_status ferry_replicas_pin(const ferry_mapping *mapping);
/* Takes back a whole block, or all those of a home. */
ferry_status ferry_replicas_recall(ferry_replicas *replicas);
ferry_status ferry_replicas_recall_all(ferry_device *home);

static inline ferry_replicas *ferry_mapping_replicas(const ferry_mapping *mapping)
{
    return mapping && mapping->block ? mapping->block->replicas : NULL;
}

/* See spill.h. */
static inline bool ferry_block_is_spilled(const ferry_block *block)
{
    return block && block->pool->device->is_host;
}

static inline bool ferry_mapping_is_spilled(const ferry_mapping *mapping)
{
    return mapping && ferry_block_is_spilled(mapping->block);
}

/* The mapping's own memory is about to be overwritten in `run`. */
static inline void ferry_replicas_overwrite(const ferry_mapping *mapping, ferry_interval run)
{
    ferry_replicas *replicas = ferry_mapping_replicas(mapping);
    if (replicas)
        ferry_replicas_written(replicas, replicas->keeper, run);
}

#endif
