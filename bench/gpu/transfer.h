/* transfer.h: copies SIZE ints of pageable memory: to the device, or from it if SHAPE is 1. */
#include "harness.h"

static struct problem {
    int n, downloads;
    int *values;
    bool has_begun;
} posed;

static struct problem *pose(int n, int downloads)
{
    require(downloads <= 1, "SHAPE must be 0 or 1");
    posed = (struct problem){n, downloads, NEW_ARRAY(int, n), false};
    for (int i = 0; i < n; i++)
        posed.values[i] = i;
    return &posed;
}

/* Each step calls these around its copy. At first the two sides differ, so that a copy that does nothing shows. */
static inline void before_copy(struct problem *p)
{
    for (int i = 0; i < p->n && !p->has_begun; i++)
        p->values[i] = -i;
    p->has_begun = true;
}

static inline void after_copy(const struct problem *p)
{
    expect("the last value on the host", p->values[p->n - 1], p->downloads ? p->n - 1 : 1 - p->n, 0);
}

static double verify(const struct problem *p)
{
    for (int i = 0; i < p->n; i++)
        expect("a value on the device", p->values[i], p->downloads ? i : -i, 0);
    return 4.0 * p->n;
}
