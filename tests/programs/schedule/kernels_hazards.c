// Loops under `kernels` that only look independent or countable, and constants that only look like long double.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stddef.h>

enum { N = 30000 };
static double data[N + 1];

static void reset(void)
{
    for (int i = 0; i <= N; i++)
        data[i] = 0;
}

static int wrapping_indices(size_t n)
{
    reset();
#pragma acc kernels copy(data)
    {
        for (unsigned i = n - 1; i < n; i--)
            data[i] += 1;
        for (size_t i = n - 1; i != (size_t)-1; i--)
            data[i] += 2;
    }
    return data[0] != 3 || data[n - 1] != 3 || data[n] != 0;
}

static int derived_from_restrict(void)
{
    reset();
    double *restrict from = data, *to = from + 1;
#pragma acc kernels copy(from[:N + 1])
    for (int i = 0; i < N; i++)
        to[i] = from[i] + 1;
    return from[N] != N;
}

static int stride_set_on_device(double *values)
{
    int stride[1] = {1};
    reset();
#pragma acc kernels copy(values[:N], stride)
    {
        stride[0] = 0;
        for (int i = 0; i < N; i++)
            values[i * stride[0]] += 1;
    }
    return values[0] != N;
}

static int scalar_seen_through_pointer(void)
{
    double count = 0, *seen = &count;
#pragma acc kernels copy(data, count)
    for (int i = 0; i < N; i++) {
        count += 1;
        data[i] = *seen;
    }
    return data[N - 1] != N;
}

static int rows_from_a_table(double *values)
{
    int starts[2] = {7, 100};
    reset();
#pragma acc kernels copy(values[:N])
    for (int k = 0; k < 2; k++) {
        double *row = values + starts[k];
        for (int i = 0; i < 200; i++)
            row[i] += k + 1;
    }
    return values[6] != 0 || values[7] != 1 || values[100] != 3 || values[299] != 2;
}

static int constants(void)
{
    double largest = 0, part = 0;
#pragma acc serial copyout(largest, part)
    {
        largest = DBL_MAX;
        part = cimag(__builtin_complex(1.0, DBL_EPSILON));
    }
    return largest != DBL_MAX || part != DBL_EPSILON;
}

static double term;
static int inner;

static int global_temporaries(void)
{
    int wrong = 0;
#pragma acc kernels loop independent copyout(data)
    for (int i = 0; i <= N; i++) {
        term = 0;
        for (inner = 0; inner < 9; inner++)
            term += i;
        data[i] = term;
    }
    for (int i = 0; i <= N; i++)
        wrong |= data[i] != 9.0 * i;
    return wrong || term != 9.0 * N || inner != 9;
}

static int simd_reads_ahead(double *values)
{
    int wrong = 0;
    for (int i = 0; i <= N; i++)
        values[i] = i;
#pragma omp target teams distribute parallel for map(values[:N + 1])
    for (int row = 0; row < 1; row++)
#pragma omp simd
        for (int i = 0; i < N; i++)
            values[i] = values[i + 1];
    for (int i = 0; i < N; i++)
        wrong |= values[i] != i + 1;
    return wrong;
}

static int real_reductions(void)
{
    double product = 0, sum = -0.0;
    for (int i = 0; i < N; i++)
        data[i] = 1e10;
#pragma acc kernels
    for (int i = 0; i < N; i++)
        product *= data[i];
    for (int i = 0; i < N; i++)
        data[i] = -0.0;
#pragma acc kernels
    for (int i = 0; i < N; i++)
        sum += data[i];
    return product != 0 || sum != 0 || !signbit(sum);
}

int main(void)
{
    if (real_reductions() || global_temporaries() || simd_reads_ahead(data))
        return 64;
    return wrapping_indices(100) + 2 * derived_from_restrict() + 4 * stride_set_on_device(data) +
           8 * scalar_seen_through_pointer() + 16 * rows_from_a_table(data) + 32 * constants();
}
