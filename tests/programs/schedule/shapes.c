// Each loop has a shape that one scheduling pass rewrites. The sizes leave part of a strip or tile over.
#include "../support/check.h"

#include <math.h>
#include <omp.h>

enum { N = 333, SIDE = 75, BINS = 5000 };

static int escape_time(int start)
{
    int steps = 0;
    for (int x = start; x > 1 && steps < 60; steps++)
        x = x & 1 ? 3 * x + 1 : x >> 1;
    return steps;
}

static int lanes_leave_one_by_one(void)
{
    int steps[N], wrong = 0;
#pragma acc parallel loop copyout(steps)
    for (int i = 0; i < N; i++) {
        int x = i, count = 0;
        while (x > 1) {
            if (count == 60)
                break;
            x = x & 1 ? 3 * x + 1 : x >> 1;
            count++;
        }
        steps[i] = count;
    }
    for (int i = 0; i < N; i++)
        wrong += steps[i] != escape_time(i);
    return wrong;
}

static int windows(const int *in, int radius)
{
    int tested[N], cached[N], wrong = 0;
    long total = 0;
#pragma acc parallel loop copyin(in[:N]) copyout(tested)
    for (int i = 0; i < N; i++) {
        int sum = 0;
        for (int d = -radius; d <= radius; d++)
            if (i + d >= 0 && i + d < N)
                sum += in[i + d];
        tested[i] = sum;
    }
#pragma acc parallel loop copyin(in[:N]) copyout(cached) reduction(+ : total)
    for (int i = 2; i < N - 2; i++) {
#pragma acc cache(in [i - 1:3])
        cached[i] = in[i - 2] + in[i - 1] + in[i] + in[i + 1] + in[i + 2];
        total += cached[i];
    }
    for (int i = 2; i < N - 2; i++) {
        int expected = in[i - 2] + in[i - 1] + in[i] + in[i + 1] + in[i + 2];
        wrong += tested[i] != expected || cached[i] != expected;
        total -= expected;
    }
    return wrong + (total != 0) + (tested[0] != in[0] + in[1] + in[2]);
}

static int window_from_zero(const int *in)
{
    int pairs[N];
#pragma acc parallel loop copyin(in[:N]) copyout(pairs)
    for (unsigned i = 0; i < N; i++) {
#pragma acc cache(in [i - 1:2])
        pairs[i] = (i ? in[i - 1] : 0) + in[i];
    }
    return pairs[0] != in[0] || pairs[N - 1] != in[N - 2] + in[N - 1];
}

static int accumulators(const int *in)
{
    double sum = 0.5, largest = -1, expected = 0.5;
#pragma acc parallel loop copyin(in[:N]) reduction(+ : sum) reduction(max : largest)
    for (int i = 0; i < N; i++) {
        sum += in[i];
        largest = fmax(largest, i == 7 ? NAN : in[i]);
    }
    for (int i = 0; i < N; i++)
        expected += in[i];
    return sum != expected || largest != 100;
}

static int transposition(void)
{
    static int from[SIDE][SIDE + 1], to[SIDE + 1][SIDE];
    int wrong = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j <= SIDE; j++)
            from[i][j] = 100 * i + j;
#pragma acc parallel loop collapse(2) copyin(from) copyout(to)
    for (int j = 0; j <= SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            to[j][i] = from[i][j];
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j <= SIDE; j++)
            wrong += to[j][i] != 100 * i + j;
    return wrong;
}

// Each iteration reads its own element of `from` again after changing it, which a copy made earlier would not show.
static int transposition_by_columns(int n)
{
    static double from[SIDE * SIDE], to[SIDE * SIDE];
    int wrong = 0;
    for (int at = 0; at < n * n; at++)
        from[at] = at;
#pragma acc parallel loop collapse(2) copy(from, to)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double old = from[j * n + i];
            from[j * n + i] = -1;
            to[i * n + j] = old + 0.5 * from[j * n + i];
        }
    for (int at = 0; at < n * n; at++)
        wrong += to[at % n * n + at / n] != at - 0.5 || from[at] != -1;
    return wrong;
}

