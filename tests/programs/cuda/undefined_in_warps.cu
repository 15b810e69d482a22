// What CUDA leaves undefined within a warp, and public programs rely on all the same.
// flags: -O1 -march=native
// devices: host opencl
#include "support/expect.h"

enum { LANES = 8 };

__global__ void permute_and_sum(int *out)
{
    __shared__ int values[LANES], places[LANES];
    int lane = threadIdx.x, sum = lane;
    for (int by = 16; by; by /= 2)
        sum += __shfl_down_sync(~0U, lane, by);
    if (lane < LANES) {
        values[lane] = lane;
        places[lane] = (lane + 1) % LANES;
    }
    __syncthreads();
    if (lane < LANES) {
        values[places[lane]] = values[lane];
        __syncwarp(0xff);
        out[lane] = values[lane] + 100 * __shfl_down_sync(0xff, 1, 4);
    }
    out[LANES + lane] = sum;
}

int main()
{
    int *out;
    OK(cudaMallocManaged(&out, (LANES + 32) * sizeof *out));
    permute_and_sum<<<1, 32>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, LANES, out[i] == (i + LANES - 1) % LANES + (i < 4 ? 100 : 0));
    CHECK(out[LANES] == 31);
}
