/* variant.h: the forms in which a plan's GPU kernel runs. Each is compiled when a launch first needs it.
 * The general one is right for every launch. On a GPU, a large launch takes another, which assumes what is true of
 * that launch, and which later launches use if it is true of them. A kernel has only a few. Any thread may call. */
#ifndef FERRY_VARIANT_H
#define FERRY_VARIANT_H

#include "launch/assumptions.h"
#include "launch/shape.h"

typedef struct ferry_variant {
    struct ferry_variant *next;
    ferry_assumptions assumes;
    ferry_entry *entry;  /* null if the build failed */
    ferry_entry *finish; /* null if no second launch is needed */
    ferry_gpu_needs needs;
} ferry_variant;

/* The plan is of GPU text. The caller holds no lock. The plan owns the results. */
ferry_status ferry_variant_general(ferry_plan *plan, const ferry_variant **out);
/* For a launch of all iterations, whose addresses are still the host's. */
ferry_status ferry_variant_choose(ferry_plan *plan, const ferry_site *site, const ferry_call *call,
                                  const ferry_variant **out);
void ferry_variants_destroy(ferry_plan *plan);

#endif
