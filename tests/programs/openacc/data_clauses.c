// Data clauses move what they name and nothing else, counted by reference.
// devices: sim opencl cuda
#include "../support/check.h"
#include <ferry.h>
#include <openacc.h>

enum { N = 100 };

static void directions(void)
{
    int in[N], out[N], both[N], scratch[N];
    for (int i = 0; i < N; i++)
        in[i] = i, out[i] = -1, both[i] = 7, scratch[i] = -1;
#pragma acc parallel loop copyin(in) copyout(out [10:20]) copy(both) create(scratch)
    for (int i = 10; i < 30; i++) {
        scratch[i] = 2 * in[i];
        out[i] = scratch[i];
        both[i] += in[i]++;
    }
    ferry_accept_stale(in, sizeof in);
    ferry_accept_stale(scratch, sizeof scratch);
    CHECK_EACH(i, N, in[i] == i && scratch[i] == -1);
    CHECK_EACH(i, N, i >= 10 && i < 30 ? out[i] == 2 * i && both[i] == 7 + i : out[i] == -1 && both[i] == 7);
}

static void increment(int *a)
{
#pragma acc parallel loop pcopy(a[:N])
    for (int i = 0; i < N; i++)
        a[i]++;
}

static void counts(void)
{
    int *a = counting(N);
#pragma acc enter data copyin(a[:N])
#pragma acc enter data present_or_copyin(a[:N])
    increment(a);
#pragma acc exit data copyout(a[:N])
    ferry_accept_stale(a, N * sizeof *a);
    CHECK(a[5] == 5 && acc_is_present(a, N * sizeof *a));
#pragma acc update self(a [5:2])
    CHECK(a[4] == 4 && a[5] == 6 && a[6] == 7 && a[7] == 7);
    a[0] = 50;
#pragma acc update device(a[:1])
#pragma acc enter data create(a[:N])
    increment(a);
#pragma acc exit data copyout(a[:N]) finalize
    CHECK(!acc_is_present(a, sizeof *a));
    CHECK_EACH(i, N, a[i] == (i ? i + 2 : 51));
#pragma acc update self(a[:N]) if_present
    free(a);
}

int main(void)
{
    directions();
    counts();
}
