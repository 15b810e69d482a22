// The loop constructs, combined and apart, with schedules, collapse and lastprivate.
#include "../support/check.h"

enum { N = 37, M = 45 };

int main(void)
{
    int a[N][M], last = -1;
#pragma omp target data map(from : a)
    {
#pragma omp target teams distribute parallel for simd collapse(2) lastprivate(last) map(tofrom : last)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < M; j++)
                a[i][j] = last = i * M + j;
#pragma omp target
#pragma omp teams num_teams(5) thread_limit(16)
#pragma omp distribute dist_schedule(static, 2)
        for (int i = N - 1; i >= 0; i--) {
            int step = 2 * i;
#pragma omp parallel for schedule(dynamic, 3) firstprivate(step)
            for (int j = 0; j < M; j++)
                a[i][j] += step;
        }
#pragma omp target teams loop
        for (int i = 0; i != N; i++) {
#pragma omp loop
            for (int j = 0; j < M; j++)
                a[i][j] *= 2;
        }
#pragma omp target parallel for collapse(2)
        for (int i = 0; i < N; i++)
            for (int j = i; j < M; j++)
                a[i][j] += 1;
#pragma omp target simd safelen(4)
        for (int j = 4; j < M; j++)
            a[0][j] = a[0][j - 4] + 8;
    }
    CHECK(last == N * M - 1);
    for (int i = 0; i < N; i++)
        CHECK_EACH(j, M, a[i][j] == 2 * (i * M + j + 2 * i) + (j >= i));
}
