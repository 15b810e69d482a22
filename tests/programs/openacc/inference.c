// What Ferry infers about scalars must keep the sequential result.
// devices: host sim
#include "../support/check.h"

enum { N = 1000 };
static int a[N];

static void read_by_a_clause(void)
{
    int i = 0;
#pragma acc data copyin(a)
    {
#pragma acc kernels
        for (i = 0; i < N; i++)
            a[i] = i * 37 % N;
#pragma acc update self(a [0:i])
    }
    CHECK_EACH(k, N, a[k] == k * 37 % N);
}

static void hidden_by_a_private_copy(void)
{
    int last = 0, doubled[N];
#pragma acc kernels
    for (int i = 0; i < N; i++) {
        last = 2 * i;
        doubled[i] = last;
    }
#pragma omp parallel private(last)
    last = 1;
    CHECK(last == 2 * (N - 1) && doubled[5] == 10);
}

static void a_maximum_that_wraps(void)
{
    unsigned char most = 0, expected = 0;
    for (int i = 0; i < N; i++)
        if (a[i] > expected)
            expected = a[i];
#pragma acc kernels
    for (int i = 0; i < N; i++)
        if (a[i] > most)
            most = a[i];
    CHECK(most == expected);
}

static int bumped(int *place)
{
    return ++*place;
}

static void conditional_calls_in_an_atomic(void)
{
    int sum = 0, calls[N] = {0};
#pragma acc parallel loop copy(sum, calls)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
        sum += i % 2 ? bumped(&calls[i]) : 2;
    }
    CHECK(sum == N / 2 * 3);
    CHECK_EACH(i, N, calls[i] == i % 2);
}

static void a_length_that_changes(int n, int values[n])
{
    n /= 2;
#pragma acc parallel loop copy(values)
    for (int i = 0; i < 2 * n; i++)
        values[i] = -i;
    CHECK_EACH(i, N, values[i] == -i);
}

int main(void)
{
    read_by_a_clause();
    hidden_by_a_private_copy();
    a_maximum_that_wraps();
    conditional_calls_in_an_atomic();
    a_length_that_changes(N, a);
}
