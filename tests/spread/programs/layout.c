// XcalableACC's directives for several devices: two arrays in blocks over the second and third.
#include "../../programs/support/check.h"

enum { N = 64, M = 10 };

#pragma acc devices all[*]
#pragma acc devices pair[2] = nvidia[1 : 2], same(2) = nvidia(2 : 3)

static int u[N][M], v[N][M];
#pragma acc declare create(u) layout([block][*]) shadow([1:1][0]) on_device(pair)
#pragma acc declare create(v) layout([block][*]) on_device(same)

int main(void)
{
    int sum = 0;
#pragma acc parallel loop layout(u[i][*])
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++)
            u[i][j] = i * j;
#pragma acc reflect(u)
#pragma acc parallel on_device(same) async(1)
#pragma acc loop layout(v[i][*]) reduction(+ : sum)
    for (int i = 1; i < N - 1; i++)
        for (int j = 0; j < M; j++)
            sum += v[i][j] = u[i + 1][j] - u[i - 1][j];
#pragma acc barrier_device on_device(all)
#pragma acc update self(v) on_device(pair)
    CHECK(sum == (N - 2) * M * (M - 1));
    CHECK_EACH(k, (N - 2) * M, v[1 + k / M][k % M] == 2 * (k % M));
}
