// A function that stays a call has a GPU's arithmetic too.
// fallback: opencl
#include "support/expect.h"

__device__ unsigned bits_at_depth(float x, unsigned by, int depth)
{
    return depth ? bits_at_depth(x, by, depth - 1) + 1 : (unsigned)x + (1U << by);
}

__global__ void descend(unsigned *out, float x, unsigned by)
{
    out[threadIdx.x] = bits_at_depth(x, by, threadIdx.x);
}

int main()
{
    unsigned *out;
    OK(cudaMallocManaged(&out, 4 * sizeof *out));
    descend<<<1, 4>>>(out, -7, 32);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, 4, out[i] == (unsigned)i);
}
