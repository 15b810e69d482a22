// Loops of many shapes whose data only their own clauses name. Each is checked against the host's own result.
#include "../../programs/support/check.h"

#include <complex.h>
#include <ferry.h>
#include <limits.h>
#include <math.h>
#include <openacc.h>

enum { N = 3000, ROWS = 67, COLUMNS = 45 };

static const int primes[] = {2, 3, 5, 7, 11};

#pragma acc routine seq
static int prime_of(int i)
{
    return primes[i % 5];
}

#pragma acc routine seq
static int row_sum(const int *row, int length)
{
    int sum = 0;
    for (int j = 0; j < length; j++)
        sum += row[j];
    return sum;
}

static void slices(int n)
{
    int *a = counting(n + 2), *b = zeroed(n + 2, sizeof *b);
#pragma ferry spread
#pragma acc parallel loop copyin(a [0:n + 2]) copy(b [1:n])
    for (int i = 1; i <= n; i++)
        b[i] += a[i - 1] + a[i + 1];
    CHECK_EACH(i, n + 2, b[i] == (i && i <= n ? 2 * i : 0));
    free(a);
    free(b);
}

static void rows_with_gaps(int rows, int m)
{
    int *a = counting(rows * m), *b = counting(rows * m);
#pragma ferry spread nohost
#pragma omp target teams distribute parallel for collapse(2) map(to : a [0:rows * m]) map(tofrom : b [0:rows * m])
    for (int i = 1; i < rows - 1; i++)
        for (int j = 1; j < m - 1; j++)
            b[i * m + j] = -a[(i - 1) * m + j] - a[(i + 1) * m + j];
    CHECK_EACH(k, rows * m, b[k] == (k < m || k / m == rows - 1 || k % m == 0 || k % m == m - 1 ? k : -2 * k));
    free(a);
    free(b);
}

static void falling_and_strided(unsigned n)
{
    int *a = counting(n), *b = zeroed(2 * n, sizeof *b);
#pragma ferry spread chunk(n / 7)
#pragma acc parallel loop
    for (int i = n - 1; i >= 0; i -= 3)
        a[i] = -a[i];
    CHECK_EACH(i, (int)n, a[i] == ((n - 1 - i) % 3 ? i : -i));
#pragma ferry spread
#pragma acc parallel loop copyin(a [0:n]) copyout(b [0:2 * n])
    for (size_t i = 0; i < n; i++) {
        b[n - 1 - i] = abs(a[i]);
        b[n + i] = 1;
    }
    CHECK_EACH(i, (int)n, b[i] == (int)n - 1 - i && b[n + i] == 1);
    free(a);
    free(b);
}

static void gather_through_calls(int rows, int m)
{
    int *matrix = counting(rows * m), *order = counting(rows), sums[ROWS];
    for (int i = 0; i < rows; i++)
        order[i] = i * 5 % rows;
#pragma ferry spread
#pragma acc parallel loop copyin(matrix [0:rows * m], order [0:rows])
    for (int i = 0; i < rows; i++)
        sums[i] = row_sum(&matrix[order[i] * m], m) * prime_of(i);
    CHECK_EACH(i, rows, sums[i] == row_sum(&matrix[order[i] * m], m) * prime_of(i));
    free(matrix);
    free(order);
}

struct particle {
    double position[3];
    int tags[4];
};

struct extent {
    int count, shift;
};

static void structs_and_private_arrays(const struct extent *extent)
{
    static struct particle particles[ROWS];
    int scale[2] = {3, 4}, scratch[3];
#pragma ferry spread
#pragma acc parallel loop copyin(extent [0:1]) firstprivate(scale) private(scratch)
    for (int i = 0; i < extent->count; i++) {
        for (int k = 0; k < 3; k++)
            scratch[k] = i * scale[k % 2];
        particles[i + extent->shift].position[2] = scratch[1];
        particles[i + extent->shift].tags[i % 4] = scratch[2];
    }
    CHECK_EACH(i, extent->count, particles[i + 2].position[2] == 4 * i && particles[i + 2].tags[i % 4] == 3 * i);
}

static void triangle(int n, int lower[n][n])
{
#pragma ferry spread
#pragma acc parallel copy(lower [0:n] [0:n])
#pragma acc loop gang
    for (int i = 0; i < n; i++)
#pragma acc loop vector
        for (int j = 0; j <= i; j++)
            lower[i][j] = i + j + 1;
    CHECK_EACH(k, n * n, lower[k / n][k % n] == (k % n <= k / n ? k / n + k % n + 1 : 0));
}

static void aliased(int n, int *out, const int *in)
{
#pragma ferry spread
#pragma acc parallel loop copyin(in [0:n]) copyout(out [0:n])
    for (int i = 0; i < n; i++)
        out[i] = in[i] + 1;
    CHECK_EACH(i, n, out[i] == i + 1);
}

