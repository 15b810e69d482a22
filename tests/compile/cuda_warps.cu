// On a CPU, shuffles are permutations with no dead lanes, and the atomics of a grid-stride loop need no lock.
// flags: -O2 --dump-after=block-indices -Minfo
// CHECK: in its usual launches
// CHECK: 1, 1, 2, 3, 4, 5
// CHECK: runs a warp at a time
// CHECK: adds into its own copy of 'counts'
__global__ void sum_warps(const float *in, float *out)
{
    int own = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = in[own];
    for (int gap = 16; gap > 0; gap /= 2)
        sum += __shfl_down_sync(~0U, sum, gap);
    if (own % 32 == 0)
        out[own / 32] = sum;
}

__global__ void count(const unsigned char *in, int *counts, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(&counts[in[i]], 1);
}
