// A thread has two bodies, and the block passes the others through shared memory, 16 bytes each.
#include "../gpu/nbody.h"

enum { OWN = 2 };

__global__ void accelerate(const problem p)
{
    __shared__ float4 others[THREADS];
    int first = blockIdx.x * THREADS * OWN + threadIdx.x;
    float3 at[OWN], sum[OWN] = {};
    for (int k = 0, i = first; k < OWN; k++, i += THREADS)
        at[k] = {p.x[i], p.y[i], p.z[i]};
    for (int j = threadIdx.x; j < p.n; j += THREADS) {
        others[threadIdx.x] = {p.x[j], p.y[j], p.z[j], p.mass[j]};
        __syncthreads();
#pragma unroll 16
        for (float4 other : others)
            for (int k = 0; k < OWN; k++) {
                float dx = other.x - at[k].x, dy = other.y - at[k].y, dz = other.z - at[k].z;
                float inverse = rsqrtf(SOFTENING + dx * dx + dy * dy + dz * dz);
                float pull = other.w * inverse * inverse * inverse;
                sum[k].x += pull * dx, sum[k].y += pull * dy, sum[k].z += pull * dz;
            }
        __syncthreads();
    }
    for (int k = 0, i = first; k < OWN; k++, i += THREADS)
        p.ax[i] = sum[k].x, p.ay[i] = sum[k].y, p.az[i] = sum[k].z;
}

static void step(problem *p)
{
    accelerate<<<p->n / (THREADS * OWN), THREADS>>>({p->n, on_device(p->x), on_device(p->y), on_device(p->z),
                                                     on_device(p->mass), on_device(p->ax), on_device(p->ay),
                                                     on_device(p->az)});
    finish();
}
