// Two elements to a thread, in one 16-byte access.
#include "../gpu/triad.h"

__global__ void triad(int pairs, double2 *__restrict__ a, const double2 *__restrict__ b, const double2 *__restrict__ c,
                      double factor)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < pairs) {
        double2 first = b[i], second = c[i];
        a[i] = {first.x + factor * second.x, first.y + factor * second.y};
    }
}

static void step(problem *p)
{
    triad<<<blocks_for(p->n / 2), THREADS>>>(p->n / 2, (double2 *)on_device(p->a), (double2 *)on_device(p->b),
                                             (double2 *)on_device(p->c), 3);
    finish();
}
