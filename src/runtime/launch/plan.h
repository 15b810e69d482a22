/* plan.h: what launching one kernel on one accelerator takes, worked out at the first launch.
 * A plan lives until its module is unloaded. Another is made when the set of modules has changed. */
#ifndef FERRY_PLAN_H
#define FERRY_PLAN_H

#include "device/device.h"

typedef struct ferry_used_global {
    ferry_global global;
    size_t slot; /* in the table of globals */
} ferry_used_global;

typedef struct ferry_kernel_state {
    struct ferry_kernel_state *next_of_kernel, *next_of_module;
    ferry_kernel *kernel;
    ferry_device *device;
    unsigned long generation;

    unsigned code_flags; /* of all that the kernel reaches */
    bool recurses;
    ferry_size arena_bytes;
    ferry_used_global *globals;
    size_t global_count, slot_count;

    char *obstacle; /* why the device cannot run it, or null */
    atomic_bool warned;
    bool is_gpu_text;                         /* the device compiles it, and has no obstacle */
    struct ferry_variant *general, *variants; /* see variant.h; null until a launch needs one */

    ferry_block *table;         /* the latest table of globals; the device's lock guards it */
    uintptr_t *table_addresses; /* what that holds */
} ferry_plan;

/* Set once a kernel has a plan that may overwrite a pointer in device memory. */
extern atomic_bool ferry_plans_store_pointers;

/* It compiles nothing. Any thread may call. */
ferry_status ferry_plan_get(ferry_device *device, ferry_kernel *kernel, ferry_plan **out);
/* Whether the device has built the program that holds this kernel. Any thread may call. */
bool ferry_plan_has_program(const ferry_device *device, const ferry_kernel *kernel);
/* The caller holds ferry_modules_lock, and no work of the module is in flight. */
void ferry_plans_destroy(ferry_module *module);

#endif
