// The usual ways to write some common kernels. Each is timed, and checked against a plain loop on one core.
#include "../bench.h"

#include <string.h>

enum { COUNT = 1 << 20, ORDER = 512, SIDE = 1024, TILE = 16, THREADS = 256, BLOCKS = COUNT / THREADS, BINS = 256 };

/* ---- y = 2 x + z ---- */

KERNEL void axpy_loop(const float *x, float *y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = 2 * x[i] + x[n + i];
}

__global__ void axpy_element(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = 2 * x[i] + x[n + i];
}

__global__ void axpy_unsigned(const float *x, float *y, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = 2 * x[i] + x[n + i];
}

__global__ void axpy_stride(const float *x, float *y, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        y[i] = 2 * x[i] + x[n + i];
}

__global__ void axpy_while(const float *x, float *y, size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x, stride = blockDim.x * gridDim.x;
    while (i < n) {
        y[i] = 2 * x[i] + x[n + i];
        i = i + stride;
    }
}

/* ---- The sum of each block's elements ---- */

KERNEL void sums_loop(const float *x, float *y, int n)
{
    for (int block = 0; block < n / THREADS; block++) {
        float sum = 0;
        for (int i = 0; i < THREADS; i++)
            sum += x[block * THREADS + i];
        y[block] = sum;
    }
}

__global__ void sums_tree(const float *x, float *y, int n)
{
    __shared__ float part[THREADS];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    part[threadIdx.x] = i < n ? x[i] : 0;
    for (int gap = blockDim.x / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (threadIdx.x < gap)
            part[threadIdx.x] += part[threadIdx.x + gap];
    }
    if (threadIdx.x == 0)
        y[blockIdx.x] = part[0];
}

__global__ void sums_interleaved(const float *x, float *y, int n)
{
    extern __shared__ float part[];
    unsigned own = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    part[own] = i < n ? x[i] : 0;
    __syncthreads();
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        if (own % (2 * gap) == 0)
            part[own] += part[own + gap];
        __syncthreads();
    }
    if (own == 0)
        y[blockIdx.x] = part[0];
}

__global__ void sums_volatile(const float *x, float *y, int n)
{
    __shared__ float part[THREADS];
    unsigned own = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    part[own] = i < n ? x[i] : 0;
    __syncthreads();
    for (unsigned gap = blockDim.x / 2; gap > 32; gap >>= 1) {
        if (own < gap)
            part[own] += part[own + gap];
        __syncthreads();
    }
    if (own < 32) {
        volatile float *warp = part;
        warp[own] += warp[own + 32];
        warp[own] += warp[own + 16];
        warp[own] += warp[own + 8];
        warp[own] += warp[own + 4];
        warp[own] += warp[own + 2];
        warp[own] += warp[own + 1];
    }
    if (own == 0)
        y[blockIdx.x] = part[0];
}

__device__ float down_warp(float value)
{
    for (int gap = 16; gap > 0; gap /= 2)
        value += __shfl_down_sync(~0U, value, gap);
    return value;
}

__device__ float across_warp(float value)
{
    for (int gap = 16; gap > 0; gap >>= 1)
        value += __shfl_xor_sync(~0U, value, gap);
    return value;
}

#define SUMS_BY_SHUFFLES(name, sum_of_warp)                               \
    __global__ void name(const float *x, float *y, int n)                 \
    {                                                                     \
        __shared__ float part[32];                                        \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                    \
        int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize; \
        float sum = sum_of_warp(i < n ? x[i] : 0);                        \
        if (lane == 0)                                                    \
            part[warp] = sum;                                             \
        __syncthreads();                                                  \
        sum = threadIdx.x < blockDim.x / warpSize ? part[lane] : 0;       \
        if (warp == 0)                                                    \
            sum = sum_of_warp(sum);                                       \
        if (threadIdx.x == 0)                                             \
            y[blockIdx.x] = sum;                                          \
    }
SUMS_BY_SHUFFLES(sums_shuffles, down_warp)
SUMS_BY_SHUFFLES(sums_butterfly, across_warp)

/* ---- A dot product ---- */

KERNEL void dot_loop(const float *x, float *y, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * x[n + i];
    *y = sum;
}

__global__ void dot_atomics(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(y, x[i] * x[n + i]);
}

__global__ void dot_stride(const float *x, float *y, int n)
{
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        sum += x[i] * x[n + i];
    atomicAdd(y, sum);
}

__global__ void dot_warps(const float *x, float *y, int n)
{
    float sum = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        sum += x[i] * x[n + i];
    sum = down_warp(sum);
    if ((threadIdx.x & 31) == 0)
        atomicAdd(y, sum);
}

/* ---- A histogram ---- */

#define BIN(value) ((int)((value)*127) + 128)

KERNEL void histogram_loop(const float *x, float *y, int n)
{
    for (int i = 0; i < n; i++)
        ((int *)y)[BIN(x[i])]++;
}

__global__ void histogram_global(const float *x, int *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(&y[BIN(x[i])], 1);
}

