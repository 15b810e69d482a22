// A GPU kernel's variants are used only for launches of which their assumptions hold.
// flags: -fopenacc -D_GNU_SOURCE
#include "../support/check.h"
#include <stdlib.h>

enum { N = 1200, ROOM = N + 9, TAPS = 3 };
// Alignment leaves gaps between them. Arrays that touch may share a block of device memory.
static _Alignas(64) float x[ROOM], y[ROOM], z[ROOM];

static void reset(void)
{
    for (int i = 0; i < ROOM; i++)
        x[i] = (float)i, y[i] = z[i] = -1;
#pragma acc update device(x, y, z)
}

// If `first` is `in`, the second statement reads what the first wrote.
static void twice(int n, float *first, float *second, const float *in)
{
#pragma acc parallel loop present(first[:n], second[:n], in[:n])
    for (int i = 0; i < n; i++) {
        first[i] = in[i] + 1;
        second[i] = 2 * in[i];
    }
#pragma acc update self(x, y, z)
}

static void overlap_alignment_and_count(void)
{
    static const struct {
        int count, shift, overlaps;
    } cases[] = {{N, 0, 0}, {N, 0, 1}, {N - 1, 0, 0}, {N, 1, 0}, {0, 0, 0}, {N, 0, 0}};
    for (unsigned c = 0; c < sizeof cases / sizeof *cases; c++) {
        int count = cases[c].count, shift = cases[c].shift;
        reset();
        twice(count, cases[c].overlaps ? x : y, z + shift, x);
        for (int i = 0; i + shift < ROOM; i++)
            CHECK(z[i + shift] == (i < count ? 2 * (i + cases[c].overlaps) : -1));
    }
}

// More shapes than a kernel may have variants, and more iterations than threads, so that positions carry.
static void changing_sizes(void)
{
    static const int shapes[][3] = {{3, 5, 7}, {41, 13, 11}, {2, 1, 3001}, {3001, 2, 1}, {4, 0, 4}, {3, 5, 7}};
    for (unsigned s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        int ni = shapes[s][0], nj = shapes[s][1], nk = shapes[s][2];
        long sum = 0, expected = 0;
#pragma acc parallel loop collapse(3) reduction(+ : sum) num_gangs(3) vector_length(32)
        for (long i = 2L * ni; i > 0; i -= 2)
            for (unsigned j = 0; j < (unsigned)nj; j++)
                for (int k = -1; k < nk - 1; k++) {
                    if (k == 2)
                        continue;
                    sum += (i * 31 + j) * (k + 7) ^ j;
                }
        for (long i = 2L * ni; i > 0; i -= 2)
            for (unsigned j = 0; j < (unsigned)nj; j++)
                for (int k = -1; k < nk - 1; k++)
                    expected += k == 2 ? 0 : (i * 31 + j) * (k + 7) ^ j;
        CHECK(sum == expected);
    }
}

static void table_and_read_only_loads(void)
{
    static const float weights[TAPS] = {1, -2, 4};
    double sum = 0;
    reset();
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        float value = 0;
        for (int tap = 0; tap < TAPS; tap++)
            value += weights[tap] * x[i + tap];
        sum += y[i] = value;
    }
#pragma acc update self(y)
    CHECK(y[N - 1] == 3 * (N - 1) + 6 && sum == 3.0 * N * (N - 1) / 2 + 6 * N);
}

int main(void)
{
    setenv("FERRY_SPECIALISE", "always", 1);
#pragma acc data create(x, y, z)
    {
        overlap_alignment_and_count();
        changing_sizes();
        table_and_read_only_loads();
    }
}
