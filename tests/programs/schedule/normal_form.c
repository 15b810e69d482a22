// Cases in which normalising a loop could change what it does.
#include "../support/check.h"
#include <stddef.h>

enum { N = 40, CELLS = N * N };

struct sizes {
    int count, spare;
    float scale;
};

/* The product of two negative sizes is positive. */
static void flat_loop(int n, int m)
{
    static int got[CELLS];
    for (int k = 0; k < CELLS; k++)
        got[k] = 7777;
#pragma acc parallel loop copy(got)
    for (int k = 0; k < n * m; k++)
        got[k] = k / m * 100 + k % m;
    CHECK_EACH(k, CELLS, got[k] == (k < n * m ? k / m * 100 + k % m : 7777));
}

/* A loop that does not run reads none of its parameters. */
static void absent_parameters(int none, const struct sizes *nothing)
{
    float a[N] = {0};
#pragma acc parallel loop copy(a) deviceptr(nothing)
    for (int i = 0; i < none; i++)
        a[i] = nothing->scale;
#pragma acc parallel loop copy(a) deviceptr(nothing)
    for (int i = 0; i < N; i++) {
        for (int j = 0; j < none; j++)
            a[i] += nothing->scale;
        a[i] += nothing ? nothing->scale : 1;
    }
    CHECK_EACH(i, N, a[i] == 1);
}

/* The device's copy of the struct counts, and the host's is stale. */
static void newer_parameters(void)
{
    struct sizes s = {3, 0, 1};
    float a[N] = {0};
#pragma acc data copyin(s) copy(a)
    {
#pragma acc serial
        s.count = N - 1, s.scale = 2;
#pragma acc parallel loop
        for (int i = 0; i < s.count; i++)
            a[i] = s.scale;
    }
    CHECK_EACH(i, N, a[i] == (i < N - 1 ? 2 : 0));
}

static void moving_bounds(void)
{
    struct sizes s = {N, 0, 1}, *p = &s;
    int *count = &s.count, turns[2] = {0, 0};
#pragma acc serial copy(s, turns)
    {
        for (int j = 0; j < p->count; j++)
            turns[0]++, *count -= 1;
        int limit = N, *alias = turns[0] ? &limit : count, j = 0;
        while (j < limit)
            turns[1]++, *alias -= 3, j++;
    }
    CHECK(turns[0] == N / 2 && turns[1] == N / 4);
}

static void pointer_through_rows(void)
{
    static float table[N][N];
    float sum = 0;
#pragma acc serial copy(table, sum)
    {
        float *first = table[0], *all = &table[0][0];
        for (int k = 0; k < CELLS; k++)
            first[k] = 1;
        for (int k = 0; k < CELLS; k++)
            sum += all[k];
    }
    CHECK(sum == CELLS);
}

/* The host sees where counters and pointers ended. */
static void last_values(int n)
{
    int a[2 * N] = {0}, *p = a, i = -3, k = 0;
    size_t left = (size_t)(n < 0 ? 0 : n);
#pragma acc kernels copy(a)
    {
        while (i < n)
            i++;
        for (int j = 0; j < n; j++, k += 2)
            a[k] = j;
        while (left--)
            a[2 * left + 1] = 1;
    }
#pragma acc kernels copy(p[:2 * N])
    for (int j = 0; j < n; j++)
        *p++ += 100;
    int turns = n < 0 ? 0 : n;
    CHECK(i == (n < -3 ? -3 : n) && k == 2 * turns && left == (size_t)-1 && p == a + turns);
    CHECK_EACH(j, 2 * turns, a[j] == (j % 2 ? 1 : j / 2) + (j < turns ? 100 : 0));
}

/* Neither the counter nor the index overflows, though their distances from the start do. */
static void far_counters(void)
{
    int got[N];
    long steps = 0;
#pragma acc kernels copyout(got)
    {
        int x = -2000000000;
        for (int i = 0; i < N; i++) {
            got[i] = x;
            x += 100000000;
        }
    }
    CHECK_EACH(i, N, got[i] == -2000000000L + i * 100000000L);
#pragma acc serial copy(steps)
    for (int i = -2000000000, k = 0; i < 2000000000; i += 1 << 27, k++)
        steps += k;
    CHECK(steps == 29 * 30 / 2);
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int signs = 0; signs < 9; signs++)
        flat_loop((signs % 3 - 1) * 7, (signs / 3 - 1) * 33);
    absent_parameters(argc - 1, NULL);
    newer_parameters();
    moving_bounds();
    pointer_through_rows();
    last_values(N);
    last_values(0);
    last_values(-5);
    far_counters();
}
