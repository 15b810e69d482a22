/* launch.h: the ways in which a kernel runs. Each overwrites the call's arguments. */
#ifndef FERRY_LAUNCH_H
#define FERRY_LAUNCH_H

#include "launch/plan.h"

static inline size_t ferry_volume(const unsigned extents[3])
{
    return (size_t)extents[0] * extents[1] * extents[2];
}

/* Runs it at once on the host's threads, with no lock. The frame describes `seen_as`, and `globals` is its table. */
ferry_status ferry_launch_on_host(const ferry_device *seen_as, const ferry_kernel *kernel, const ferry_call *call,
                                  const uintptr_t *globals);
/* Enqueues it on an accelerator, or falls back. */
ferry_status ferry_launch_on_stream(ferry_stream *stream, const ferry_site *site, ferry_kernel *kernel,
                                    const ferry_call *call);
/* Enqueues it with arguments that are device addresses already. The plan has no obstacle. */
ferry_status ferry_launch_translated(ferry_stream *stream, const ferry_site *site, ferry_plan *plan,
                                     const ferry_call *call, uintptr_t globals);
/* Waits for the device, and runs the kernel on the host against a copy of the device's data. Its globals are held. */
ferry_status ferry_fall_back(ferry_plan *plan, const ferry_site *site, const ferry_call *call, const char *obstacle);

#endif
