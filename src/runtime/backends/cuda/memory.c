/* Memory of a CUDA device, and the ways to reach that of other devices and processes. */
#include "backends/cuda/private.h"

#include <string.h>

_Static_assert(sizeof(CUipcMemHandle) <= sizeof((ferry_export){0}.handle), "the handle fits an export");

static CUresult allocate(ferry_memory kind, size_t bytes, void **out)
{
    if (kind == FERRY_MEMORY_PINNED)
        return ferry_cuda.cuMemHostAlloc(out, bytes, CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr address = 0;
    FERRY_CUDA_TRY(kind == FERRY_MEMORY_SHARED ? ferry_cuda.cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                                               : ferry_cuda.cuMemAlloc_v2(&address, bytes));
    *out = ferry_cuda_pointer(address);
    return CUDA_SUCCESS;
}

ferry_status ferry_cuda_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    static const char *const actions[] = {[FERRY_MEMORY_DEVICE] = "allocate device memory",
                                          [FERRY_MEMORY_PINNED] = "allocate pinned memory",
                                          [FERRY_MEMORY_SHARED] = "allocate managed memory"};
    return ferry_cuda_check(FERRY_IN_CONTEXT((ferry_cuda_device *)driver, allocate(kind, bytes ? bytes : 1, out)),
                            actions[kind]);
}

void ferry_cuda_release(ferry_driver *driver, ferry_memory kind, void *address)
{
    FERRY_IN_CONTEXT((ferry_cuda_device *)driver, kind == FERRY_MEMORY_PINNED
                                                      ? ferry_cuda.cuMemFreeHost(address)
                                                      : ferry_cuda.cuMemFree_v2((CUdeviceptr)address));
}

ferry_status ferry_cuda_free_bytes(ferry_driver *driver, size_t *out)
{
    return ferry_cuda_check(
        FERRY_IN_CONTEXT((ferry_cuda_device *)driver, ferry_cuda.cuMemGetInfo_v2(out, &(size_t){0})),
        "measure the free memory");
}

ferry_status ferry_cuda_pin(ferry_driver *driver, void *address, size_t bytes)
{
    return ferry_cuda_check(
        FERRY_IN_CONTEXT((ferry_cuda_device *)driver,
                         ferry_cuda.cuMemHostRegister_v2(address, bytes,
                                                         CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP)),
        "pin memory");
}

ferry_status ferry_cuda_unpin(ferry_driver *driver, void *address)
{
    return ferry_cuda_check(FERRY_IN_CONTEXT((ferry_cuda_device *)driver, ferry_cuda.cuMemHostUnregister(address)),
                            "unpin memory");
}

/* Without concurrent managed access the driver refuses these two, and moves the memory at each launch instead. */
ferry_status ferry_cuda_prefetch(ferry_queue *handle, const void *address, size_t bytes, ferry_direction direction)
{
    const ferry_cuda_queue *queue = (ferry_cuda_queue *)handle;
    if (!queue->device->info.shares_concurrently)
        return FERRY_OK;
    CUdevice place = direction == FERRY_FROM_DEVICE ? FERRY_CU_DEVICE_CPU : queue->device->handle;
    return ferry_cuda_check(FERRY_IN_CONTEXT(queue->device, ferry_cuda.cuMemPrefetchAsync((CUdeviceptr)address, bytes,
                                                                                          place, queue->stream)),
                            "prefetch managed memory");
}

ferry_status ferry_cuda_advise(ferry_driver *driver, const void *address, size_t bytes, int advice, bool is_about_host)
{
    const ferry_cuda_device *device = (ferry_cuda_device *)driver;
    if (!device->info.shares_concurrently)
        return FERRY_OK;
    CUdevice place = is_about_host ? FERRY_CU_DEVICE_CPU : device->handle;
    return ferry_cuda_check(
        FERRY_IN_CONTEXT(device, ferry_cuda.cuMemAdvise((CUdeviceptr)address, bytes, (CUmem_advise)advice, place)),
        "advise on managed memory");
}

ferry_status ferry_cuda_connect(ferry_driver *driver, ferry_driver *peer)
{
    const ferry_cuda_device *device = (ferry_cuda_device *)driver;
    CUcontext theirs = ((ferry_cuda_device *)peer)->context;
    if (theirs == device->context)
        return FERRY_OK;
    CUresult result = FERRY_IN_CONTEXT(device, ferry_cuda.cuCtxEnablePeerAccess(theirs, 0));
    return result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? FERRY_OK
                                                            : ferry_cuda_check(result, "reach the other GPU");
}

/* A refusal leaves the context sound. If the context has failed, the next call says so. */
static ferry_status unavailable_unless(CUresult result, const char *action)
{
    return ferry_cuda_check(result, action) == FERRY_OK ? FERRY_OK : FERRY_UNAVAILABLE;
}

static CUresult export_allocation(CUdeviceptr address, ferry_export *out)
{
    CUdeviceptr base = 0;
    CUipcMemHandle handle;
    FERRY_CUDA_TRY(ferry_cuda.cuMemGetAddressRange_v2(&base, NULL, address));
    FERRY_CUDA_TRY(ferry_cuda.cuIpcGetMemHandle(&handle, base));
    memcpy(out->handle, &handle, sizeof handle);
    out->offset = address - base;
    return CUDA_SUCCESS;
}

ferry_status ferry_cuda_export(ferry_driver *driver, const void *address, ferry_export *out)
{
    return unavailable_unless(
        FERRY_IN_CONTEXT((ferry_cuda_device *)driver, export_allocation((CUdeviceptr)address, out)), "export memory");
}

/* The driver counts how often a context has opened a handle. */
ferry_status ferry_cuda_import(ferry_driver *driver, const ferry_export *exported, void **out)
{
    CUipcMemHandle handle;
    memcpy(&handle, exported->handle, sizeof handle);
    CUdeviceptr base = 0;
    CUresult result =
        FERRY_IN_CONTEXT((ferry_cuda_device *)driver,
                         ferry_cuda.cuIpcOpenMemHandle_v2(&base, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    FERRY_TRY(unavailable_unless(result, "import memory"));
    *out = ferry_cuda_pointer(base + exported->offset);
    return FERRY_OK;
}

void ferry_cuda_forget_import(ferry_driver *driver, const ferry_export *exported, void *address)
{
    FERRY_IN_CONTEXT((ferry_cuda_device *)driver,
                     ferry_cuda.cuIpcCloseMemHandle((CUdeviceptr)address - exported->offset));
}
