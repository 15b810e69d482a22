/* nbody.h: the accelerations of SIZE bodies, a multiple of 512, from all pairs. Both versions use fast math. */
#include "harness.h"

#define SOFTENING 0.01f

static struct problem {
    int n;
    float *x, *y, *z, *mass, *ax, *ay, *az;
} posed;

static struct problem *pose(int n, int shape)
{
    require(n % 512 == 0 && !shape, "SIZE must be a multiple of 512, and there is no SHAPE");
    posed.n = n;
    posed.x = random_array(n, -1, 1), posed.y = random_array(n, -1, 1), posed.z = random_array(n, -1, 1);
    posed.mass = random_array(n, 0, 2.0f / n);
    posed.ax = NEW_ARRAY(float, n), posed.ay = NEW_ARRAY(float, n), posed.az = NEW_ARRAY(float, n);
    return &posed;
}

static double verify(const struct problem *p)
{
    for (int i = 0; i < p->n; i += p->n / 64 + 1) {
        double ax = 0, ay = 0, az = 0;
        for (int j = 0; j < p->n; j++) {
            double dx = p->x[j] - p->x[i], dy = p->y[j] - p->y[i], dz = p->z[j] - p->z[i];
            double pull = p->mass[j] * pow(dx * dx + dy * dy + dz * dz + SOFTENING, -1.5);
            ax += pull * dx, ay += pull * dy, az += pull * dz;
        }
        expect("an acceleration's error", fabs(p->ax[i] - ax) + fabs(p->ay[i] - ay) + fabs(p->az[i] - az), 0, 1e-3);
    }
    return 0;
}
