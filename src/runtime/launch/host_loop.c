/* host_loop.c: runs a kernel that stands for a loop of host code. It needs no device, and no report sees it. */
#include "base/entry.h"
#include "ferry/shortcut.h"
#include "launch/shape.h"

#include <fenv.h>
#include <limits.h>
#include <stdlib.h>

/* Vector code computes in lanes whose results it drops, and those must not trap. */
static bool may_trap(void)
{
#ifdef __x86_64__
    enum { ALL_MASKED = 0x1f80 };
    return (__builtin_ia32_stmxcsr() & ALL_MASKED) != ALL_MASKED;
#else
    return fegetexcept() > 0;
#endif
}

FERRY_API int ferry_run_host_loop(const ferry_kernel *kernel, ferry_frame *frame, ferry_size scratch_bytes)
{
    enum { ALIGNMENT = 64 };
    ferry_cpu_code *code = ferry_best_version(kernel);
    if (!code || may_trap())
        return 0;
    scratch_bytes += -scratch_bytes % ALIGNMENT;
    void *scratch = scratch_bytes ? aligned_alloc(ALIGNMENT, scratch_bytes) : NULL;
    if (scratch_bytes && !scratch)
        return 0;
    *frame = (ferry_frame){.end = ULONG_MAX,
                           .scratch = (ferry_size)scratch,
                           .gang_stride = scratch_bytes,
                           .gang_bytes = scratch_bytes,
                           .gangs = 1,
                           .threads = 1};
    code(frame, 0);
    free(scratch);
    return 1;
}
