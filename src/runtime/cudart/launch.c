/* launch.c: launches of hand-written kernels. */
#include "launch/launch.h"

#include "code/module.h"
#include "cudart/private.h"
#include "ferry/grid.h"
#include "launch/variant.h"
#include "services/lifecycle.h"

#include <stdlib.h>
#include <string.h>

enum {
    ARGUMENT_ALIGNMENT = 64,
    MOST_NESTED_LAUNCHES = 16,
    BATCH_SCRATCH_BYTES = 64 << 20,
    MOST_BATCH_THREADS = 1 << 30
};

typedef struct configuration {
    ferry_geometry geometry;
    cudaStream_t stream;
} configuration;

static _Thread_local configuration configurations[MOST_NESTED_LAUNCHES];
static _Thread_local int configuration_count;

cudaError_t ferry_cudart_kernel(const void *function, ferry_grid_kernel **out)
{
    ferry_cudart_object known = ferry_cudart_find(function);
    CUDA_REQUIRE(known.kind == FERRY_CUDART_KERNEL, cudaErrorInvalidDeviceFunction);
    *out = known.data;
    return cudaSuccess;
}

size_t ferry_cudart_dynamic_shared_limit(const cudaDeviceProp *limits, const ferry_grid_kernel *kernel)
{
    size_t usual = limits->sharedMemPerBlock - kernel->shared_bytes;
    size_t granted = __atomic_load_n(&kernel->granted_shared_bytes, __ATOMIC_RELAXED);
    return granted > usual ? granted : usual;
}

static cudaError_t check_geometry(const ferry_device *device, const ferry_grid_kernel *kernel,
                                  const ferry_geometry *geometry)
{
    cudaDeviceProp limits = ferry_cudart_properties(device);
    if (device->backend->emulates_grids) /* it tells its work-groups' size, but takes larger blocks */
        limits.maxThreadsPerBlock = limits.maxThreadsDim[0] = limits.maxThreadsDim[1] = FERRY_MOST_BLOCK_THREADS;
    for (int axis = 0; axis < 3; axis++)
        CUDA_REQUIRE(geometry->grid[axis] - 1 < (unsigned)limits.maxGridSize[axis] &&
                         geometry->block[axis] - 1 < (unsigned)limits.maxThreadsDim[axis],
                     cudaErrorInvalidConfiguration);
    size_t threads = ferry_volume(geometry->block);
    CUDA_REQUIRE(threads <= (size_t)limits.maxThreadsPerBlock, cudaErrorInvalidConfiguration);
    CUDA_REQUIRE(!kernel->most_threads || threads <= (size_t)kernel->most_threads, cudaErrorLaunchOutOfResources);
    CUDA_REQUIRE(geometry->shared_bytes <= ferry_cudart_dynamic_shared_limit(&limits, kernel), cudaErrorInvalidValue);
    return cudaSuccess;
}

/* A kernel may get any address that it does not use, such as an array's end. So only a block's own start counts. */
static bool was_freed(ferry_device *device, const char *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    return (ferry_pool_find_idle(&device->memory, address) == address ||
            ferry_pool_find_idle(&device->pinned, address) == address) &&
           !ferry_pool_find(&device->memory, address - 1) && !ferry_pool_find(&device->pinned, address - 1);
}

static cudaError_t check_pointer(ferry_device *device, const ferry_grid_kernel *kernel, const char *name,
                                 const void *value)
{
    const char *pointer = NULL;
    memcpy(&pointer, value, sizeof pointer);
    ferry_cudart_object known = ferry_cudart_find(pointer);
    if (!pointer || known.kind || !was_freed(device, pointer))
        return cudaSuccess;
    ferry_fail(FERRY_INVALID, "'%s' points to memory that was freed, so the kernel is not launched", name);
    ferry_warn(&kernel->site, device);
    return cudaErrorInvalidValue;
}

/* One launch, of which a device may get several batches of blocks. */
typedef struct launch {
    ferry_stream *stream;
    ferry_grid_kernel *kernel;
    const ferry_geometry *geometry;
    void **values;
    ferry_call call;
} launch;

static void set_argument(const launch *work, int number, const void *value)
{
    const ferry_parameter *parameter = &work->kernel->parameters[number];
    memcpy((uint64_t *)work->call.arguments + parameter->slot, value, (size_t)parameter->bytes);
}

