// A block to a row, which it reads once and keeps in registers.
#include "../gpu/softmax.h"

#include <float.h>

enum { PARTS = MOST_COLUMNS / 4 / THREADS };

__global__ void softmax(int quads, const float4 *__restrict__ in, float4 *__restrict__ out)
{
    __shared__ float mosts[WARPS], sums[WARPS];
    float4 own[PARTS];
    float most = -FLT_MAX, sum = 0;
    size_t first = (size_t)blockIdx.x * quads + threadIdx.x;
    for (int k = 0; k < PARTS; k++) {
        own[k] = k * THREADS + threadIdx.x < quads ? in[first + k * THREADS] : float4{most, most, most, most};
        most = fmaxf(fmaxf(most, fmaxf(own[k].x, own[k].y)), fmaxf(own[k].z, own[k].w));
    }
    most = reduce_block(most, larger(), mosts);
    for (int k = 0; k < PARTS && k * THREADS + threadIdx.x < quads; k++) {
        own[k] = {expf(own[k].x - most), expf(own[k].y - most), expf(own[k].z - most), expf(own[k].w - most)};
        sum += own[k].x + own[k].y + own[k].z + own[k].w;
    }
    float scale = 1 / reduce_block(sum, add(), sums);
    for (int k = 0; k < PARTS && k * THREADS + threadIdx.x < quads; k++)
        out[first + k * THREADS] = {own[k].x * scale, own[k].y * scale, own[k].z * scale, own[k].w * scale};
}

static void step(problem *p)
{
    softmax<<<p->rows, THREADS>>>(p->columns / 4, (float4 *)on_device(p->in), (float4 *)on_device(p->out));
    finish();
}
