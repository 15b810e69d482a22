// On CUDA, a reduction's scalar lies in pinned memory. It still behaves as mapped data does.
// fallback: opencl cuda
#include "../support/check.h"

enum { N = 1000 };

int main(void)
{
    long sum = 7, most = 0;
    int values[N] = {0};
#pragma acc kernels copy(values[:N])
    {
        for (int i = 0; i < N; i++)
            sum += i;
        for (int i = 0; i < N; i++)
            values[i] = (int)sum;
    }
    CHECK(sum == 7 + N * (N - 1) / 2 && values[N - 1] == sum);

#pragma acc data copyin(most)
    {
#pragma acc parallel loop reduction(max : most) reduction(+ : sum)
        for (int i = 0; i < N; i++)
            most = i > most ? i : most, sum -= i;
        CHECK(sum == 7);
#pragma acc update self(most)
    }
    CHECK(most == N - 1);

#pragma acc parallel loop reduction(+ : sum) async
    for (int i = 0; i < N; i++)
        sum += 2;
#pragma acc wait
    CHECK(sum == 7 + 2 * N);

#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++) {
        __asm__ volatile("nop");
        sum -= 2;
    }
    CHECK(sum == 7);
}
