/* clock.h: the time by which chunks and batches are measured. */
#ifndef FERRY_SPREAD_CLOCK_H
#define FERRY_SPREAD_CLOCK_H

#include <time.h>

static inline double ferry_seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
