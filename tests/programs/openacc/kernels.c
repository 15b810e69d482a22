// A kernels region keeps the order of loops with dependences or overlapping pointers, and finds reductions.
#include "../support/check.h"
#include <math.h>

enum { N = 3000 };

static void add_one(int n, int *to, const int *from)
{
#pragma acc kernels present(to[:n], from[:n])
    for (int i = 0; i < n; i++)
        to[i] = from[i] + 1;
}

static void overlap(void)
{
    int *a = zeroed(2 * N, sizeof *a);
#pragma acc data copy(a[:2 * N])
    {
        add_one(N - 1, a + 1, a);
        add_one(N, a + N, a);
    }
    CHECK_EACH(i, N, a[i] == i && a[N + i] == i + 1);
    free(a);
}

static void sequence(void)
{
    int a[N], scale = 2, last = 0;
    double sum = 1, high = 0;
#pragma acc kernels
    {
        scale += 1;
        for (int i = 0; i < N; i++)
            a[i] = scale;
        for (int i = 1; i < N; i++)
            a[i] += a[i - 1];
        for (int i = 0; i < N; i++) {
            sum += a[i];
            high = fmax(high, a[i] % 1000);
            last = a[i];
        }
    }
    CHECK_EACH(i, N, a[i] == 3 * (i + 1));
    CHECK(scale == 3 && last == 3 * N && sum == 1 + 1.5 * N * (N + 1) && high == 999);
}

static void wavefront(void)
{
    int paths[12][12];
#pragma acc parallel loop auto
    for (int i = 0; i < 12; i++)
        for (int j = 0; j < 12; j++)
            paths[i][j] = i && j ? paths[i - 1][j] + paths[i][j - 1] : 1;
    CHECK(paths[11][11] == 705432);
}

int main(void)
{
    overlap();
    sequence();
    wavefront();
}
