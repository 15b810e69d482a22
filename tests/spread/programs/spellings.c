// Loops that use helpers or row pointers, write planes, set flags or count. Each argument picks one.
// arguments: 0 1 2 3 4 5 6 7 8 9 10 11
// accused: the device reads changed, and so conflicts with another iteration
#include "../../programs/support/check.h"

#include <string.h>

enum { CELLS = 2000, PLANES = 9 };

static inline int at(int row, int column, int columns)
{
    return row * columns + column;
}

static void add_to_row(int *row, int length, int amount)
{
    for (int j = 0; j < length; j++)
        row[j] += amount;
}

static void through_index_function(int *a, int n, int m)
{
#pragma ferry spread nohost chunk(100)
#pragma acc parallel loop copy(a [0:n * m])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[at(i, j, m)] += i;
    CHECK_EACH(k, n * m, a[k] == k + k / m);
}

static void row_to_function(int *a, int n, int m)
{
#pragma ferry spread nohost chunk(100)
#pragma acc parallel loop copy(a [0:n * m])
    for (int i = 0; i < n; i++)
        add_to_row(&a[i * m], m, i);
    CHECK_EACH(k, n * m, a[k] == k + k / m);
}

static void planes_of_array(int (*f)[CELLS])
{
#pragma ferry spread nohost chunk(100)
#pragma acc parallel loop copy(f [0:PLANES])
    for (int i = 0; i < CELLS; i++)
        for (int q = 0; q < PLANES; q++)
            f[q][i] += q;
    CHECK_EACH(k, PLANES * CELLS, f[k / CELLS][k % CELLS] == k + k / CELLS);
}

// Two steps on resident data, each of which reads its neighbours in every plane.
static void flat_planes(int *f, int rows, int m)
{
    int n = rows * m, *g = counting(PLANES * n);
#pragma acc data copy(f [0:PLANES * n], g [0:PLANES * n])
    for (int step = 0; step < 2; step++) {
        int *from = step ? g : f, *to = step ? f : g;
#pragma ferry spread nohost
#pragma acc parallel loop present(from [0:PLANES * n], to [0:PLANES * n])
        for (int i = 1; i < rows; i++)
            for (int j = 0; j < m; j++)
                for (int q = 0; q < PLANES; q++)
                    to[(q * rows + i) * m + j] = from[(q * rows + i - 1) * m + j];
    }
    CHECK_EACH(k, PLANES * n, f[k] == (k % n < 2 * m ? k - k % n + k % m : k - 2 * m));
    free(g);
}

// The loop is independent only if the two pointers lie apart.
static void under_kernels(int *to, const int *from, int n)
{
#pragma ferry spread nohost chunk(100)
#pragma acc kernels loop copy(to [0:n]) copyin(from [0:n])
    for (int i = 0; i < n; i++)
        to[i] = from[i] + 2;
}

// The rows lie in one block, in order or not, or else each in its own.
static int **new_rows(int *block, int n, int m, int stride)
{
    int **rows = zeroed(n, sizeof *rows);
    for (int i = 0; i < n; i++) {
        rows[i] = block ? block + i * stride % n * m : zeroed(m, sizeof **rows);
        for (int j = 0; j < m; j++)
            rows[i][j] = i * m + j;
    }
    return rows;
}

static void row_pointers(int *block, int n, int m, int stride)
{
    int **from = new_rows(NULL, n, m, 1), **to = new_rows(block, n, m, stride);
#pragma acc data copy(from [0:n] [0:m], to [0:n] [0:m])
    {
#pragma ferry spread nohost chunk(20)
#pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            const int *above = i ? from[i - 1] : 0;
            for (int j = 0; j < m; j++)
                to[i][j] = from[i][j] - (above ? above[j] : 0) + from[j][0];
        }
#pragma ferry spread chunk(20)
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            add_to_row(to[i], m, from[i][1]);
    }
    CHECK_EACH(k, n * m, to[k / m][k % m] == (k < m ? k : m) + k % m * m + k / m * m + 1);
    for (int i = 0; i < n; i++) {
        free(from[i]);
        free(block ? NULL : to[i]);
    }
    free(from);
    free(to);
}

static void flags(int *a, int n)
{
    int changed = 5, never = 5, where = -1, seen[1] = {0};
#pragma ferry spread nohost chunk(100)
#pragma acc parallel loop copy(a [0:n], changed, never, where)
    for (int i = 0; i < n; i++) {
        if (a[i] % 700 == 699 && changed != 0)
            changed = 0;
        if (a[i] < 0)
            never = 1;
        if (a[i] == 1234)
            where = i;
    }
    CHECK(changed == 0 && never == 5 && where == 1234);
#pragma acc data copy(seen, changed)
#pragma ferry spread chunk(100)
#pragma acc parallel loop copyin(a [0:n])
    for (int i = 0; i < n; i++)
        if (a[i] == 777) {
            seen[0] = 1;
#pragma acc atomic write
            changed = 1;
        }
    CHECK(seen[0] == 1 && changed == 1);
#pragma ferry spread chunk(100)
#pragma acc kernels copyin(a [0:n])
    for (int i = 0; i < n; i++)
        if (a[i] == 1999)
            changed = 2;
    CHECK(changed == 2);
}