static ferry_status run_blocks(launch *work, size_t first, size_t count)
{
    ferry_grid_kernel *kernel = work->kernel;
    for (int axis = 0; axis < 3; axis++) {
        set_argument(work, FERRY_GRID_EXTENTS + axis, &work->geometry->grid[axis]);
        set_argument(work, FERRY_BLOCK_EXTENTS + axis, &work->geometry->block[axis]);
    }
    set_argument(work, FERRY_FIRST_BLOCK, &first);
    set_argument(work, FERRY_BLOCKS, &count);
    for (int i = FERRY_GRID_PARAMETERS; i < kernel->parameter_count; i++)
        set_argument(work, i, work->values[i - FERRY_GRID_PARAMETERS]);
    work->call.cpu_iterations = count;
    ferry_device *device = work->stream->device;
    if (device->is_host)
        return ferry_launch_on_host(device, &kernel->kernel, &work->call, ferry_host_globals);
    return ferry_launch_on_stream(work->stream, &kernel->site, &kernel->kernel, &work->call);
}

static bool has_lone_threads(const launch *work)
{
    return !work->kernel->has_barriers && !work->kernel->shared_bytes && !work->geometry->shared_bytes;
}

/* A block that is too large for a work-group runs in slices: one launch has the same threads of every block. */
static ferry_status run_slices(launch *work, size_t first, size_t count, unsigned most_threads)
{
    unsigned threads = (unsigned)ferry_volume(work->geometry->block);
    for (unsigned done = 0; done < threads; done += most_threads) {
        ferry_geometry flat = {
            {(unsigned)count, 1, 1}, {threads - done < most_threads ? threads - done : most_threads, 1, 1}, 0};
        work->call.geometry = &flat;
        set_argument(work, FERRY_FIRST_THREAD, &done);
        FERRY_TRY(run_blocks(work, first, count));
    }
    return FERRY_OK;
}

/* OpenCL gets flat launches. Dynamic shared memory is scratch there, so a large grid runs in batches. */
static ferry_status run_batches(launch *work, const ferry_gpu_needs *needs)
{
    ferry_scratch *scratch = &work->call.gpu[FERRY_OPENCL];
    size_t blocks = ferry_volume(work->geometry->grid), threads = ferry_volume(work->geometry->block);
    scratch->gang_bytes += work->geometry->shared_bytes;
    size_t bytes = scratch->gang_bytes + threads * (scratch->thread_bytes + needs->arena_bytes);
    size_t most = bytes ? BATCH_SCRATCH_BYTES / bytes + 1 : MOST_BATCH_THREADS / threads;
    if (most > MOST_BATCH_THREADS / threads)
        most = MOST_BATCH_THREADS / threads;
    for (size_t first = 0; first < blocks; first += most)
        FERRY_TRY(run_slices(work, first, blocks - first < most ? blocks - first : most, (unsigned)needs->max_threads));
    return FERRY_OK;
}

cudaError_t ferry_cudart_gpu_code(ferry_device *device, ferry_grid_kernel *kernel, const ferry_variant **out)
{
    ferry_plan *plan = NULL;
    *out = NULL;
    if (device->is_host)
        return cudaSuccess;
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    CUDA_TRY(ferry_cudart_outcome(device, ferry_plan_get(device, &kernel->kernel, &plan)));
    return plan->is_gpu_text ? ferry_cudart_outcome(device, ferry_variant_general(plan, out)) : cudaSuccess;
}

static cudaError_t run(launch *work)
{
    ferry_device *device = work->stream->device;
    const ferry_variant *code = NULL;
    CUDA_TRY(ferry_cudart_gpu_code(device, work->kernel, &code));
    bool is_emulated = code && device->backend->emulates_grids;
    bool fits = !code || ferry_volume(work->geometry->block) <= (size_t)code->needs.max_threads;
    CUDA_REQUIRE(fits || is_emulated, cudaErrorLaunchOutOfResources);
    ferry_status status = is_emulated && (fits || has_lone_threads(work))
                              ? run_batches(work, &code->needs)
                              : run_blocks(work, 0, ferry_volume(work->geometry->grid));
    return status == FERRY_OK ? cudaSuccess : ferry_cudart_outcome(device, status);
}

