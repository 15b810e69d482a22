// The sweep of examples/himeno.c: a block to a row, with neighbouring threads on neighbouring points.
// It takes the same arguments.
#include "common.h"
#include <string.h>

enum { A0, A1, A2, A3, B0, B1, B2, C0, C1, C2, SOURCE, MASK, FIELDS };

// Calls `visit` with the index of each interior point that belongs to this thread.
template <typename Visit> __device__ void each_point(int ni, int nj, int nk, Visit visit)
{
    for (int row = blockIdx.x; row < (ni - 2) * (nj - 2); row += gridDim.x) {
        int first = ((row / (nj - 2) + 1) * nj + row % (nj - 2) + 1) * nk;
        for (int k = threadIdx.x + 1; k < nk - 1; k += THREADS)
            visit(first + k);
    }
}

__global__ void relax(int ni, int nj, int nk, const float *__restrict__ fields, const float *__restrict__ pressure,
                      float *__restrict__ next, double *sums)
{
    int i = nj * nk, j = nk, n = ni * i;
    double residual = 0;
    each_point(ni, nj, nk, [&](int at) {
        const float *f = fields + at, *p = pressure + at;
        float sum = f[A0 * n] * p[i] + f[A1 * n] * p[j] + f[A2 * n] * p[1] +
                    f[B0 * n] * (p[i + j] - p[i - j] - p[j - i] + p[-i - j]) +
                    f[B1 * n] * (p[j + 1] - p[1 - j] - p[j - 1] + p[-j - 1]) +
                    f[B2 * n] * (p[i + 1] - p[1 - i] - p[i - 1] + p[-i - 1]) + f[C0 * n] * p[-i] + f[C1 * n] * p[-j] +
                    f[C2 * n] * p[-1] + f[SOURCE * n];
        float correction = (sum * f[A3 * n] - p[0]) * f[MASK * n];
        residual += correction * correction;
        next[at] = p[0] + 0.8f * correction;
    });
    store_block_result(residual, add(), sums);
}

__global__ void copy_back(int ni, int nj, int nk, float *__restrict__ pressure, const float *__restrict__ next)
{
    each_point(ni, nj, nk, [&](int at) { pressure[at] = next[at]; });
}

static int intervals(const char *size)
{
    const char *names[] = {"XS", "S", "M", "L"};
    for (int k = 0; k < 4; k++)
        if (strcmp(size, names[k]) == 0)
            return 32 << k;
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3 || !intervals(argv[1]) || atoi(argv[2]) < 2) {
        fprintf(stderr, "usage: himeno XS|S|M|L SWEEPS\n");
        return 2;
    }
    int ni = intervals(argv[1]) + 1, nj = ni, nk = 2 * ni - 1, n = ni * nj * nk, sweeps = atoi(argv[2]);
    const float values[FIELDS] = {1, 1, 1, 1.0f / 6, 0, 0, 0, 1, 1, 1, 0, 1};
    float *host = (float *)allocate(FIELDS * n, sizeof *host);
    for (int at = 0; at < FIELDS * n; at++)
        host[at] = values[at / n];
    float *fields = to_device(host, FIELDS * n);
    for (int at = 0; at < n; at++) {
        int i = at / (nj * nk);
        host[at] = (float)(i * i) / (float)((ni - 1) * (ni - 1));
    }
    float *pressure = to_device(host, n), *next = to_device(host, n);

    int blocks = resident_blocks(relax), copy_blocks = resident_blocks(copy_back);
    double *sums = allocate_results(blocks), residual = 0, start = 0;
    for (int done = 0; done < sweeps; done++) {
        if (done == 1)
            start = now();
        relax<<<blocks, THREADS>>>(ni, nj, nk, fields, pressure, next, sums);
        copy_back<<<copy_blocks, THREADS>>>(ni, nj, nk, pressure, next);
        finish();
        residual = combine_results(sums, blocks, add());
    }
    report("himeno", (now() - start) / (sweeps - 1), 4.0 * (FIELDS + 4) * (ni - 2) * (nj - 2) * (nk - 2));
    printf("residual: %.6e\n", residual);
}
