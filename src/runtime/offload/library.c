/* library.c: offload.h's plain routines, and the C library as offloaded code sees it on a CPU. */
#include "backends/cpu/cpu.h"
#include "device/segments.h"
#include "device/visible.h"
#include "ferry/request.h"
#include "offload/environment.h"
#include "shared/heap.h"
#include "shared/managed.h"

#include <offload.h>
#include <stdlib.h>

FERRY_API int _Offload_number_of_devices(void)
{
    return ferry_machine_get()->host->omp_number;
}

FERRY_API int(_Offload_get_device_number)(void)
{
    const ferry_frame *frame = ferry_cpu_device_frame();
    return frame ? frame->device : -1;
}

FERRY_API int _Offload_get_physical_device_number(void)
{
    const ferry_frame *frame = ferry_cpu_device_frame();
    return frame ? ferry_physical_number(frame->device) : -1;
}

FERRY_API void *_Offload_shared_malloc(size_t bytes)
{
    return ferry_heap_allocate(bytes, FERRY_HEAP_ALIGNMENT);
}

FERRY_API void *_Offload_shared_aligned_malloc(size_t bytes, size_t alignment)
{
    return ferry_managed_aligned_alloc(alignment, bytes);
}

FERRY_API void _Offload_shared_free(void *pointer)
{
    ferry_heap_free(pointer, __func__);
}

FERRY_API void _Offload_shared_aligned_free(void *pointer)
{
    ferry_heap_free(pointer, __func__);
}

static ferry_device *device_of(const ferry_frame *frame)
{
    return frame->device_type ? ferry_machine_get()->devices[frame->device] : NULL;
}

/* What a region allocates when it has fallen back from a GPU, a later one may use on the GPU. */
static bool allocates_shared(const ferry_frame *frame)
{
    return ferry_memory_is_unified || (device_of(frame) && !device_of(frame)->backend->runs_cpu_code);
}

FERRY_API void *ferry_device_malloc(const ferry_frame *frame, ferry_size bytes)
{
    return allocates_shared(frame) ? ferry_managed_malloc(bytes) : malloc(bytes);
}

FERRY_API void *ferry_device_calloc(const ferry_frame *frame, ferry_size count, ferry_size bytes)
{
    return allocates_shared(frame) ? ferry_managed_calloc(count, bytes) : calloc(count, bytes);
}

FERRY_API void *ferry_device_realloc(const ferry_frame *frame, void *block, ferry_size bytes)
{
    return allocates_shared(frame) || ferry_shared_holds(block) ? ferry_managed_realloc(block, bytes)
                                                                : realloc(block, bytes);
}

FERRY_API void *ferry_device_aligned_alloc(const ferry_frame *frame, ferry_size alignment, ferry_size bytes)
{
    return allocates_shared(frame) ? ferry_managed_aligned_alloc(alignment, bytes) : aligned_alloc(alignment, bytes);
}

FERRY_API int ferry_device_posix_memalign(const ferry_frame *frame, void **out, ferry_size alignment, ferry_size bytes)
{
    return allocates_shared(frame) ? ferry_managed_posix_memalign(out, alignment, bytes)
                                   : posix_memalign(out, alignment, bytes);
}

FERRY_API void ferry_device_free(const ferry_frame *frame, void *block)
{
    (void)frame;
    ferry_managed_free(block);
}

FERRY_API char *ferry_device_getenv(const ferry_frame *frame, const char *name)
{
    return device_of(frame) ? ferry_environment_value(frame->device, name) : getenv(name);
}

FERRY_API void ferry_device_exit(const ferry_frame *frame, const ferry_site *site, int status)
{
    if (!device_of(frame))
        exit(status);
    ferry_fail(FERRY_DEVICE_LOST, "offloaded code called exit(%d)", status);
    ferry_stop(site, device_of(frame));
}
