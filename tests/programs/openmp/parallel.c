// A parallel region inside a target region: worksharing, barriers, single, sections, critical, atomic and tasks.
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

static void tasks(void)
{
    int sum = 0, threads = 0, steps[2] = {0};
#pragma omp target parallel num_threads(4) reduction(task, + : sum) map(threads)
    {
        for (int i = 0; i < N; i++) {
#pragma omp task in_reduction(+ : sum)
            {
                sum += i;
#pragma omp task in_reduction(+ : sum)
                sum++;
            }
        }
#pragma omp single
        {
            threads = omp_get_num_threads();
#pragma omp task depend(out : steps[0])
            steps[0] = 1;
#pragma omp task depend(inout : omp_all_memory)
            steps[1] = steps[0] + 1;
#pragma omp task depend(inout : steps[1])
            steps[1] *= 3;
        }
    }
    CHECK(threads >= 1 && sum == threads * N * (N + 1) / 2 && steps[1] == 6);
}

static void inside_host_threads(void)
{
    int marks[2] = {0};
#pragma omp parallel for default(none) shared(marks) num_threads(2)
    for (int i = 0; i < 2; i++) {
#pragma omp target map(from : marks [i:1])
        marks[i] = i + 1;
    }
    CHECK(marks[0] == 1 && marks[1] == 2);
}

int main(void)
{
    inside_host_threads();
    tasks();
    barriers();
    exclusion();
}
