/* errors.c: each thread has its last error. A device whose work has failed gives that error until it is reset. */
#include "check/checker.h"
#include "cudart/private.h"
#include "ferry/grid.h"

#include <stdio.h>

static _Thread_local cudaError_t last_error;
static atomic_int *faults; /* for each device */

static void make_faults(void)
{
    faults = ferry_new((size_t)(ferry_machine_get()->accelerators + 1) * sizeof *faults);
}

static atomic_int *fault_of(int device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_faults);
    return &faults[device];
}

bool ferry_cudart_fault(int device, cudaError_t error)
{
    return atomic_compare_exchange_strong(fault_of(device), &(int){cudaSuccess}, (int)error);
}

void ferry_cudart_forget_fault(const ferry_device *device)
{
    *fault_of(device->omp_number) = cudaSuccess;
}

cudaError_t ferry_cudart_note(cudaError_t error)
{
    if (error != cudaSuccess && error != cudaErrorNotReady)
        last_error = error;
    return error;
}

/* A code says little, so the cause of a device's failure is printed as well. */
cudaError_t ferry_cudart_outcome(ferry_device *device, ferry_status status)
{
    cudaError_t fault = (cudaError_t)*fault_of(device->omp_number);
    if (fault != cudaSuccess || status == FERRY_OK)
        return ferry_cudart_note(fault);
    if (status == FERRY_BUSY || status == FERRY_NO_MEMORY)
        return ferry_cudart_note(status == FERRY_BUSY ? cudaErrorNotReady : cudaErrorMemoryAllocation);
    cudaError_t error = status == FERRY_BUILD_FAILED  ? cudaErrorInvalidKernelImage
                        : status == FERRY_ABORTED     ? cudaErrorAssert
                        : status == FERRY_DEVICE_LOST ? cudaErrorLaunchFailure
                        : status == FERRY_UNAVAILABLE ? cudaErrorNotSupported
                                                      : cudaErrorInvalidValue;
    ferry_warn(NULL, device);
    if (error == cudaErrorAssert || error == cudaErrorLaunchFailure)
        ferry_cudart_fault(device->omp_number, error);
    return ferry_cudart_note(error);
}

FERRY_API void ferry_checker_ignored(const char *call, int status)
{
    if (ferry_checking && status != cudaSuccess && status != cudaErrorNotReady)
        ferry_checker_refused(call, cudaGetErrorName((cudaError_t)status));
}

FERRY_API cudaError_t cudaPeekAtLastError(void)
{
    if (ferry_checking)
        ferry_checker_asked_for_error();
    return last_error;
}

FERRY_API cudaError_t cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    last_error = error == cudaSuccess ? error : (cudaError_t)*fault_of(ferry_cudart_current()->omp_number);
    return error;
}

static const struct description {
    cudaError_t error;
    const char *name, *text;
} descriptions[] = {
#define DESCRIPTION(name, value, text) {name, #name, text},
    FERRY_CUDA_ERRORS(DESCRIPTION)
#undef DESCRIPTION
};

static struct description description_of(cudaError_t error)
{
    for (size_t i = 0; i < sizeof descriptions / sizeof *descriptions; i++)
        if (descriptions[i].error == error)
            return descriptions[i];
    return (struct description){error, "unrecognized error code", "unrecognized error code"};
}

FERRY_API const char *cudaGetErrorName(cudaError_t error)
{
    return description_of(error).name;
}

FERRY_API const char *cudaGetErrorString(cudaError_t error)
{
    return description_of(error).text;
}

/* ---- Failures of code on a CPU ---- */

FERRY_API void ferry_grid_assertion(int device, const char *test, const char *file, unsigned line, const char *function)
{
    if (ferry_cudart_fault(device, cudaErrorAssert))
        fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, test);
}

FERRY_API void ferry_grid_trap(int device)
{
    ferry_cudart_fault(device, cudaErrorLaunchFailure);
}

FERRY_API void ferry_grid_misplaced(const char *function)
{
    ferry_fail(
        FERRY_INVALID,
        "'%s' is a __device__ function that cannot be called from here: define it in the file of the kernel that "
        "calls it, or make it __host__ too",
        function);
    ferry_stop(NULL, NULL);
}
