/* operands.h: the data of one run of a spread loop, and which of it a chunk touches. All ranges are host addresses.
 * Data that is present on the construct's device, its home, is resident: it stays in replicas. Data that only the
 * loop's own clauses name is streamed: it is never mapped, and each chunk's slices travel to and from the host's copy.
 * Once found, operands do not change, and any thread may read them. */
#ifndef FERRY_OPERANDS_H
#define FERRY_OPERANDS_H

#include "data/items.h"
#include "data/replicas.h"
#include "ferry/spread.h"
#include "launch/plan.h"
#include "spread/policy.h"

typedef struct ferry_operand {
    const char *name;
    ferry_interval extent;
    unsigned flags;                   /* streamed: FERRY_MAP_* */
    ferry_mapping *mapping;           /* resident: one of its block's */
    const ferry_footprint *reduction; /* then `extent` is the reduced item */
    size_t first_touch, touch_count;
    bool is_written;
    bool is_contested; /* one chunk's slices may take in bytes that another writes: see rims.c */
    bool is_kept;      /* a device holds it for the whole run, and not just for a chunk */
} ferry_operand;

/* A footprint on its operand. */
typedef struct ferry_touch {
    size_t operand;
    bool writes;
    ferry_chunk iterations; /* those that make it */
    intptr_t low, low_step, high, high_step;
} ferry_touch;

/* A word of the arguments, or of the table of globals, that holds `value` plus the operand's bias. */
typedef struct ferry_binding {
    size_t operand, slot;
    uintptr_t value;
    bool is_global;
} ferry_binding;

/* A pointer in a resident operand. In each replica, it must lead to that device's replica of `target`. */
typedef struct ferry_stored_pointer {
    size_t holder, target;
    uintptr_t place, value;
    uintptr_t attached; /* what it holds on the home */
} ferry_stored_pointer;

typedef struct ferry_operands {
    long iterations;
    ferry_operand *all;
    ferry_touch *touches; /* sorted by operand */
    ferry_chunk *users;   /* for each operand, the iterations from the first that touches it to the last */
    ferry_binding *bindings;
    ferry_stored_pointer *links; /* sorted by place */
    size_t count, touch_count, binding_count, link_count;
    void *by_block;       /* a search tree of the resident operands */
    ferry_items streamed; /* the construct's items that were not mapped */
} ferry_operands;

/* Moves the items that can be streamed out of `items`, and holds the others on the stream's device. */
ferry_status ferry_operands_hold(ferry_operands *operands, ferry_stream *stream, ferry_items *items);
/* Then this finds the rest, or explains why the loop cannot be split. `plan` is the kernel's on any device. */
ferry_status ferry_operands_find(ferry_operands *operands, ferry_device *home, const ferry_plan *plan,
                                 const ferry_call *call, const ferry_spread *spread);
void ferry_operands_destroy(ferry_operands *operands);

/* How many links from this one on lie side by side. */
size_t ferry_links_in_run(const ferry_operands *operands, size_t first);
ferry_interval ferry_links_place(const ferry_operands *operands, size_t first, size_t count);

/* slices.c */
/* Sorts the touches and sets what follows from them. Fails if the iterations' writes may overlap. */
ferry_status ferry_operands_judge(ferry_operands *operands);
/* What the chunk may touch, or only what it may write: added to a set, or as one interval. */
void ferry_operand_slices(const ferry_operands *operands, size_t operand, ferry_chunk chunk, bool only_written,
                          ferry_intervals *out);
ferry_interval ferry_operand_hull(const ferry_operands *operands, size_t operand, ferry_chunk chunk, bool only_written);
/* How far the slices of the resident operands move with each iteration. */
double ferry_operands_resident_bytes(const ferry_operands *operands);

#endif
