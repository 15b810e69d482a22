// A short loop over resident data, with and without `spread`, in turn: on one device the two should cost the same.
#include "../bench.h"

enum { N = 1 << 20, TURNS = 3 };

KERNEL void plain(int n, float *a, const float *b)
{
#pragma acc parallel loop present(a [0:n], b [0:n])
    for (int i = 0; i < n; i++)
        a[i] = 0.5f * a[i] + b[i];
}

KERNEL void spread(int n, float *a, const float *b)
{
#pragma ferry spread nohost
#pragma acc parallel loop present(a [0:n], b [0:n])
    for (int i = 0; i < n; i++)
        a[i] = 0.5f * a[i] + b[i];
}

int main(void)
{
    float *a = allocate(N, sizeof *a), *b = random_floats(N, 0, 1);
    double best[2] = {INFINITY, INFINITY};
#pragma acc data copy(a [0:N]) copyin(b [0:N])
    for (int turn = 0; turn < 2 * TURNS; turn++) {
        struct timer timer = {0};
        while (timer_again(&timer))
            (turn % 2 ? spread : plain)(N, a, b);
        best[turn % 2] = fmin(best[turn % 2], timer.best);
    }
    report("plain", best[0], 0);
    report("spread", best[1], 0);
    for (int i = 0; i < N; i++)
        expect("an element", a[i], 2 * b[i], 0.002);
    free(a);
    free(b);
}
