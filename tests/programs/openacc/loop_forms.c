// Canonical loops in their several spellings, with empty ranges, collapse and tile.
#include "../support/check.h"

enum { N = 1000, SIDE = 13 };

static void strides(int none)
{
    int a[N] = {0}, k;
#pragma acc data copy(a)
    {
#pragma acc parallel loop
        for (k = N - 1; k >= 3; k -= 3)
            a[k] += 1;
#pragma acc parallel loop
        for (unsigned long i = 5; i <= 900; i = i + 5)
            a[i] += 10;
#pragma acc parallel loop
        for (int i = 10; none > i; ++i)
            a[i] += 100;
#pragma acc parallel loop
        for (short i = -20; i < 20; i++) {
            if (i % 2)
                continue;
            a[i + 20] += 1000;
        }
    }
    CHECK_EACH(i, N, a[i] == (i && i % 3 == 0) + 10 * (i && i <= 900 && i % 5 == 0) + 1000 * (i < 40 && i % 2 == 0));
}

static void nests(int n)
{
    int cube[SIDE][SIDE][SIDE] = {0};
#pragma acc parallel loop collapse(3)
    for (int i = 0; i < n; i++)
        for (int j = n - 1; j >= 0; j--)
            for (int k = 0; k < n; k += 2)
                cube[i][j][k] += 400 * i + 20 * j + k;
#pragma acc parallel loop tile(4, 8)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            cube[i][j][1] += 1;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            CHECK_EACH(k, n, cube[i][j][k] == (k % 2 ? k == 1 : 400 * i + 20 * j + k));
}

int main(void)
{
    strides(0);
    nests(SIDE);
}
