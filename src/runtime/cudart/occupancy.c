/* occupancy.c: what a kernel may ask of a device, and how many of its blocks a multiprocessor holds at once.
 * Only CUDA's driver tells the latter. Any other core runs one block at a time. */
#include "cudart/private.h"
#include "launch/launch.h"
#include "launch/variant.h"

typedef struct fit {
    const ferry_device *device;
    cudaDeviceProp limits;
    ferry_grid_kernel *kernel;
    const ferry_variant *code; /* null for CPU code */
    int most_threads;
    size_t most_shared_bytes; /* of dynamic shared memory */
} fit;

static int least(long a, long b)
{
    return (int)(a < b ? a : b);
}

static cudaError_t fit_of(const void *function, fit *out)
{
    ferry_device *device = ferry_cudart_current();
    *out = (fit){.device = device, .limits = ferry_cudart_properties(device)};
    CUDA_TRY(ferry_cudart_kernel(function, &out->kernel));
    CUDA_TRY(ferry_cudart_gpu_code(device, out->kernel, &out->code));
    out->most_threads = out->code ? least(out->code->needs.max_threads, out->limits.maxThreadsPerBlock)
                                  : out->limits.maxThreadsPerBlock;
    if (out->kernel->most_threads)
        out->most_threads = least(out->most_threads, out->kernel->most_threads);
    out->most_shared_bytes = ferry_cudart_dynamic_shared_limit(&out->limits, out->kernel);
    return cudaSuccess;
}

static int resident_blocks(const fit *f, int threads, size_t dynamic_bytes)
{
    const ferry_backend *backend = f->device->backend;
    if (threads > f->most_threads || dynamic_bytes > f->most_shared_bytes)
        return 0;
    int blocks = f->code && backend->occupancy ? backend->occupancy(f->device->driver, f->code->entry, threads) : 0;
    if (dynamic_bytes)
        blocks =
            least(blocks, (long)(f->limits.sharedMemPerMultiprocessor / (f->kernel->shared_bytes + dynamic_bytes)));
    return blocks ? blocks : 1;
}

FERRY_API cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel)
{
    fit f;
    CUDA_REQUIRE(attributes, cudaErrorInvalidValue);
    CUDA_TRY(fit_of(kernel, &f));
    int version = 10 * f.limits.major + f.limits.minor;
    *attributes = (cudaFuncAttributes){.sharedSizeBytes = f.kernel->shared_bytes,
                                       .maxThreadsPerBlock = f.most_threads,
                                       .maxDynamicSharedSizeBytes = (int)f.most_shared_bytes,
                                       .ptxVersion = version,
                                       .binaryVersion = version,
                                       .numRegs = least(f.limits.regsPerBlock / f.most_threads, UCHAR_MAX)};
    return cudaSuccess;
}

FERRY_API cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                                    size_t shared_bytes)
{
    fit f;
    CUDA_REQUIRE(blocks && threads > 0, cudaErrorInvalidValue);
    CUDA_TRY(fit_of(kernel, &f));
    *blocks = resident_blocks(&f, threads, shared_bytes);
    return cudaSuccess;
}

/* The largest block of those that keep the most threads resident. */
FERRY_API cudaError_t cudaOccupancyMaxPotentialBlockSize(int *least_blocks, int *threads, const void *kernel,
                                                         size_t shared_bytes, int most_threads)
{
    fit f;
    CUDA_REQUIRE(least_blocks && threads && most_threads >= 0, cudaErrorInvalidValue);
    CUDA_TRY(fit_of(kernel, &f));
    int best = 0, warp = f.limits.warpSize;
    *threads = 0;
    for (int size = least(f.most_threads, most_threads ? most_threads : INT_MAX); size > 0;
         size = (size - 1) / warp * warp) {
        int blocks = resident_blocks(&f, size, shared_bytes);
        if (blocks * size > best * *threads) {
            best = blocks;
            *threads = size;
        }
    }
    *least_blocks = best * f.limits.multiProcessorCount;
    return cudaSuccess;
}

/* The grids of a file share one barrier, so each runs alone. */
FERRY_API cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                                  size_t shared_bytes, cudaStream_t stream)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    fit f;
    CUDA_TRY(fit_of(kernel, &f));
    CUDA_REQUIRE(f.limits.cooperativeLaunch, cudaErrorNotSupported);
    size_t threads = ferry_volume((unsigned[]){block.x, block.y, block.z});
    CUDA_REQUIRE(threads && threads <= (size_t)f.most_threads, cudaErrorInvalidConfiguration);
    int most = f.code ? resident_blocks(&f, (int)threads, shared_bytes) * f.limits.multiProcessorCount
                      : FERRY_MOST_WAITING_GANGS;
    CUDA_REQUIRE(ferry_volume((unsigned[]){grid.x, grid.y, grid.z}) <= (size_t)most,
                 cudaErrorCooperativeLaunchTooLarge);
    pthread_mutex_lock(&lock);
    cudaError_t error = cudaDeviceSynchronize();
    if (error == cudaSuccess)
        error = cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
    pthread_mutex_unlock(&lock);
    return error;
}