__global__ void histogram_stride(const float *x, int *y, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(y + BIN(x[i]), 1);
}

__global__ void histogram_shared(const float *x, int *y, int n)
{
    __shared__ int counts[BINS];
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(&counts[BIN(x[i])], 1);
    __syncthreads();
    atomicAdd(&y[threadIdx.x], counts[threadIdx.x]);
}

/* ---- A matrix times a vector ---- */

KERNEL void rows_loop(const float *x, float *y, int n)
{
    for (int row = 0; row < n; row++) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += x[row * n + k] * x[n * n + k];
        y[row] = sum;
    }
}

__global__ void rows_threads(const float *x, float *y, int n)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[row * n + k] * x[n * n + k];
    y[row] = sum;
}

__global__ void rows_warps(const float *x, float *y, int n)
{
    int own = blockIdx.x * blockDim.x + threadIdx.x, row = own / 32, lane = own % 32;
    if (row < n) {
        float sum = 0;
        for (int k = lane; k < n; k += 32)
            sum += x[row * n + k] * x[n * n + k];
        sum = down_warp(sum);
        if (lane == 0)
            y[row] = sum;
    }
}

/* ---- A matrix product ---- */

KERNEL void product_loop(const float *x, float *y, int n)
{
    for (int row = 0; row < n; row++)
        for (int k = 0; k < n; k++)
            for (int column = 0; column < n; column++)
                y[row * n + column] += x[row * n + k] * x[(n + k) * n + column];
}

__global__ void product_element(const float *x, float *y, int n)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && column < n) {
        float sum = 0;
        for (int k = 0; k < n; k++)
            sum += x[row * n + k] * x[(n + k) * n + column];
        y[row * n + column] = sum;
    }
}

#define PRODUCT_IN_TILES(name, across, down)                                                     \
    __global__ void name(const float *x, float *y, int n)                                        \
    {                                                                                            \
        __shared__ float left[TILE][TILE], right[TILE][TILE];                                    \
        int tx = across, ty = down;                                                              \
        int column = blockIdx.x * TILE + tx, row = blockIdx.y * TILE + ty;                       \
        float sum = 0;                                                                           \
        for (int start = 0; start < n; start += TILE) {                                          \
            left[ty][tx] = row < n && start + tx < n ? x[row * n + start + tx] : 0;              \
            right[ty][tx] = start + ty < n && column < n ? x[(n + start + ty) * n + column] : 0; \
            __syncthreads();                                                                     \
            for (int k = 0; k < TILE; k++)                                                       \
                sum += left[ty][k] * right[k][tx];                                               \
            __syncthreads();                                                                     \
        }                                                                                        \
        if (row < n && column < n)                                                               \
            y[row * n + column] = sum;                                                           \
    }
PRODUCT_IN_TILES(product_square, threadIdx.x, threadIdx.y)
PRODUCT_IN_TILES(product_flat, threadIdx.x % TILE, threadIdx.x / TILE)

/* ---- A transposition ---- */

KERNEL void transpose_loop(const float *x, float *y, int n)
{
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            y[column * n + row] = x[row * n + column];
}

__global__ void transpose_element(const float *x, float *y, int n)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    y[column * n + row] = x[row * n + column];
}

