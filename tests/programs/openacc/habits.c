// Code for nvc leaves things out: clauses for tables of rows and for scratch structs, and inner reductions.
// accused: the device reads sums[0], and so conflicts with another iteration
#include "../support/check.h"

#include <accelmath.h>
#include <openacc.h>

enum { N = 40 };

static int **rows_of(int count, int (*length)(int))
{
    int **rows = zeroed(count, sizeof *rows);
    for (int i = 0; i < count; i++)
        rows[i] = counting(length(i));
    return rows;
}

static void free_rows(int **rows)
{
    for (int i = 0; i < N; i++)
        free(rows[i]);
    free(rows);
}

static int square(int row)
{
    return N + 0 * row;
}

static int triangle(int row)
{
    return row + 1;
}

static void tables(int n)
{
    int **a = rows_of(n, square), **b = rows_of(n, square), **lower = rows_of(n, triangle), **planes[] = {a, b};
    int *first = b[1], ***cube = planes;
#pragma acc data copyin(a [0:n] [0:n])
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            b[i][j] = a[i - 1][j] + a[i + 1][j + 1] + 100 * i;
    CHECK(b[1] == first && b[0][5] == 5 && b[3][0] == 0 && b[3][N - 1] == N - 1 && b[N - 2][7] == 15 + 100 * (N - 2));
#pragma acc kernels
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            lower[i][j] += i;
    CHECK_EACH(i, N, lower[i][0] == i && lower[i][i] == 2 * i);
#pragma acc parallel loop collapse(2)
    for (int k = 0; k < 2; k++)
        for (int i = 0; i < n; i++)
            cube[k][i][0] = k - i;
    CHECK_EACH(i, N, a[i][0] == -i && b[i][0] == 1 - i && a[i][1] == 1);
    free_rows(a);
    free_rows(b);
    free_rows(lower);
}

static void scratch(int n)
{
    struct {
        double x, y;
    } gap, last, copy;
    double pull[N] = {0}, pair[2];
    for (int turn = 0; turn < 2; turn++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            for (int j = 0; j < n; j++) {
                gap.x = 3 * i;
                gap.y = 4 * i;
                copy = gap;
                pair[0] = copy.x * gap.x;
                pair[1] = copy.y * gap.y;
                pull[i] += sqrt(pair[0] + pair[1]);
            }
    }
    CHECK_EACH(i, N, pull[i] == 10.0 * i * n);
#pragma acc kernels
    for (int i = 0; i < N; i++) {
        last.x = i;
        last.y = 2 * last.x;
        pull[i] = last.y;
    }
    CHECK(last.x == N - 1 && last.y == 2 * (N - 1) && pull[3] == 6);
}

static void inner_sums(int n)
{
    long sums[3] = {0};
#pragma acc parallel loop
    for (int i = 0; i < 3; i++)
#pragma acc loop
        for (int j = 0; j < n; j++)
            sums[i] += i + j % 2;
    CHECK_EACH(i, 3, sums[i] == (long)i * n + n / 2);
}

int main(void)
{
    tables(N);
    scratch(50);
    inner_sums(4000);
    CHECK(!acc_get_num_devices(acc_device_nvidia) || acc_get_device_type() == acc_device_nvidia);
    int type = acc_get_device_type(), is_there = 0;
#pragma acc serial copy(is_there)
    is_there = acc_on_device((acc_device_t)type);
    CHECK(is_there);
}
