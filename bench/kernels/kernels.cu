// A tiled matrix product and a block reduction, as courses write them. kernels.cl has the same in OpenCL C.
#include "problem.h"

__global__ void product(const float *a, const float *b, float *c, int n)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void reduction(const float *terms, float *sums, int n)
{
    __shared__ float partial[THREADS];
    int own = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    partial[own] = i < n ? terms[i] : 0;
    __syncthreads();
    for (int gap = blockDim.x / 2; gap > 0; gap /= 2) {
        if (own < gap)
            partial[own] += partial[own + gap];
        __syncthreads();
    }
    if (own == 0)
        sums[blockIdx.x] = partial[0];
}

static void require(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

static float *on_device(const float *values, size_t bytes)
{
    float *copy;
    require(cudaMalloc(&copy, bytes));
    require(cudaMemcpy(copy, values, bytes, cudaMemcpyHostToDevice));
    return copy;
}

int main(int argc, char **argv)
{
    problem p = make_problem(argc, argv);
    float *a = on_device(p.a, p.matrix_bytes), *b = on_device(p.b, p.matrix_bytes), *c = on_device(p.c, p.matrix_bytes);
    float *terms = on_device(p.terms, p.count * sizeof(float)), *sums = on_device(p.sums, p.blocks * sizeof(float));
    timer multiplying = {0}, summing = {0};
    while (timer_again(&multiplying)) {
        product<<<dim3(p.order / TILE, p.order / TILE), dim3(TILE, TILE)>>>(a, b, c, p.order);
        require(cudaDeviceSynchronize());
    }
    while (timer_again(&summing)) {
        reduction<<<p.blocks, THREADS>>>(terms, sums, p.count);
        require(cudaDeviceSynchronize());
    }
    require(cudaMemcpy(p.c, c, p.matrix_bytes, cudaMemcpyDeviceToHost));
    require(cudaMemcpy(p.sums, sums, p.blocks * sizeof(float), cudaMemcpyDeviceToHost));
    check_problem(&p);
    report("tiled_product", multiplying.best, 0);
    report("block_reduction", summing.best, 0);
}
