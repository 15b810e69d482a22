// The softened gravitational acceleration of each body, summed over all pairs.
// bound: compute
#include "../bench.h"

KERNEL void accelerate(int n, const float *x, const float *y, const float *z, const float *mass, float *result)
{
#pragma acc parallel loop present(x[:n], y[:n], z[:n], mass[:n], result[:3 * n])
    for (int i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
        for (int j = 0; j < n; j++) {
            float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = mass[j] * inverse * inverse * inverse;
            ax += pull * dx;
            ay += pull * dy;
            az += pull * dz;
        }
        result[i] = ax;
        result[n + i] = ay;
        result[2 * n + i] = az;
    }
}

int main(void)
{
    int n = 3000;
    float *position = random_floats(3 * n, -1, 1), *mass = random_floats(n, 0, 0.01f);
    float *result = allocate(3 * n, sizeof *result), *x = position, *y = x + n, *z = y + n;
    struct timer timer = {0};

#pragma acc data copyin(position[:3 * n], mass[:n]) copyout(result[:3 * n])
    while (timer_again(&timer))
        accelerate(n, x, y, z, mass, result);

    for (int at = 0; at < 3 * n; at += 97) {
        int i = at % n;
        double sum = 0;
        for (int j = 0; j < n; j++) {
            double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i], square = dx * dx + dy * dy + dz * dz + 0.01;
            sum += mass[j] * (position[at - i + j] - position[at]) / (square * sqrt(square));
        }
        expect("an acceleration", result[at], sum, 1e-4);
    }
    report("nbody", timer.best, 0);
    free(position), free(mass), free(result);
}