static void take_remainder(int *value)
{
    for (int turns = 0; *value >= 7 && turns < 99; turns++)
        *value -= 7;
}

// Likewise where the test of a callee's loop reads it.
static int transposition_after_call(void)
{
    static int from[SIDE][SIDE], to[SIDE][SIDE];
    int wrong = 0;
    for (int at = 0; at < SIDE * SIDE; at++)
        from[at / SIDE][at % SIDE] = at % 100;
#pragma acc parallel loop collapse(2) copy(from, to)
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            take_remainder(&from[j][i]);
            to[i][j] = from[j][i];
        }
    for (int at = 0; at < SIDE * SIDE; at++)
        wrong += to[at % SIDE][at / SIDE] != at % 100 % 7;
    return wrong;
}

static int many_arrays(void)
{
    enum { ARRAYS = 6, LENGTH = 700003 };
    static double in[ARRAYS][LENGTH], out[LENGTH];
    double sum = 0;
    int wrong = 0;
    for (int array = 0; array < ARRAYS; array++)
        for (int i = 0; i < LENGTH; i++)
            in[array][i] = i % 7 << array;
#pragma acc parallel loop copyin(in) copyout(out) reduction(+ : sum)
    for (int i = 0; i < LENGTH; i++) {
        out[i] = in[0][i] + in[1][i] + in[2][i] + in[3][i] + in[4][i] + in[5][i];
        sum += out[i];
    }
    for (int i = 0; i < LENGTH; i++) {
        wrong += out[i] != i % 7 * 63;
        sum -= out[i];
    }
    return wrong + (sum != 0);
}

// The first sweep stores past the caches, and the second cannot. Both prefetch.
static int long_stencil(void)
{
    enum { ROWS = 2101, COLUMNS = 2053 };
    static double u[ROWS][COLUMNS], next[ROWS][COLUMNS];
    double sum = 0;
    int wrong = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            u[i][j] = i * i + 2 * j * j;
#pragma acc data copyin(u) copy(next)
    {
#pragma acc parallel loop collapse(2)
        for (int i = 1; i < ROWS - 1; i++)
            for (int j = 1; j < COLUMNS - 1; j++)
                next[i][j] = u[i][j + 1] + u[i][j - 1] + u[i - 1][j] + u[i + 1][j];
#pragma acc parallel loop collapse(2) reduction(+ : sum)
        for (int i = 1; i < ROWS - 1; i++)
            for (int j = 1; j < COLUMNS - 1; j++) {
                next[i][j] -= 2 * (u[i - 1][j] + u[i + 1][j]);
                sum += next[i][j];
            }
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            wrong += next[i][j] != (i % (ROWS - 1) && j % (COLUMNS - 1) ? 2 : 0);
    return wrong + (sum != 2.0 * (ROWS - 2) * (COLUMNS - 2));
}

static int tally(const int *in)
{
    static int counts[BINS];
    int wrong = 0;
#pragma acc parallel loop copyin(in[:N]) copy(counts)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
        counts[in[i] * 49] -= i;
    }
    for (int i = 0; i < N; i++)
        counts[in[i] * 49] += i;
    for (int bin = 0; bin < BINS; bin++)
        wrong += counts[bin] != 0;
    return wrong;
}

static int long_stream(void)
{
    enum { LENGTH = 9000001 };
    static int values[LENGTH + 4];
    int wrong = 0;
#pragma acc parallel loop copy(values)
    for (int i = 0; i < LENGTH; i++)
        values[i + 3] = 2 * i + 1;
    for (int i = 0; i < LENGTH; i++)
        wrong += values[i + 3] != 2 * i + 1;
#pragma acc parallel loop collapse(2) copy(values)
    for (int row = 0; row < 2999; row++)
        for (int i = 1; i < 3000; i++)
            values[row * 3001 + i + 3] = -i;
    for (int i = 0; i < 2999 * 3001; i++)
        wrong += values[i + 3] != (i % 3001 % 3000 ? -(i % 3001) : 2 * i + 1);
    return wrong + values[2] + values[LENGTH + 3];
}

