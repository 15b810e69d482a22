// Scalars that a loop writes with no clause: what is live keeps its value, and reductions give the sequential result.
#include "../support/check.h"

#include <math.h>

enum { N = 40000 };
static int a[N], divisors[N] = {1, 1, 1, 1000}, counter;

static void written_by_one_iteration(void)
{
    int at = -1, untouched = 7;
    a[500] = -7;
#pragma acc parallel loop copy(at, untouched, a)
    for (int i = 0; i < N; i++) {
        if (a[i] > 0) {
            untouched = i;
            a[untouched] = 0;
        }
        if (a[i] >= 0)
            continue;
        at = i;
        a[at++] = 0;
    }
    CHECK(at == 501 && untouched == 7 && a[500] == 0);
}

static void also_behind_pointer(const int *p, int zero, int expected)
{
    counter = 0;
#pragma acc kernels copy(counter) copyin(p [0:1])
    for (int i = 0; i < N; i++) {
        counter += 1;
        a[i] = p[i * zero];
    }
    CHECK(counter == N && a[N - 1] == expected);
}

static void from_nan(int count)
{
    double most = NAN, chosen = NAN, kept = NAN;
    float least = NAN;
#pragma acc kernels
    for (int i = 0; i < count; i++) {
        most = fmax(most, i % 100);
        least = fminf((float)(i % 100 + 2), least);
        chosen = chosen > i ? chosen : i;
        if (i > kept)
            kept = i;
    }
    CHECK(count ? most == 99 && least == 2 && chosen == count - 1 : isnan(most) && isnan(least) && isnan(chosen));
    CHECK(isnan(kept));
}

static void nan_in_data(void)
{
    static double values[N];
    double restarted = 0, skipped = 0;
    for (int i = 0; i < N; i++)
        values[i] = i == N - 3 ? NAN : N - i;
#pragma acc kernels
    {
        for (int i = 0; i < N; i++)
            restarted = restarted > values[i] ? restarted : values[i];
        for (int i = 0; i < N; i++)
            skipped = values[i] > skipped ? values[i] : skipped;
    }
    CHECK(restarted == 2 && skipped == N);
}

static void short_circuits(int count, int start)
{
    int ok = 1, any = start, all = start;
#pragma acc kernels
    for (int i = 0; i < count; i++)
        ok = ok && 100 / divisors[i] > 0;
#pragma acc kernels
    for (int i = 0; i < count; i++) {
        any = any || i == 77;
        all = all && i != 77;
    }
    CHECK(ok == !count && any == (count ? 1 : start) && all == (count ? 0 : start));
}

static void mixed_types(void)
{
    unsigned char narrow = 0;
    long wide = (1L << 40) + 1;
    int rounded = 0;
#pragma acc kernels
    {
        for (int i = 0; i < N; i++)
            if (i % 300 > narrow)
                narrow = i % 300; // NOLINT(bugprone-narrowing-conversions)
        for (int i = 0; i < N; i++)
            wide = fmaxf(wide, i); // NOLINT(bugprone-narrowing-conversions)
        for (int i = 0; i < N; i++)
            rounded += i % 2 ? -0.5 : 1.0; // NOLINT(bugprone-narrowing-conversions)
    }
    CHECK(narrow == (N - 1) % 300 && wide == 1L << 40 && rounded == 0);
}

int main(void)
{
    int other = -3;
    written_by_one_iteration();
    also_behind_pointer(&counter, 0, N);
    also_behind_pointer(&other, 0, other);
    from_nan(N);
    from_nan(0);
    nan_in_data();
    for (int start = 0; start < 6; start += 5) {
        short_circuits(N, start);
        short_circuits(0, start);
    }
    short_circuits(N, 1);
    mixed_types();
}
