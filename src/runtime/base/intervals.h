/* intervals.h: a set of addresses, kept as sorted runs that neither overlap nor touch. The caller locks. */
#ifndef FERRY_INTERVALS_H
#define FERRY_INTERVALS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Empty unless begin < end. */
typedef struct ferry_interval {
    uintptr_t begin, end;
} ferry_interval;

/* Zeroed, it is empty. */
typedef struct ferry_intervals {
    ferry_interval *runs;
    size_t count;
} ferry_intervals;

static inline size_t ferry_interval_bytes(ferry_interval run)
{
    return run.begin < run.end ? run.end - run.begin : 0;
}

static inline ferry_interval ferry_interval_common(ferry_interval a, ferry_interval b)
{
    return (ferry_interval){a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

static inline bool ferry_interval_holds(ferry_interval outer, ferry_interval inner)
{
    return ferry_interval_bytes(ferry_interval_common(outer, inner)) == ferry_interval_bytes(inner);
}

/* The least interval that holds both. */
ferry_interval ferry_interval_hull(ferry_interval a, ferry_interval b);

void ferry_intervals_add(ferry_intervals *set, ferry_interval run);
void ferry_intervals_remove(ferry_intervals *set, ferry_interval run);
void ferry_intervals_add_all(ferry_intervals *set, const ferry_intervals *more);
void ferry_intervals_remove_all(ferry_intervals *set, const ferry_intervals *less);
/* Adds what `a` and `b` both hold. */
void ferry_intervals_add_common(ferry_intervals *set, const ferry_intervals *a, const ferry_intervals *b);
/* Frees it and leaves it empty. */
void ferry_intervals_clear(ferry_intervals *set);

#define FERRY_EACH_INTERVAL(run, set) \
    for (const ferry_interval *(run) = (set)->runs; (run) && (run) < (set)->runs + (set)->count; (run)++)

#endif
