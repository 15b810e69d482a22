// A block has a tile of 128 x 128, and a thread four squares of 4 x 4 in registers. The next panels are loaded while
// those in shared memory are used. It uses no tensor cores, which would round the inputs.
#include "../gpu/matmul.h"

enum { TILE = 128, HALF = TILE / 2, DEPTH = 8 };

struct panels {
    float a[DEPTH][TILE + 4], b[DEPTH][TILE]; // `a` is transposed, and padded against bank conflicts
};

__device__ inline float4 &four(const float &first)
{
    return *(float4 *)&first;
}

__device__ inline void accumulate(const panels &from, int row, int column, float (&sums)[8][8])
{
#pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        alignas(16) float a[8], b[8];
        four(a[0]) = four(from.a[k][row]), four(a[4]) = four(from.a[k][row + HALF]);
        four(b[0]) = four(from.b[k][column]), four(b[4]) = four(from.b[k][column + HALF]);
#pragma unroll
        for (int at = 0; at < 64; at++)
            sums[at / 8][at % 8] += a[at / 8] * b[at % 8];
    }
}

__global__ void __launch_bounds__(THREADS, 2)
    multiply(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c)
{
    __shared__ alignas(16) panels shared[2];
    alignas(16) float sums[8][8] = {};
    int own = threadIdx.x, row = own / 16 * 4, column = own % 16 * 4;
    a += (blockIdx.y * TILE + own / 2) * n + own % 2 * 4;
    b += own / 32 * n + blockIdx.x * TILE + own % 32 * 4;
    float4 next_a = four(*a), next_b = four(*b);
    for (int k = DEPTH; k <= n; k += DEPTH) {
        panels &panel = shared[k / DEPTH % 2];
        panel.a[own % 2 * 4][own / 2] = next_a.x, panel.a[own % 2 * 4 + 1][own / 2] = next_a.y;
        panel.a[own % 2 * 4 + 2][own / 2] = next_a.z, panel.a[own % 2 * 4 + 3][own / 2] = next_a.w;
        four(panel.b[own / 32][own % 32 * 4]) = next_b;
        __syncthreads();
        if (k < n)
            next_a = four(a[k]), next_b = four(b[k * n]);
        accumulate(panel, row, column, sums);
    }
#pragma unroll
    for (int i = 0; i < 8; i++) {
        float *to = c + (blockIdx.y * TILE + i / 4 * HALF + row + i % 4) * n + blockIdx.x * TILE + column;
        four(to[0]) = four(sums[i][0]), four(to[HALF]) = four(sums[i][4]);
    }
}

static void step(problem *p)
{
    multiply<<<dim3(p->n / TILE, p->n / TILE), THREADS>>>(p->n, on_device(p->a), on_device(p->b), on_device(p->c));
    finish();
}
