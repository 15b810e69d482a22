// Pointers to __device__ functions: in a table, fetched by the host, and chosen in a kernel.
#include "support/expect.h"

typedef int (*step)(int);

__device__ int twice(int x)
{
    return 2 * x;
}

static __device__ int add_rank(int x)
{
    return x + threadIdx.x;
}

__device__ step table[] = {twice, add_rank};

__global__ void apply(int *out, step given)
{
    step chosen = threadIdx.x % 2 ? &twice : given;
    out[threadIdx.x] = (*chosen)(table[threadIdx.x / 2](given(10)));
}

int main()
{
    int *out;
    step second;
    OK(cudaMallocManaged(&out, 4 * sizeof *out));
    OK(cudaMemcpyFromSymbol(&second, table, sizeof second, sizeof second));
    apply<<<1, 4>>>(out, second);
    OK(cudaDeviceSynchronize());
    CHECK(out[0] == 20 && out[1] == 44 && out[2] == 16 && out[3] == 32);
}