// With `sum` the same as `left`, the second statement must see the first one's store.
static int two_streams(int n, float *sum, float *twice, const float *left)
{
    float most = 0;
#pragma acc parallel loop copy(sum[:n], twice[:n]) copyin(left[:n]) reduction(max : most)
    for (size_t i = 0; i < (size_t)n; i++) {
        sum[i] = left[i] + 1;
        twice[i] = sum[i] + left[i];
        most = fmaxf(most, twice[i]);
    }
    return (int)most;
}

static int streams_that_meet(void)
{
    enum { LENGTH = 4200000 };
    static float a[LENGTH], b[LENGTH], c[LENGTH + 1];
    int wrong = 0;
    for (int i = 0; i < LENGTH; i++)
        a[i] = i % 9;
    wrong += two_streams(LENGTH, b, c, a) != 17;
    for (int i = 0; i < LENGTH; i++)
        wrong += b[i] != i % 9 + 1 || c[i] != i % 9 * 2 + 1;
    wrong += two_streams(LENGTH, a, c, a) != 18;
    wrong += two_streams(LENGTH, b, c + 1, a) != 19;
    for (int i = 0; i < LENGTH; i++)
        wrong += b[i] != i % 9 + 2 || c[i + 1] != i % 9 * 2 + 3;
    return wrong;
}

static int short_rows(const int *in)
{
    int out[3][N / 3], wrong = 0, total = 0;
#pragma acc parallel loop collapse(3) copyin(in[:N]) copyout(out) reduction(+ : total)
    for (int part = 2; part >= 0; part--)
        for (int i = 0; i < N / 3; i++)
            for (int turn = 0; turn < 2; turn++) {
                if (turn)
                    out[part][i] = in[3 * i + part];
                total += part + turn;
            }
    for (int i = 0; i < N; i++)
        wrong += out[i % 3][i / 3] != in[i];
    return wrong + (total != 3 * N);
}

// People write these clauses to have a loop run in order.
static int in_order(void)
{
    enum { LENGTH = 100000 };
    static int a[LENGTH], b[LENGTH];
#pragma acc parallel loop num_gangs(1) num_workers(1) vector_length(1) copy(a)
    for (int i = 1; i < LENGTH; i++)
        a[i] = a[i - 1] + 1;
#pragma omp target teams distribute num_teams(1) map(b)
    for (int i = 1; i < LENGTH; i++)
        b[i] = b[i - 1] + 1;
    return a[LENGTH - 1] != LENGTH - 1 || b[LENGTH - 1] != LENGTH - 1;
}

// A team of one thread is still a parallel region.
static int level_in_order(void)
{
    int levels[N] = {0};
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1) map(levels)
    for (int i = 1; i < N; i++)
        levels[i] = levels[i - 1] + omp_get_level();
    return levels[N - 1] != N - 1;
}

// The body never advances the linear variable, and no device gives this loop lanes or threads.
static int linear_in_order(void)
{
    int values[N], next = 5;
#pragma omp target teams num_teams(1) thread_limit(1) map(values, next)
#pragma omp parallel for linear(next : 2)
    for (int i = 0; i < N; i++)
        values[i] = next;
    return values[0] != 5 || values[N - 1] != 5 + 2 * (N - 1);
}

int main(void)
{
    int in[N];
    for (int i = 0; i < N; i++)
        in[i] = i * 37 % 101;
    CHECK(!long_stream());
    CHECK(!streams_that_meet());
    CHECK(!many_arrays());
    CHECK(!long_stencil());
    CHECK(!lanes_leave_one_by_one());
    CHECK(!windows(in, 2));
    CHECK(!accumulators(in));
    CHECK(!transposition());
    CHECK(!transposition_by_columns(SIDE) && !transposition_by_columns(3));
    CHECK(!tally(in));
    CHECK(!short_rows(in));
    CHECK(!in_order());
    CHECK(!level_in_order());
    CHECK(!linear_in_order());
    CHECK(!transposition_after_call());
    CHECK(!window_from_zero(in));
}
