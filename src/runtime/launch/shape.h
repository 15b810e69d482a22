/* shape.h: how many gangs and threads a launch gets, and how its scratch is laid out. These only compute. */
#ifndef FERRY_SHAPE_H
#define FERRY_SHAPE_H

#include "backends/backend.h"

/* A launch with less work takes less time than waking a team. */
enum { FERRY_SMALL_WORK = 20000 };
/* So many gangs of a CPU kernel that waits run at once, whatever the cores. */
enum { FERRY_MOST_WAITING_GANGS = 8192 }; /* more blocks than any GPU holds at once */

ferry_cpu_code *ferry_best_version(const ferry_kernel *kernel);

/* Both fill the frame's range, shape and strides, and return a dispatch of `call` that lacks only a GPU's entry. */
ferry_dispatch ferry_shape_cpu(const ferry_kernel *kernel, const ferry_call *call, int cores, size_t memory_bytes);

enum { FERRY_GANG_SIZES = 3 };
/* The counts of threads among which occupancy decides, the preferred one first. */
extern const int ferry_gang_sizes[FERRY_GANG_SIZES];

/* What a GPU kernel needs, apart from what the call says. */
typedef struct ferry_gpu_needs {
    unsigned kernel_flags;
    int language, max_threads;
    bool has_warps;
    ferry_size arena_bytes;
    int width;                  /* a thread runs this many iterations at a time; 0 means 1 */
    const ferry_tiling *tiling; /* null unless it runs in tiles */
    int tile_side;
    int resident_gangs[FERRY_GANG_SIZES]; /* how many of each size a core holds; 0 if unknown */
} ferry_gpu_needs;

/* How many threads a gang must have at least, for a kernel with these flags; 0 if any number will do. */
size_t ferry_exact_threads(unsigned flags, const ferry_call *call);
ferry_dispatch ferry_shape_gpu(const ferry_gpu_needs *needs, const ferry_call *call, const ferry_device_info *info);

/* SIZE_MAX if it overflows. */
static inline size_t ferry_scratch_bytes(const ferry_frame *frame)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(frame->gang_stride, frame->gangs, &bytes) ? (size_t)-1 : bytes;
}

#endif
