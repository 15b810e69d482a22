// Queues run in order, wait for each other on request, and take scalars as they were when the region was met.
#include "../support/check.h"
#include <openacc.h>

enum { N = 20000 };

int main(void)
{
    int *a = counting(N), *b = counting(N);
    long sum = 0;
#pragma acc enter data copyin(a[:N]) async(1)
#pragma acc enter data copyin(b[:N]) async(2)
    for (int round = 1; round <= 4; round++) {
#pragma acc parallel loop present(a[:N]) async(1)
        for (int i = 0; i < N; i++)
            a[i] += round;
    }
#pragma acc parallel loop present(a[:N], b[:N]) async(2) wait(1)
    for (int i = 0; i < N; i++)
        b[i] += a[i];
#pragma acc wait(2) async(3)
#pragma acc update self(b[:N]) async(3)
    acc_wait(3);
    CHECK(acc_async_test(3));
    CHECK_EACH(i, N, b[i] == 2 * i + 10);

#pragma acc parallel loop present(a[:N]) reduction(+ : sum) async
    for (int i = 0; i < N; i++)
        sum += a[i] - i;
#pragma acc exit data copyout(a[:N]) delete (b[:N])async
#pragma acc wait
    CHECK(acc_async_test_all() && sum == 10 * N);
    CHECK_EACH(i, N, a[i] == i + 10);

    // A synchronous kernel waits for the first contents of its data, here held up by earlier work.
#pragma acc serial copy(b[:N]) async(1)
    for (int round = 0; round < 100; round++)
        for (int i = 1; i < N; i++)
            b[i] ^= b[i - 1];
#pragma acc data copy(a[:N]) async(1)
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        a[i] -= 10;
#pragma acc wait(1)
    CHECK_EACH(i, N, a[i] == i);
    free(a), free(b);
}
