// The assignment step of k-means: the nearest of 64 centres for each point in three dimensions.
// bound: compute
#include "../bench.h"

KERNEL void assign(int n, const float *points, int count, const float *centres, int *nearest)
{
#pragma acc parallel loop present(points[:3 * n], centres[:3 * count], nearest[:n])
    for (int i = 0; i < n; i++) {
        float least = INFINITY;
        int best = 0;
        for (int c = 0; c < count; c++) {
            float dx = points[i] - centres[3 * c];
            float dy = points[n + i] - centres[3 * c + 1];
            float dz = points[2 * n + i] - centres[3 * c + 2];
            float square = dx * dx + dy * dy + dz * dz;
            if (square < least) {
                least = square;
                best = c;
            }
        }
        nearest[i] = best;
    }
}

static double distance(int n, const float *point, const float *centre)
{
    double dx = point[0] - centre[0], dy = point[n] - centre[1], dz = point[2 * n] - centre[2];
    return sqrt(dx * dx + dy * dy + dz * dz);
}

int main(void)
{
    int n = 200000, count = 64, *nearest = allocate(n, sizeof *nearest);
    float *points = random_floats(3 * n, 0, 1), *centres = random_floats(3 * count, 0, 1);
    struct timer timer = {0};

#pragma acc data copyin(points[:3 * n], centres[:3 * count]) copyout(nearest[:n])
    while (timer_again(&timer))
        assign(n, points, count, centres, nearest);

    for (int i = 0; i < n; i += 41) {
        double least = INFINITY;
        for (int c = 0; c < count; c++)
            least = fmin(least, distance(n, points + i, centres + 3 * c));
        expect("the distance to the nearest centre", distance(n, points + i, centres + 3 * nearest[i]), least, 1e-6);
    }
    report("nearest", timer.best, 0);
    free(points), free(centres), free(nearest);
}