cudaError_t ferry_cudart_launch(ferry_stream *stream, ferry_grid_kernel *kernel, const ferry_geometry *geometry,
                                void **values)
{
    CUDA_TRY(check_geometry(stream->device, kernel, geometry));
    for (int i = FERRY_GRID_PARAMETERS; i < kernel->parameter_count; i++)
        if (kernel->parameters[i].is_pointer)
            CUDA_TRY(
                check_pointer(stream->device, kernel, kernel->parameters[i].name, values[i - FERRY_GRID_PARAMETERS]));
    _Alignas(ARGUMENT_ALIGNMENT) char arguments[kernel->argument_bytes];
    ferry_address addresses[kernel->parameter_count];
    launch work = {stream, kernel, geometry, values,
                   .call = {.arguments = memset(arguments, 0, sizeof arguments),
                            .argument_bytes = sizeof arguments,
                            .addresses = addresses,
                            .cpu_gang_bytes = kernel->cpu_gang_bytes + geometry->shared_bytes,
                            .gpu = {kernel->gpu[FERRY_CUDA], kernel->gpu[FERRY_OPENCL]},
                            .geometry = geometry,
                            .crash_site = &kernel->site}};
    for (const ferry_parameter *each = kernel->parameters; each < kernel->parameters + kernel->parameter_count; each++)
        if (each->is_pointer)
            addresses[work.call.address_count++] =
                (ferry_address){.name = each->name, .rule = FERRY_ADDRESS_DEVICE, .slot = each->slot};
    CUDA_TRY(ferry_cudart_update_textures());
    ferry_events_at(&kernel->site);
    bool has_mirrors = ferry_cudart_fill_mirrors(stream->device);
    cudaError_t error = run(&work), later = has_mirrors ? ferry_cudart_drain_mirrors(stream->device) : cudaSuccess;
    return error != cudaSuccess ? error : later;
}

FERRY_API void ferry_grid_configure(dim3 grid, dim3 block, unsigned long shared_bytes, cudaStream_t stream)
{
    if (configuration_count == MOST_NESTED_LAUNCHES)
        ferry_check(NULL, NULL, ferry_fail(FERRY_INVALID, "launches are nested too deeply in each other's arguments"));
    configurations[configuration_count++] =
        (configuration){{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes}, stream};
}

static cudaError_t start(ferry_grid_kernel *kernel, void **values)
{
    CUDA_REQUIRE(configuration_count, cudaErrorMissingConfiguration);
    configuration given = configurations[--configuration_count];
    ferry_stream *stream = NULL;
    CUDA_REQUIRE(kernel, cudaErrorInvalidDeviceFunction);
    CUDA_TRY(ferry_cudart_enter(given.stream, &stream));
    return ferry_cudart_launch(stream, kernel, &given.geometry, values);
}

FERRY_API void ferry_grid_start(ferry_grid_kernel *kernel, void **values)
{
    ferry_checker_ignored("the launch", start(kernel, values));
}

FERRY_API void ferry_grid_start_function(const void *function, void **values)
{
    ferry_grid_kernel *kernel = NULL;
    ferry_cudart_kernel(function, &kernel);
    ferry_checker_ignored("the launch", start(kernel, values));
}

FERRY_API cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                                       cudaStream_t stream)
{
    ferry_grid_kernel *known = NULL;
    CUDA_TRY(ferry_cudart_kernel(kernel, &known));
    ferry_grid_configure(grid, block, shared_bytes, stream);
    return start(known, arguments);
}

/* Several units may hold one instance of a template. The first to register serves them all. */
FERRY_API void ferry_grid_register(ferry_grid_kernel *kernel)
{
    if (!ferry_cudart_find((const void *)kernel->function).kind)
        ferry_cudart_remember((ferry_cudart_object){FERRY_CUDART_KERNEL, (uintptr_t)kernel->function, 1, NULL, kernel});
}

FERRY_API void ferry_grid_unregister(ferry_grid_kernel *kernel)
{
    if (ferry_cudart_find((const void *)kernel->function).data == kernel)
        ferry_cudart_forget((const void *)kernel->function, 1U << FERRY_CUDART_KERNEL);
}
