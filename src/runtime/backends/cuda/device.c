/* Finds, describes and opens CUDA devices. */
#include "backends/cuda/private.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ARGUMENT_BYTES = 4096 };

struct properties {
    CUdevice handle;
    int compute_mode, max_pitch, shared_bytes, most_shared_bytes, core_shared_bytes, addresses_host,
        addresses_registered, shares_concurrently;
    ferry_cuda_target target;
    ferry_device_info info;
};

static atomic_bool expects_images;

void ferry_cuda_expect_images(void)
{
    expects_images = true;
}

ferry_status ferry_cuda_count(int *out)
{
    FERRY_TRY(ferry_cuda_start());
    FERRY_TRY(ferry_cuda_check(ferry_cuda.cuDeviceGetCount(out), "count the CUDA devices"));
    return *out > 0 ? FERRY_OK : ferry_fail(FERRY_ABSENT, "the NVIDIA driver finds no GPU");
}

static CUresult query_properties(int ordinal, struct properties *out)
{
    const struct {
        CUdevice_attribute name;
        int *value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &out->info.capability_major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &out->info.capability_minor},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &out->compute_mode},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, &out->max_pitch},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &out->info.cores},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &out->info.max_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &out->info.max_block[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &out->info.max_block[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &out->info.max_block[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &out->info.max_grid[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &out->info.max_grid[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &out->info.max_grid[2]},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &out->info.warp_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &out->info.core_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, &out->info.block_registers},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &out->info.clock_khz},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &out->info.memory_clock_khz},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &out->info.memory_bus_bits},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &out->info.cache_bytes},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, &out->info.copy_engines},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, &out->info.pci_domain},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, &out->info.pci_bus},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, &out->info.pci_device},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &out->shared_bytes},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &out->most_shared_bytes},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &out->core_shared_bytes},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &out->addresses_host},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, &out->addresses_registered},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &out->shares_concurrently},
    };
    FERRY_CUDA_TRY(ferry_cuda.cuDeviceGet(&out->handle, ordinal));
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        FERRY_CUDA_TRY(ferry_cuda.cuDeviceGetAttribute(attributes[i].value, attributes[i].name, out->handle));
    out->info.block_shared_bytes = (size_t)out->shared_bytes;
    out->info.most_block_shared_bytes = (size_t)out->most_shared_bytes;
    out->info.core_shared_bytes = (size_t)out->core_shared_bytes;
    out->info.addresses_host = out->addresses_host;
    out->info.addresses_registered = out->addresses_registered;
    out->info.shares_concurrently = out->shares_concurrently;
    FERRY_CUDA_TRY(ferry_cuda.cuDeviceGetName(out->info.name, sizeof out->info.name, out->handle));
    return ferry_cuda.cuDeviceTotalMem_v2(&out->info.memory_bytes, out->handle);
}

static ferry_status examine(int ordinal, const char *options, struct properties *out)
{
    *out = (struct properties){.info = {.vendor = "NVIDIA", .is_gpu = true, .max_argument_bytes = MAX_ARGUMENT_BYTES}};
    if (*options)
        return ferry_fail(FERRY_INVALID, "a cuda device takes no options, but was given '%s'", options);
    int count = 0;
    FERRY_TRY(ferry_cuda_count(&count));
    if (ordinal < 0 || ordinal >= count)
        return ferry_fail(FERRY_UNAVAILABLE, "there is no CUDA device %d: the driver finds %d", ordinal, count);
    FERRY_TRY(ferry_cuda_check(query_properties(ordinal, out), "query the CUDA device"));
    if (out->compute_mode == CU_COMPUTEMODE_PROHIBITED)
        return ferry_fail(FERRY_UNAVAILABLE, "the compute mode of %s is 'prohibited'", out->info.name);
    out->target.architecture = 10 * out->info.capability_major + out->info.capability_minor;
    ferry_status status = ferry_nvrtc_choose_target(out->target.architecture, &out->target);
    out->info.lacks_compiler = status != FERRY_OK;
    snprintf(out->info.driver, sizeof out->info.driver, "CUDA %d.%d, %s", ferry_cuda.version / 1000,
             ferry_cuda.version % 1000 / 10, status == FERRY_OK ? out->target.compiler : "no NVRTC");
    return expects_images ? FERRY_OK : status;
}

ferry_status ferry_cuda_describe(int ordinal, const char *options, ferry_device_info *out)
{
    struct properties properties;
    FERRY_TRY(examine(ordinal, options, &properties));
    *out = properties.info;
    return FERRY_OK;
}

ferry_status ferry_cuda_open(int ordinal, const char *options, ferry_driver **out)
{
    struct properties properties;
    FERRY_TRY(examine(ordinal, options, &properties));
    ferry_cuda_device *device = calloc(1, sizeof *device);
    if (!device)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    CUresult result = ferry_cuda.cuDevicePrimaryCtxRetain(&device->context, properties.handle);
    if (ferry_cuda_check(result, "start a CUDA context") != FERRY_OK) {
        free(device);
        return FERRY_UNAVAILABLE;
    }
    pthread_mutex_init(&device->copier_lock, NULL);
    device->handle = properties.handle;
    device->info = properties.info;
    device->target = properties.target;
    device->max_pitch = (size_t)properties.max_pitch;
    snprintf(device->toolchain, sizeof device->toolchain, "%s, %s, %s_%d", properties.info.name, properties.info.driver,
             device->target.is_virtual ? "compute" : "sm", device->target.architecture);
    *out = (ferry_driver *)device;
    return FERRY_OK;
}

/* CUDA's runtime, and so cuBLAS and CUDA-aware MPI, work in the thread's current context. */
void ferry_cuda_make_current(ferry_driver *driver, bool replaces)
{
    CUcontext current = NULL;
    if (replaces || (ferry_cuda.cuCtxGetCurrent(&current) == CUDA_SUCCESS && !current))
        ferry_cuda.cuCtxSetCurrent(((ferry_cuda_device *)driver)->context);
}

static CUresult size_stacks(size_t *bytes)
{
    if (*bytes)
        FERRY_CUDA_TRY(ferry_cuda.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, *bytes));
    return ferry_cuda.cuCtxGetLimit(bytes, CU_LIMIT_STACK_SIZE);
}

ferry_status ferry_cuda_size_stacks(ferry_driver *driver, size_t *bytes)
{
    return ferry_cuda_check(FERRY_IN_CONTEXT((ferry_cuda_device *)driver, size_stacks(bytes)),
                            "size the threads' stacks");
}

void ferry_cuda_close(ferry_driver *driver)
{
    ferry_cuda_device *device = (ferry_cuda_device *)driver;
    if (device->copier_program)
        ferry_cuda_backend.unload(device->copier_program);
    pthread_mutex_destroy(&device->copier_lock);
    ferry_cuda.cuDevicePrimaryCtxRelease_v2(device->handle);
    free(device);
}