static void counts(int *a, int n)
{
    long bins[7] = {100};
    int odd = 1, bits = 1024;
    double sum = 0.5;
#pragma acc data copy(bins)
#pragma ferry spread nohost chunk(100)
#pragma acc parallel loop copy(a [0:n], odd, sum, bits)
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        bins[i % 1000 / 200]++;
#pragma acc atomic
        odd = odd + i % 2;
#pragma acc atomic
        sum -= i;
#pragma acc atomic
        bits |= 1 << i / 500;
#pragma acc atomic
        a[i] += 2;
    }
    CHECK_EACH(bin, 7, bins[bin] == (bin < 5 ? n / 5 : 0) + (bin ? 0 : 100));
    CHECK(odd == 1 + n / 2 && sum == 0.5 - n * (n - 1) / 2.0 && bits == 1024 + 15);
    CHECK_EACH(i, n, a[i] == i + 2);
}

static void several_under_kernels(int *restrict a, int *restrict b, int n)
{
    int most = 0;
#pragma ferry spread nohost chunk(100)
#pragma acc kernels copy(a [0:n]) create(b [0:n])
    for (int step = 0; step < 2; step++) {
        for (int i = 0; i < n; i++)
            b[i] = a[n - 1 - i];
        b[0] = 0;
        for (int i = 0; i < n; i++) {
            a[i] = b[i] + 1;
            most = a[i] > most ? a[i] : most;
        }
    }
    CHECK_EACH(i, n, a[i] == (i == 0 ? 1 : i == n - 1 ? 2 : i + 2));
    CHECK(most == n);
#pragma acc kernels copy(a [0:n])
    {
        a[1] = 7;
#pragma ferry spread
        for (int i = 0; i < n; i++)
            a[i]++;
    }
    CHECK(a[1] == 8 && a[2] == 5);
}

static void offloaded(int *a, int n)
{
    long sum = 0;
#pragma ferry spread nohost chunk(100)
#pragma offload target(mic) inout(a : length(n))
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i] *= 2;
#pragma offload target(mic) inout(a : length(n))
    {
        a[0] = 3;
#pragma ferry spread chunk(100)
#pragma omp parallel for
        for (int i = 0; i < n; i++)
            a[i]++;
    }
    CHECK(sum == n * (n - 1L));
    CHECK_EACH(i, n, a[i] == (i ? 2 * i + 1 : 4));
}

static void rows_to_library(int *to, const int *from, int n, int m)
{
#pragma ferry spread nohost chunk(10)
#pragma acc parallel loop copy(to [0:n * m]) copyin(from [0:n * m])
    for (int i = 0; i < n; i++) {
        memcpy(to + i * m, &from[(n - 1 - i) * m], m * sizeof *to);
        memset(&to[i * m + 1], 0, 2 * sizeof *to);
    }
    CHECK_EACH(k, n * m, to[k] == (k % m == 1 || k % m == 2 ? 0 : (n - 1 - k / m) * m + k % m));
}

static void run(long loop)
{
    int *a = counting(PLANES * CELLS);
    switch (loop) {
    case 0:
        through_index_function(a, CELLS, PLANES);
        break;
    case 1:
        row_to_function(a, CELLS, PLANES);
        break;
    case 2:
        planes_of_array((int(*)[CELLS])a);
        break;
    case 3:
        under_kernels(a + CELLS, a, CELLS);
        CHECK_EACH(i, CELLS, a[CELLS + i] == i + 2);
        under_kernels(a + 1, a, CELLS);
        CHECK_EACH(i, CELLS, a[i] == 2 * i);
        break;
    case 4:
        flat_planes(a, CELLS / 10, 10);
        break;
    case 5:
        row_pointers(NULL, 200, 8, 1);
        break;
    case 6:
        row_pointers(a, 200, 8, 1);
        row_pointers(a, 200, 8, 7);
        break;
    case 7:
        flags(a, CELLS);
        break;
    case 8:
        counts(a, CELLS);
        break;
    case 9:
        several_under_kernels(a, a + CELLS, CELLS);
        break;
    case 10:
        offloaded(a, CELLS);
        break;
    default:
        rows_to_library(a + CELLS, a, CELLS / 10, 10);
    }
    free(a);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    for (int i = 1; i < argc; i++)
        run(strtol(argv[i], NULL, 10));
}
