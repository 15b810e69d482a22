// A freed argument, a barrier that some live threads miss, and a failed assertion are reported and fail the launch.
// devices: host sim
// fails: faults.cu:14
// fails: only 16 of the block's 48 live threads reach this barrier
// fails: Assertion `threadIdx.x != 3' failed
// fails: all faults were seen
#include "support/expect.h"

__global__ void diverge(int *out)
{
    if (threadIdx.x >= 48)
        return;
    if (threadIdx.x < 16)
        __syncthreads();
    out[threadIdx.x] = 1;
}

#include <assert.h>

__global__ void insist()
{
    assert(threadIdx.x != 3);
}

int main()
{
    int *out;
    OK(cudaMalloc(&out, 64 * sizeof *out));
    OK(cudaFree(out));
    diverge<<<1, 16>>>(out);
    CHECK(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaMalloc(&out, 64 * sizeof *out));
    diverge<<<2, 64>>>(out);
    OK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize() == cudaErrorLaunchFailure && cudaMalloc(&out, 4) == cudaErrorLaunchFailure);
    OK(cudaDeviceReset());
    insist<<<1, 8>>>();
    CHECK(cudaDeviceSynchronize() == cudaErrorAssert);
    CHECK(!"all faults were seen");
}
