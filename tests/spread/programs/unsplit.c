// Loops that cannot be split give the right result on one device.
#include "../../programs/support/check.h"

#include <ferry.h>

enum { N = 500 };

static void rows(int *a, int n, int pitch, int m)
{
#pragma ferry spread
#pragma acc parallel loop copy(a [0:N])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            if (j % pitch == 0 && j / pitch == 0)
                a[i * pitch + j]++;
}

static void members(void)
{
    struct {
        int sum, most, each[N];
    } totals = {0};
#pragma ferry spread
#pragma acc parallel loop copy(totals) reduction(+ : totals.sum)
    for (int i = 0; i < N; i++)
        totals.sum += totals.each[i] = 2;
#pragma ferry spread
#pragma acc parallel loop copy(totals) reduction(+ : totals.sum) reduction(max : totals.most)
    for (int i = 0; i < N; i++) {
        totals.sum++;
        totals.most = i > totals.most ? i : totals.most;
    }
    CHECK(totals.sum == 3 * N && totals.most == N - 1);
    CHECK_EACH(i, N, totals.each[i] == 2);
}

static void swapped_on_device(void)
{
    struct {
        int *from, *to;
    } pair = {zeroed(N, sizeof(int)), counting(N)};
#pragma acc data copyin(pair) copy(pair.from [0:N], pair.to [0:N])
    {
#pragma acc serial async
        {
            int *from = pair.from;
            pair.from = pair.to;
            pair.to = from;
        }
#pragma ferry spread nohost
#pragma acc parallel loop async
        for (int i = 0; i < N; i++)
            pair.to[i] = pair.from[i] + 1;
#pragma acc wait
    }
    ferry_accept_stale(&pair, sizeof pair);
    CHECK_EACH(i, N, pair.from[i] == i + 1 && pair.to[i] == i);
    free(pair.from);
    free(pair.to);
}

int main(void)
{
    swapped_on_device();
    members();
    int *a = zeroed(N, sizeof *a), *order = counting(N);
#pragma ferry spread
#pragma acc parallel loop copy(a [0:N]) copyin(order [0:N])
    for (int i = 0; i < N; i++)
        a[N - 1 - order[i]] = i;
    rows(a, N / 2 - 4, 2, 8);
    CHECK_EACH(i, N, a[i] == N - 1 - i + (i % 2 == 0 && i < N - 8));
    free(a);
    free(order);
}
