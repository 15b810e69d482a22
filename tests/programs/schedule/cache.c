// `cache` changes no result: not at an array's edge, and not where an iteration writes what it then reads.
#include "../support/check.h"

enum { N = 2500, REACH = 8, KEYS = 50 };

static void window(int n, const int *in, int *out)
{
#pragma acc parallel loop copyin(in[:n]) copy(out[:n])
    for (int i = REACH; i < n - REACH; i++) {
#pragma acc cache(in [i - REACH:2 * REACH + 1])
        int sum = 0;
        for (int k = -REACH; k <= REACH; k++)
            sum += in[i + k];
        out[i] = sum;
    }
    CHECK_EACH(i, n - 2 * REACH, out[i + REACH] == (2 * REACH + 1) * (i + REACH));
}

static void clamped_at_the_edges(int n, const int *in, int *out)
{
#pragma acc parallel loop copyin(in[:n]) copy(out[:n])
    for (int i = 0; i < n - 1; i++) {
#pragma acc cache(in [i - 2:5])
        out[i] = in[i > 1 ? i - 2 : 0] + in[i] + in[i + 1] + in[i < n - 2 ? i + 2 : i];
    }
    CHECK_EACH(i, n - 1, out[i] == (i > 1 ? i - 2 : 0) + 2 * i + 1 + (i < n - 2 ? i + 2 : i));
}

static void table(int n, const int *in, int *out)
{
#pragma acc parallel loop copyin(in[:n]) copy(out[:n])
    for (int i = 0; i < n; i++) {
#pragma acc cache(in [0:KEYS])
        out[i] = in[i % (KEYS + 3)];
    }
    CHECK_EACH(i, n, out[i] == i % (KEYS + 3));
}

static void written_through_another_name(int n, const int *in, int *alias, int *out)
{
#pragma acc data copy(alias[:n], out[:n])
#pragma acc parallel loop present(in[:n])
    for (int i = 0; i < n; i++) {
#pragma acc cache(in [0:N])
        int before = in[i];
        alias[i] += 1;
        out[i] = in[i] - before;
    }
    CHECK_EACH(i, n, out[i] == 1);
}

int main(void)
{
    int *in = counting(N), *out = zeroed(N, sizeof *out);
    window(N, in, out);
    clamped_at_the_edges(N, in, out);
    table(N, in, out);
    written_through_another_name(N, in, in, out);
    free(in);
    free(out);
}
