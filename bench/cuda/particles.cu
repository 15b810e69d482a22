// The parameters are the kernel's arguments, and a particle moves in two 16-byte accesses each way.
#include "../gpu/particles.h"

__global__ void push(const problem p, const float4 *__restrict__ old, float4 *__restrict__ next)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= p.n)
        return;
    float4 r = old[2 * i], v = old[2 * i + 1]; // with the mass and the charge
    float kick = p.interval * v.w / r.w;
    v = {p.drag * v.x + kick * p.field.x, p.drag * v.y + kick * p.field.y, p.drag * v.z + kick * p.field.z, v.w};
    next[2 * i] = {r.x + p.interval * v.x, r.y + p.interval * v.y, r.z + p.interval * v.z, r.w};
    next[2 * i + 1] = v;
}

static void step(problem *p)
{
    push<<<blocks_for(p->n), THREADS>>>(*p, (float4 *)on_device(p->old), (float4 *)on_device(p->next));
    finish();
}
