/* gpu.h: the passes that only GPU code goes through. translate.c gives their order. */
#ifndef FERRY_GPU_H
#define FERRY_GPU_H

#include "schedule/walk.h"

/* Runs before the levels are chosen. */
void stage_cached_sections(struct scheduler *scheduler);
/* Likewise. */
void absorb_inner_loops(struct scheduler *scheduler);
/* The walk of the kernel's nest as the source has it, with those loops inside the body again. */
struct walk with_absorbed_loops(const struct walk *w);
/* Runs before the levels are chosen. An outer loop whose inner loops go to its lanes `has_lane_groups`. */
void form_lane_groups(struct scheduler *scheduler);
/* Runs after the levels are chosen. */
void find_variants(struct scheduler *scheduler);
/* Runs before the gangs' copies are made. */
void privatise_histograms(struct scheduler *scheduler);
/* Sets the `instruction` of each atomic. */
void select_atomics(struct scheduler *scheduler);
/* Replaces parallel loops, and the private items of all constructs, by plain C. */
void expand_for_gpu(struct scheduler *scheduler);

/* Sets FERRY_MAP_RESULT on data items, and the `results` of kernels. The forms are final. */
void mark_results(struct module *module);
/* Gives each kernel and routine its device_function in each GPU language. */
void place_for_gpu(struct module *module);
/* Afterwards every thread of a block reaches each CONSTRUCT_BARRIER and CONSTRUCT_REDUCE, no CONSTRUCT_COMBINE is left,
 * and a CONSTRUCT_FORK has one thread. */
void predicate_barriers(struct module *module);

/* A hand-written kernel, which CUDA runs as it stands. */
static inline bool is_native_kernel(const struct kernel *kernel, int language)
{
    return kernel && !kernel->region && language == FERRY_CUDA;
}

#endif
