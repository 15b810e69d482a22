/* Loads the CUDA driver and explains its errors. */
#include "backends/cuda/private.h"
#include "backends/library.h"

enum { OLDEST_VERSION = 11020 };

ferry_cuda_api ferry_cuda;
static ferry_outcome started;

static ferry_status status_of(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return FERRY_NO_MEMORY;
    case CUDA_ERROR_NOT_READY:
        return FERRY_BUSY;
    case CUDA_ERROR_NOT_FOUND:
        return FERRY_ABSENT;
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
    case CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
        return FERRY_INVALID;
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_INVALID_DEVICE:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_NOT_PERMITTED:
    case CUDA_ERROR_NOT_SUPPORTED:
    case CUDA_ERROR_MAP_FAILED:
    case CUDA_ERROR_PEER_ACCESS_UNSUPPORTED:
    case CUDA_ERROR_TOO_MANY_PEERS:
        return FERRY_UNAVAILABLE;
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
    case CUDA_ERROR_SHARED_OBJECT_INIT_FAILED:
        return FERRY_BUILD_FAILED;
    default: /* such as a fault in a kernel, after which every call in the context fails */
        return FERRY_DEVICE_LOST;
    }
}

ferry_status ferry_cuda_check(CUresult result, const char *action)
{
    if (result == CUDA_SUCCESS)
        return FERRY_OK;
    const char *name = NULL;
    const char *text = NULL;
    if (ferry_cuda.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
        ferry_cuda.cuGetErrorString(result, &text) != CUDA_SUCCESS)
        return ferry_fail(status_of(result), "cannot %s: CUDA error %u", action, result);
    return ferry_fail(status_of(result), "cannot %s: %s (%s)", action, text, name);
}

static ferry_status start(void)
{
#define SYMBOL(result, symbol, ...) {#symbol, offsetof(ferry_cuda_api, symbol)},
    static const ferry_symbol symbols[] = {FERRY_CUDA_FUNCTIONS(SYMBOL){0}};
    ferry_status status = ferry_library_bind("libcuda.so.1", symbols, &ferry_cuda);
    if (status != FERRY_OK)
        return ferry_fail(status, "no usable NVIDIA driver: %s", ferry_failure());
    CUresult result = ferry_cuda.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = ferry_cuda.cuDriverGetVersion(&ferry_cuda.version);
    if (ferry_cuda_check(result, "start the NVIDIA driver") != FERRY_OK)
        return result == CUDA_ERROR_NO_DEVICE ? FERRY_ABSENT : FERRY_UNAVAILABLE;
    if (ferry_cuda.version < OLDEST_VERSION)
        return ferry_fail(FERRY_UNAVAILABLE, "the NVIDIA driver is for CUDA %d.%d, and Ferry needs 11.2 or later",
                          ferry_cuda.version / 1000, ferry_cuda.version % 1000 / 10);
    return FERRY_OK;
}

static void start_once(void)
{
    ferry_outcome_keep(&started, start());
}

ferry_status ferry_cuda_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
    return ferry_outcome_repeat(&started);
}
