/* A stand-in for NVIDIA's runtime library, which needs private services of the real driver. It has what the
 * benchmark's hand-written programs call, on device 0, and the entry points of the code that nvcc generates. The two
 * libraries share the numbers of results, attributes and flags.
 *
 *     nvcc -arch=compute_80 --no-compress -cudart none -L build/standin -lstandin_cudart -lcuda program.cu */
#include "driver.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define API(result, symbol, ...)                                       \
    __attribute__((visibility("default"))) result symbol(__VA_ARGS__); \
    result symbol(__VA_ARGS__)

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2, DEVICE_TO_DEVICE = 3 };

struct kernel {
    const void *stub;
    CUfunction function;
    struct kernel *next;
};

static struct kernel *kernels;
static CUresult last_error;
static struct configuration {
    struct standin_dim3 grid, block;
    size_t shared_bytes;
    CUstream stream;
} configuration;

static CUresult noted(CUresult result)
{
    last_error = result == CUDA_SUCCESS ? last_error : result;
    return result;
}

/* ---- Registration, before main ---- */

static void require(CUresult result, const char *reason)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "CUDA stand-in: %s\n", reason);
        exit(EXIT_FAILURE);
    }
}

__attribute__((constructor)) static void enter_context(void)
{
    CUcontext context = NULL;
    require(cuInit(0), "the driver does not start");
    require(cuDevicePrimaryCtxRetain(&context, 0), "there is no context");
    cuCtxSetCurrent(context);
}

struct fat_binary {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t bytes;
};

struct wrapper {
    uint32_t magic, version;
    const struct fat_binary *binary;
};

API(CUmodule, __cudaRegisterFatBinary, const struct wrapper *wrapper)
{
    const char *text =
        memmem(wrapper->binary, wrapper->binary->header_bytes + wrapper->binary->bytes, ".version", strlen(".version"));
    CUmodule module = NULL;
    require(text ? cuModuleLoadData(&module, text) : CUDA_ERROR_INVALID_IMAGE,
            "a program lacks uncompressed PTX for this device");
    return module;
}

API(void, __cudaRegisterFunction, CUmodule module, const void *stub, const char *unused, const char *name)
{
    (void)unused;
    struct kernel *kernel = calloc(1, sizeof *kernel);
    require(kernel ? cuModuleGetFunction(&kernel->function, module, name) : CUDA_ERROR_OUT_OF_MEMORY,
            "a kernel cannot be loaded");
    kernel->stub = stub;
    LL_PREPEND(kernels, kernel);
}

/* The host cannot reach a module's variables, so there is nothing to note of them. */
API(void, __cudaRegisterVar, void)
{
}

API(void, __cudaRegisterFatBinaryEnd, void)
{
}

API(void, __cudaUnregisterFatBinary, void)
{
}

API(char, __cudaInitModule, void)
{
    return 1;
}

/* ---- Kernels ---- */

API(CUresult, cudaGetFuncBySymbol, CUfunction *out, const void *stub)
{
    const struct kernel *kernel = NULL;
    LL_SEARCH_SCALAR(kernels, kernel, stub, stub);
    *out = kernel ? kernel->function : NULL;
    return noted(kernel ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND);
}

API(CUresult, __cudaGetKernel, CUfunction *out, const void *stub)
{
    return cudaGetFuncBySymbol(out, stub);
}

API(unsigned, __cudaPushCallConfiguration, struct standin_dim3 grid, struct standin_dim3 block, size_t shared_bytes,
    CUstream stream)
{
    configuration = (struct configuration){grid, block, shared_bytes, stream};
    return 0;
}

API(CUresult, __cudaPopCallConfiguration, struct standin_dim3 *grid, struct standin_dim3 *block, size_t *shared_bytes,
    CUstream *stream)
{
    *grid = configuration.grid;
    *block = configuration.block;
    *shared_bytes = configuration.shared_bytes;
    *stream = configuration.stream;
    return CUDA_SUCCESS;
}

API(CUresult, __cudaLaunchKernel, CUfunction function, struct standin_dim3 grid, struct standin_dim3 block,
    void **arguments, size_t shared_bytes, CUstream stream)
{
    return noted(cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                                arguments, NULL));
}

/* Before CUDA 13, generated code calls this. */
API(CUresult, cudaLaunchKernel, const void *stub, struct standin_dim3 grid, struct standin_dim3 block, void **arguments,
    size_t shared_bytes, CUstream stream)
{
    CUfunction function = NULL;
    STANDIN_TRY(cudaGetFuncBySymbol(&function, stub));
    return __cudaLaunchKernel(function, grid, block, arguments, shared_bytes, stream);
}

API(CUresult, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *out, const void *stub, int threads,
    size_t shared_bytes)
{
    CUfunction function = NULL;
    STANDIN_TRY(cudaGetFuncBySymbol(&function, stub));
    return noted(cuOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads, shared_bytes));
}

/* ---- The device ---- */

API(CUresult, cudaGetLastError, void)
{
    CUresult result = last_error;
    last_error = CUDA_SUCCESS;
    return result;
}

API(const char *, cudaGetErrorString, CUresult result)
{
    const char *name = NULL;
    return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

API(CUresult, cudaDeviceGetAttribute, int *out, CUdevice_attribute attribute, int device)
{
    return noted(cuDeviceGetAttribute(out, attribute, device));
}

API(CUresult, cudaDeviceSynchronize, void)
{
    return noted(cuCtxSynchronize());
}

API(CUresult, cudaStreamSynchronize, CUstream stream)
{
    return noted(cuStreamSynchronize(stream));
}

/* ---- Memory ---- */

API(CUresult, cudaMalloc, CUdeviceptr *out, size_t bytes)
{
    return noted(cuMemAlloc_v2(out, bytes));
}

API(CUresult, cudaFree, CUdeviceptr address)
{
    STANDIN_TRY(cudaDeviceSynchronize());
    return noted(cuMemFree_v2(address));
}

API(CUresult, cudaHostAlloc, void **out, size_t bytes, unsigned flags)
{
    return noted(cuMemHostAlloc(out, bytes, flags));
}

API(CUresult, cudaMemcpyAsync, void *to, const void *from, size_t bytes, int kind, CUstream stream)
{
    if (kind == HOST_TO_DEVICE)
        return noted(cuMemcpyHtoDAsync_v2((CUdeviceptr)to, from, bytes, stream));
    if (kind == DEVICE_TO_HOST)
        return noted(cuMemcpyDtoHAsync_v2(to, (CUdeviceptr)from, bytes, stream));
    if (kind == DEVICE_TO_DEVICE)
        return noted(cuMemcpyDtoDAsync_v2((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream));
    return noted(CUDA_ERROR_NOT_SUPPORTED);
}

API(CUresult, cudaMemcpy, void *to, const void *from, size_t bytes, int kind)
{
    STANDIN_TRY(cudaMemcpyAsync(to, from, bytes, kind, NULL));
    return cudaStreamSynchronize(NULL);
}

API(CUresult, cudaMemsetAsync, CUdeviceptr to, int value, size_t bytes, CUstream stream)
{
    return noted(cuMemsetD8Async(to, value, bytes, stream));
}

API(CUresult, cudaMemset, CUdeviceptr to, int value, size_t bytes)
{
    return cudaMemsetAsync(to, value, bytes, NULL);
}
