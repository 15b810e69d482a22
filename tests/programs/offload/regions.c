// Parallel loops in offloaded regions and their callees, with signals and streams. The host gives the same results.
// devices: host sim,sim opencl cuda
#include "../support/check.h"

#include <ferry.h>
#include <offload.h>

enum { N = 3000 };

__attribute__((target(mic))) static int bias = 1, rounds;

static long total(int n, const int *values)
{
    if (n <= 0)
        return -1;
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += values[i] + bias;
    return sum;
}

/* On a device, the inner pragma has no effect. */
__attribute__((target(mic))) static void add(int n, int *values, int amount)
{
#pragma offload target(mic) inout(values : length(n))
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        values[i] += amount;
}

static void add_in_rounds(int n, int *values)
{
    for (int round = 0; round < rounds; round++)
        add(n, values, 10);
}

static void loops_in_callees(void)
{
    int *a = counting(N), n = N;
    long all = 0, half = 0, none = 0;
#pragma offload target(mic) inout(a : length(N))
    {
        all = total(n, a);
        add(n, a, 1);
        half = total(n / 2, a);
        none = total(0, a);
    }
    add(N, a, 1);
    CHECK(all == N * (N + 1) / 2 && half == (N / 2) * (N / 2 + 3) / 2 && none == -1 && a[N - 1] == N + 1);

    /* The device's count of rounds steers the loop, whatever the host's is. */
    rounds = 3;
#pragma offload_transfer target(mic) in(rounds)
    rounds = _Offload_number_of_devices() ? 0 : 3;
    ferry_accept_stale(&rounds, sizeof rounds);
#pragma offload target(mic) inout(a : length(N))
    add_in_rounds(n, a);
#pragma offload target(mic) in(a : length(N))
    all = 2 * total(n, a);
    CHECK(a[0] == 32 && all == N * (N + 65));
}

static void transpose(int n, int from[n][n], int to[n][n])
{
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            to[i][j] = from[j][i];
}

static void variable_lengths(int n)
{
    int a[n][n], (*b)[n] = zeroed(n, sizeof *b);
    for (int i = 0; i < n * n; i++)
        a[i / n][i % n] = i;
#pragma offload target(mic) in(a)out(b : length(n))
    transpose(n, a, b);
    CHECK_EACH(i, n * n, b[i % n][i / n] == i);
}

static void time_steps(void)
{
    int *a = counting(N), *b = counting(N), steps = 0;
#pragma offload target(mic) inout(a, b : length(N))
    {
        int *from = a, *to = b, largest = 0;
        while (largest < N + 3) {
#pragma omp parallel for reduction(max : largest)
            for (int i = 0; i < N; i++) {
                to[i] = from[(i + 1) % N] + 1;
                largest = to[i] > largest ? to[i] : largest;
            }
            int *spare = from;
            from = to;
            to = spare;
            steps++;
        }
    }
    CHECK(steps == 4);
    CHECK_EACH(i, N, a[i] == (i + 4) % N + 4);
}

static void forks(void)
{
    int a[N], b[N], threads = 0, arrived = 0;
#pragma offload target(mic) out(a, b)
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp for
        for (int i = 0; i < N; i++)
            b[i] = a[N - 1 - i];
    }
    CHECK_EACH(i, N, b[i] == N - 1 - i);
#pragma offload target(mic)
#pragma omp parallel num_threads(3)
    {
#pragma omp atomic
        arrived++;
#pragma omp single
        threads = omp_get_num_threads();
    }
    CHECK(threads == 3 && arrived == 3);
}

static void signals(void)
{
    int *a = counting(N), last = _Offload_number_of_devices() - 1, tag = 7;
    long first = 0, second = 0;
#pragma offload_transfer target(mic : last) in(a : length(N) free_if(0))signal(a)
#pragma offload target(mic : last) nocopy(a) out(first) wait(a) signal(tag)
    first = total(N, a);
#pragma offload target(mic : last) out(a : length(N) alloc_if(0)) out(second) signal(&second)
    a[0] = 9, second = 5;
    while (!_Offload_signaled(last, &second))
        continue;
#pragma offload_wait target(mic : last) wait(tag, &second)
    CHECK(first == N * (N + 1) / 2 && second == 5 && a[0] == 9);
}

static void streams(void)
{
    int *a = counting(N), *remote = NULL, copy[2] = {0};
    _Offload_stream stream = _Offload_stream_create(1, 4);
#pragma offload_transfer stream(stream) in(a [0:N] : into(remote [0:N]) targetptr free_if(0))
    for (int round = 1; round <= 3; round++) {
#pragma offload target(mic) stream(stream) nocopy(remote : length(N) targetptr)
        remote[1] = 10 * remote[1] + round;
    }
#pragma offload_transfer stream(stream) out(remote [0:2] : into(copy) targetptr alloc_if(0))
#pragma offload_wait stream(stream)
    CHECK(_Offload_stream_completed(1, stream) && _Offload_stream_destroy(1, stream));
    CHECK(copy[1] == 1123 && a[1] == 1);
}

int main(void)
{
    loops_in_callees();
    variable_lengths(9);
    time_steps();
    forks();
    signals();
    streams();
    return 0;
}
