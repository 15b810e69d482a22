// A parallel region inside a target region: worksharing, barriers, single, sections, critical and atomic.
#include "../support/check.h"
#include <omp.h>

enum { N = 200, MOST_THREADS = 8 };

static void barriers(void)
{
    int ids[MOST_THREADS], next_ids[MOST_THREADS], a[N], threads = 0, sum = 0;
#pragma omp target parallel num_threads(MOST_THREADS) map(tofrom : threads, sum)
    {
        int me = omp_get_thread_num();
#pragma omp single
        threads += omp_get_num_threads();
        ids[me] = me;
#pragma omp barrier
        next_ids[me] = ids[(me + 1) % threads];
#pragma omp for
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma omp for reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += a[N - 1 - i];
    }
    CHECK(threads >= 1 && threads <= MOST_THREADS && sum == N * (N - 1) / 2);
    CHECK_EACH(t, threads, next_ids[t] == (t + 1) % threads);
}

static void exclusion(void)
{
    int counts[5] = {0};
#pragma omp target
#pragma omp parallel num_threads(4)
    {
#pragma omp critical
        counts[0] += 2;
#pragma omp atomic
        counts[1]++;
#pragma omp master
        counts[2] += omp_get_num_threads();
#pragma omp sections
        {
#pragma omp section
            counts[3] += 3;
#pragma omp section
            counts[4] += 4;
        }
    }
    CHECK(counts[2] >= 1 && counts[0] == 2 * counts[2] && counts[1] == counts[2] && counts[3] == 3 && counts[4] == 4);
}

int main(void)
{
    barriers();
    exclusion();
}
