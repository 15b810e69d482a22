/* contract.h: the public header, whose functions the library exports, and what all its parts know of the job. */
#ifndef FERRY_CLUSTER_CONTRACT_H
#define FERRY_CLUSTER_CONTRACT_H

#include "base/entry.h"

#pragma GCC visibility push(default)
#include "ferry/cluster.h"
#pragma GCC visibility pop

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

extern int ferry_job_rank, ferry_job_size;

/* Ends the whole job. However many ranks call it, one prints its message. */
_Noreturn void ferry_job_fail(const ferry_site *site, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define FERRY_LIST(type) \
    struct {             \
        type *items;     \
        int count;       \
    }
#define FERRY_PUSH(list, ...)                                                                          \
    ((list).items = ferry_grow((list).items, (size_t)(list).count, sizeof(__typeof__(*(list).items))), \
     (list).items[(list).count++] = (__VA_ARGS__))
#define FERRY_EACH(item, list) \
    for (__typeof__(*(list).items) *(item) = (list).items; (item) && (item) < (list).items + (list).count; (item)++)

static inline long ferry_least(long a, long b)
{
    return a < b ? a : b;
}

static inline long ferry_most(long a, long b)
{
    return a > b ? a : b;
}

/* Steps `index` through a box of `counts`, the last fastest. False once it has wrapped round to all zeros. */
static inline bool ferry_next_index(long *index, const long *counts, int rank)
{
    for (int axis = rank - 1; axis >= 0; axis--) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot see that ranks are limited
        if (++index[axis] < counts[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

#endif
