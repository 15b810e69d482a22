// Section assignments in a unit without XcalableMP directives, on the host and in a region.
// devices: host sim
#include <assert.h>
#include <math.h>

struct point {
    int x, y;
};

static int calls;

static int next(void)
{
    return ++calls;
}

static void scale(int n, double to[n], const double *from)
{
    to[:] = 2 * from [0:n];
}

int main(int argc, char **argv)
{
    (void)argv;
    int n = 7 + argc, a[8], grid[3][n], order[4] = {3, 0, 2, 1}, exponents[8];
    double x[8], y[8];
    struct point points[4];
    for (int i = 0; i < 8; i++)
        a[i] = i;
    a [1:7] = a [0:7];
    assert(a[0] == 0 && a[1] == 0 && a[7] == 6);
    a[:] = a[7 :: - 1];
    assert(a[0] == 6 && a[6] == 0);
    a[:] -= a[0];
    assert(a[0] == 0 && a[7] == -6);
    grid[:][:] = next();
    grid[next() - 1][1 ::3]++;
    assert(calls == 2 && grid[2][7] == 1 && grid[1][4] == 2 && grid[1][7] == 2 && grid[1][5] == 1);
    points[:].x = a[order[:]];
    points[:].y = points[:].x < -1 ? 1 : 0;
    assert(points[0].x == -3 && points[3].x == -1 && points[2].y == 1 && points[3].y == 0);
    x[:] = pow(a[:], 2);
    scale(8, y, x);
    x[:] = frexp(sqrt(y[:] / 2), &exponents[:]);
    assert(y[3] == 18 && x[3] == 0.75 && exponents[3] == 2);
    a [0:0] = 99;
    assert(a[0] == 0);
#pragma acc parallel loop copy(grid)
    for (int i = 0; i < 3; i++)
        grid[i] [2:n - 2] += i;
    assert(grid[2][1] == 1 && grid[2][7] == 3);
    return 0;
}
