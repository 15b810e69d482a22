// Loops that look as if they suited vector lanes, or a rewrite of their inner loops, and do not.
// devices: host
#include "../support/check.h"

#include <math.h>
#include <stdint.h>

enum { N = 100, M = 5 };
static double a[M * N], c[N];
static int whole[N];

static void scratch_of_a_gang(int n, int m)
{
#pragma acc parallel
    {
        double buffer[M] = {0}, *t = buffer;
#pragma acc loop gang
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < m; j++)
                t[j] = a[j * n + i];
            c[i] = t[0] + t[m - 1];
        }
    }
    CHECK_EACH(i, N, c[i] == 2 * i + (M - 1) * N);
}

static void one_thread(int n, int is_parallel)
{
#pragma omp target parallel for if (parallel : is_parallel)
    for (int i = 1; i < n; i++)
        whole[i] = whole[i - 1] + 1;
    CHECK_EACH(i, N, whole[i] == whole[0] + i);
}

static void addresses_as_integers(int n)
{
    uintptr_t addresses[N];
    for (int i = 0; i < n; i++)
        addresses[i] = (uintptr_t)&a[3 * i];
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        c[i] = fmax(*(double *)addresses[i], 0); // NOLINT(performance-no-int-to-ptr)
    CHECK_EACH(i, N, c[i] == 3 * i);
}

static void no_turns(int n, int none)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++) {
        int j = -7;
        for (j = 0; j < none; j++)
            c[i] += a[j * n + i];
        whole[i] = j;
    }
    CHECK_EACH(i, N, whole[i] == 0);
}

static void ring(int n, unsigned head, unsigned tail)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (unsigned j = head; j != tail; j++)
            sum += a[(j & 3) * n + i];
        c[i] = sum;
    }
    CHECK_EACH(i, N, c[i] == 3 * i + (2 + 3 + 0) * N);
}

struct pair {
    double x, y;
};

static double product(struct pair p)
{
    return p.x * p.y;
}

static void struct_argument(int n)
{
    struct pair pairs[N];
    for (int i = 0; i < n; i++)
        pairs[i] = (struct pair){i, 2};
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        c[i] = a[i] > 3 ? product(pairs[i]) : 1;
    CHECK_EACH(i, N, c[i] == (i > 3 ? 2 * i : 1));
}

static void lexical_order(int n)
{
#pragma omp target simd
    for (int i = 1; i < n; i++) {
        if (i % 2 == 0) {
            whole[i] = 1;
        } else {
            a[i] = 1000;
            continue;
        }
        c[i] = fmax(a[i - 1], 0);
    }
    CHECK_EACH(i, N / 2 - 1, c[2 * i + 2] == 1000);
}

int main(void)
{
    volatile int n = N, zero = 0;
    for (int i = 0; i < M * N; i++)
        a[i] = i;
    scratch_of_a_gang(n, M + zero);
    one_thread(n, zero);
    addresses_as_integers(n);
    no_turns(n, zero);
    ring(n, zero - 2, zero + 1);
    struct_argument(n);
    lexical_order(n);
}