__global__ void transpose_tiles(const float *x, float *y, int n)
{
    __shared__ float tile[32][33];
    for (int j = 0; j < 32; j += 8)
        tile[threadIdx.y + j][threadIdx.x] = x[(blockIdx.y * 32 + threadIdx.y + j) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        y[(blockIdx.x * 32 + threadIdx.y + j) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}

/* ---- A stencil ---- */

KERNEL void stencil_loop(const float *x, float *y, int n)
{
    for (int row = 1; row < n - 1; row++)
        for (int i = row * n + 1; i < row * n + n - 1; i++)
            y[i] = x[i - n] + x[i - 1] + x[i + 1] + x[i + n] - 4 * x[i];
}

__global__ void stencil_element(const float *x, float *y, int n)
{
    unsigned column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned i = row * n + column;
    if (row > 0 && row < n - 1 && column > 0 && column < n - 1)
        y[i] = x[i - n] + x[i - 1] + x[i + 1] + x[i + n] - 4 * x[i];
}

__global__ void stencil_flat(const float *x, float *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, row = i / n, column = i % n;
    if (row > 0 && row < n - 1 && column > 0 && column < n - 1)
        y[i] = x[i - n] + x[i - 1] + x[i + 1] + x[i + n] - 4 * x[i];
}

__global__ void stencil_tiles(const float *x, float *y, int n)
{
    __shared__ float tile[TILE + 2][TILE + 2];
    int tx = threadIdx.x + 1, ty = threadIdx.y + 1;
    int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y, i = row * n + column;
    tile[ty][tx] = x[i];
    if (threadIdx.x == 0 && column > 0)
        tile[ty][0] = x[i - 1];
    if (threadIdx.x == TILE - 1 && column < n - 1)
        tile[ty][TILE + 1] = x[i + 1];
    if (threadIdx.y == 0 && row > 0)
        tile[0][tx] = x[i - n];
    if (threadIdx.y == TILE - 1 && row < n - 1)
        tile[TILE + 1][tx] = x[i + n];
    __syncthreads();
    if (row > 0 && row < n - 1 && column > 0 && column < n - 1)
        y[i] = tile[ty - 1][tx] + tile[ty][tx - 1] + tile[ty][tx + 1] + tile[ty + 1][tx] - 4 * tile[ty][tx];
}

/* ---- Running sums within each block ---- */

KERNEL void scan_loop(const float *x, float *y, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        y[i] = sum = x[i] + (i % THREADS ? sum : 0);
}

__global__ void scan_shared(const float *x, float *y, int n)
{
    __shared__ float part[THREADS];
    int own = threadIdx.x, i = blockIdx.x * blockDim.x + own;
    part[own] = i < n ? x[i] : 0;
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        float earlier = own >= gap ? part[own - gap] : 0;
        __syncthreads();
        part[own] += earlier;
    }
    y[i] = part[own];
}

/* ---- Timing ---- */

static float *in, *out, *expected;

static void check(const char *name)
{
    expect("the kernel's status", cudaDeviceSynchronize(), cudaSuccess, 0);
    if (strstr(name, "_loop"))
        memcpy(expected, out, COUNT * sizeof *out);
    for (int i = 0; i < COUNT; i++)
        if (strstr(name, "histogram"))
            expect(name, ((int *)out)[i], ((int *)expected)[i], 0);
        else
            expect(name, out[i], expected[i], 1e-2);
}

/* The first run, on zeros, gives the result. */
#define TIME(name, ...)                      \
    {                                        \
        struct timer timer = {0};            \
        memset(out, 0, COUNT * sizeof *out); \
        name __VA_ARGS__;                    \
        check(#name);                        \
        while (timer_again(&timer)) {        \
            name __VA_ARGS__;                \
            cudaDeviceSynchronize();         \
        }                                    \
        report(#name, timer.best, 0);        \
    }
#define LOOP(name, n) TIME(name, (in, out, n))
#define GRID(name, grid, block, n) TIME(name, <<<grid, block>>>(in, out, n))
#define BINNED(name, grid) TIME(name, <<<grid, BINS>>>(in, (int *)out, COUNT))
#define SQUARE(n) dim3((n) / TILE, (n) / TILE)

int main()
{
    cudaMallocManaged(&in, 2 * COUNT * sizeof *in);
    cudaMallocManaged(&out, COUNT * sizeof *out);
    memcpy(in, random_floats(2 * COUNT, -1, 1), 2 * COUNT * sizeof *in);
    expected = (float *)allocate(COUNT, sizeof *expected);
    dim3 tile(TILE, TILE), wide(32, 8);

    LOOP(axpy_loop, COUNT);
    GRID(axpy_element, BLOCKS, THREADS, COUNT);
    GRID(axpy_unsigned, BLOCKS, THREADS, COUNT);
    GRID(axpy_stride, 64, THREADS, COUNT);
    GRID(axpy_while, 64, THREADS, COUNT);

    LOOP(sums_loop, COUNT);
    GRID(sums_tree, BLOCKS, THREADS, COUNT);
    TIME(sums_interleaved, <<<BLOCKS, THREADS, THREADS * sizeof(float)>>>(in, out, COUNT));
    GRID(sums_volatile, BLOCKS, THREADS, COUNT);
    GRID(sums_shuffles, BLOCKS, THREADS, COUNT);
    GRID(sums_butterfly, BLOCKS, THREADS, COUNT);

    LOOP(dot_loop, COUNT);
    GRID(dot_atomics, BLOCKS, THREADS, COUNT);
    GRID(dot_stride, 64, THREADS, COUNT);
    GRID(dot_warps, 64, THREADS, COUNT);

    LOOP(histogram_loop, COUNT);
    BINNED(histogram_global, BLOCKS);
    BINNED(histogram_stride, 64);
    BINNED(histogram_shared, 64);

    LOOP(rows_loop, SIDE);
    GRID(rows_threads, SIDE / THREADS, THREADS, SIDE);
    GRID(rows_warps, SIDE * 32 / THREADS, THREADS, SIDE);

    LOOP(product_loop, ORDER);
    GRID(product_element, SQUARE(ORDER), tile, ORDER);
    GRID(product_square, SQUARE(ORDER), tile, ORDER);
    GRID(product_flat, SQUARE(ORDER), THREADS, ORDER);

    LOOP(transpose_loop, SIDE);
    GRID(transpose_element, SQUARE(SIDE), tile, SIDE);
    GRID(transpose_tiles, dim3(SIDE / 32, SIDE / 32), wide, SIDE);

    LOOP(stencil_loop, SIDE);
    GRID(stencil_element, SQUARE(SIDE), tile, SIDE);
    GRID(stencil_flat, BLOCKS, THREADS, SIDE);
    GRID(stencil_tiles, SQUARE(SIDE), tile, SIDE);

    LOOP(scan_loop, COUNT);
    GRID(scan_shared, BLOCKS, THREADS, COUNT);
}
