// Loops that reach their data through helpers, or write planes. The argument picks one.
// arguments: 1
#include "../../programs/support/check.h"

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

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    int *a = counting(PLANES * CELLS);
    switch (argv[1][0]) {
    case '0':
        through_index_function(a, CELLS, PLANES);
        break;
    case '1':
        row_to_function(a, CELLS, PLANES);
        break;
    case '2':
        planes_of_array((int(*)[CELLS])a);
        break;
    case '3':
        under_kernels(a + CELLS, a, CELLS);
        CHECK_EACH(i, CELLS, a[CELLS + i] == i + 2);
        under_kernels(a + 1, a, CELLS);
        CHECK_EACH(i, CELLS, a[i] == 2 * i);
        break;
    default:
        flat_planes(a, CELLS / 10, 10);
    }
    free(a);
}
