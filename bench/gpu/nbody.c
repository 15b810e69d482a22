#include "nbody.h"

KERNEL void accelerate(int n, const float *x, const float *y, const float *z, const float *mass, float *ax, float *ay,
                       float *az)
{
#pragma acc parallel loop default(present)
    for (int i = 0; i < n; i++) {
        float sum_x = 0, sum_y = 0, sum_z = 0;
        for (int j = 0; j < n; j++) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
            float pull = mass[j] * inverse * inverse * inverse;
            sum_x += pull * dx, sum_y += pull * dy, sum_z += pull * dz;
        }
        ax[i] = sum_x, ay[i] = sum_y, az[i] = sum_z;
    }
}

static void step(struct problem *p)
{
    accelerate(p->n, p->x, p->y, p->z, p->mass, p->ax, p->ay, p->az);
}
