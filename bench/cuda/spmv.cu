// A group of lanes to a row, as many as suit the usual length, reduced by shuffles.
#include "../gpu/spmv.h"

template <int LANES>
__global__ void multiply(int n, const int *__restrict__ start, const int *__restrict__ column,
                         const double *__restrict__ value, const double *__restrict__ x, double *__restrict__ y)
{
    int row = blockIdx.x * (THREADS / LANES) + threadIdx.x / LANES, lane = threadIdx.x % LANES;
    double sum = 0;
    if (row < n)
        for (int k = start[row] + lane, end = start[row + 1]; k < end; k += LANES)
            sum += value[k] * x[column[k]];
    for (int offset = LANES / 2; offset; offset /= 2)
        sum += __shfl_down_sync(~0u, sum, offset);
    if (row < n && lane == 0)
        y[row] = sum;
}

static void step(problem *p)
{
    int lanes = p->start[p->n] / p->n < 64 ? 4 : 32;
    (lanes == 4 ? multiply<4> : multiply<32>)<<<blocks_for(p->n, THREADS / lanes), THREADS>>>(
        p->n, on_device(p->start), on_device(p->column), on_device(p->value), on_device(p->x), on_device(p->y));
    finish();
}