// With an accelerator, what is not copied out stays as it was, also where the host has done the work.
static void changed_but_not_copied_out(int n)
{
    int *in = counting(n), *scratch = zeroed(n, sizeof *scratch), *out = zeroed(n, sizeof *out);
#pragma ferry spread
#pragma acc parallel loop copyin(in [0:n]) create(scratch [0:n]) copyout(out [0:n])
    for (int i = 0; i < n; i++) {
        scratch[i] = ++in[i];
        out[i] = scratch[i] + in[i];
    }
    CHECK_EACH(i, n, out[i] == 2 * i + 2);
    ferry_accept_stale(in, n * sizeof *in);
    ferry_accept_stale(scratch, n * sizeof *scratch);
    if (acc_get_device_type() != acc_device_host)
        CHECK_EACH(i, n, in[i] == i && scratch[i] == 0);
    free(in);
    free(scratch);
    free(out);
}

static void reductions(int n)
{
    long sum = 5, bins[8] = {100}, *tail = zeroed(6, sizeof *tail);
    int least = INT_MAX, bits = 0;
    unsigned char mask = 0xff;
    double most = -INFINITY, product = 3;
    _Bool all = 1;
#pragma ferry spread
#pragma acc parallel loop reduction(+ : sum, bins, tail[2:4]) reduction(min : least) reduction(max : most) \
    reduction(* : product) reduction(^ : bits) reduction(& : mask) reduction(&& : all)
    for (int i = 0; i < n; i++) {
        sum += i;
        bins[i % 8]++;
        tail[2 + i % 4] += 2;
        least = n - i < least ? n - i : least;
        most = fmax(most, -1.0 - i);
        product *= i % 1000 ? 1 : 2;
        bits ^= i == 17 || i == n - 1 ? i : 0;
        mask &= i == n / 2 ? 0x0f : 0xff;
        all = all && i != n - 2;
    }
    CHECK(sum == 5 + (long)n * (n - 1) / 2 && least == 1 && most == -1 && product == 24);
    CHECK(bits == (17 ^ (n - 1)) && mask == 0x0f && !all);
    CHECK_EACH(i, 8, bins[i] == n / 8 + (i ? 0 : 100));
    CHECK_EACH(i, 6, tail[i] == (i < 2 ? 0 : n / 2));
    free(tail);
}

static void complex_reduction(int n)
{
    double complex sum = I;
#pragma ferry spread
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += 1 + 2 * I;
    CHECK(sum == n + (2 * n + 1) * I);
}

// The host's copy is cleared, so a device that reads outside its slices cannot be right by chance.
static void misleading_subscripts(unsigned n, unsigned minus_one)
{
    int *in = counting(n), *out = zeroed(3 * n, sizeof *out);
#pragma acc data copyin(in [0:n]) copyout(out [0:3 * n])
    {
        for (unsigned i = 0; i < n && acc_get_device_type() != acc_device_host; i++)
            in[i] = 0;
        ferry_accept_stale(in, n * sizeof *in);
#pragma ferry spread nohost
#pragma acc parallel loop
        for (unsigned i = 1; i <= n; i++)
            out[i + -1] = in[i + minus_one];
#pragma ferry spread nohost
#pragma acc parallel loop
        for (unsigned i = 0; i < n; i++) {
            unsigned j = i * 7 % n, partner = j;
            for (j = 0; j < 2; j++)
                out[n + 2 * i + j] = out[partner];
        }
    }
    CHECK_EACH(i, (int)n, out[i] == i && out[n + 2 * i + 1] == i * 7 % (int)n);
    free(in);
    free(out);
}

static void related_pointers(int n)
{
    int *a = counting(n), *middle = a + n / 2;
#pragma ferry spread nohost chunk(n / 4)
#pragma acc parallel loop copy(a [0:n])
    for (int i = 0; i < n; i++)
        a[i] = a + i < middle ? -1 : middle - a;
    CHECK_EACH(i, n, a[i] == (i < n / 2 ? -1 : n / 2));
    free(a);
}

static void unreached_subscripts(int n, int parts, const int *shift)
{
    int *a = counting(n), *b = counting(n);
#pragma ferry spread
#pragma acc parallel loop copy(a [0:n]) copyin(b [0:n])
    for (int i = 0; i < n; i++)
        a[i] += i < parts ? b[i + n / parts] + b[i + *shift] : 1;
    CHECK_EACH(i, n, a[i] == i + 1);
    free(a);
    free(b);
}

int main(void)
{
    static int lower[ROWS][ROWS];
    int *both = counting(N);
    rows_with_gaps(ROWS, COLUMNS); // with no help from the host, it waits until a GPU has this file's kernels
    static const int sizes[] = {N, 0, 1, 2, N, 40 * N};
    for (int i = 0; i < 6; i++)
        slices(sizes[i]);
    falling_and_strided(N);
    gather_through_calls(ROWS, COLUMNS);
    structs_and_private_arrays(&(struct extent){ROWS - 2, 2});
    triangle(ROWS, lower);
    aliased(N, both, both);
    changed_but_not_copied_out(N);
    reductions(N);
    complex_reduction(N);
    misleading_subscripts(N, UINT_MAX);
    related_pointers(N);
    unreached_subscripts(N, 0, NULL);
    free(both);
}
