// The iterations that OpenMP gives to one thread run in their order, and may share what belongs to that thread or team.
#include "../support/check.h"

enum { N = 512, CHUNK = 64, TEAMS = 4 };

static int a[N];
static volatile int one_at_run_time = 1;

static void check_runs(int length)
{
    CHECK_EACH(i, N, a[i] == i % length);
    for (int i = 0; i < N; i++)
        a[i] = 0;
}

static void one_thread(int one)
{
#pragma omp target parallel for num_threads(one)
    for (int i = 1; i < N; i++)
        a[i] = a[i - one] + 1;
    check_runs(N);
#pragma omp target teams distribute parallel for num_teams(one) thread_limit(one)
    for (int i = 1; i < N; i++)
        a[i] = a[i - one] + 1;
    check_runs(N);
#pragma omp target teams distribute num_teams(one)
    for (int i = 1; i < N; i++)
        a[i] = a[i - one] + 1;
    check_runs(N);
    int carried = 0;
#pragma omp target parallel for if (parallel : one > 1) map(carried)
    for (int i = 0; i < N; i++)
        a[i] = carried++;
    check_runs(N);
}

static void chunks(int *to, const int *from, int one)
{
#pragma omp target parallel for schedule(static, CHUNK)
    for (int i = 0; i < N; i++)
        a[i] = i % CHUNK ? a[i - one] + 1 : 0;
    check_runs(CHUNK);
#pragma omp target parallel for schedule(dynamic, CHUNK)
    for (int i = 0; i < N; i++)
        a[i] = i % CHUNK ? a[i - one] + 1 : 0;
    check_runs(CHUNK);
#pragma omp target parallel for schedule(static) num_threads(N / CHUNK)
    for (int i = 0; i < N; i++)
        a[i] = i % CHUNK ? a[i - one] + 1 : 0;
    check_runs(CHUNK);
#pragma omp target teams distribute dist_schedule(static, CHUNK)
    for (int i = 0; i < N; i++)
        a[i] = i % CHUNK ? a[i - one] + 1 : 0;
    check_runs(CHUNK);
#pragma omp target parallel for schedule(static, N) map(to[:N - 1]) map(from[:N - 1]) if (target : 0)
    for (int i = 0; i < N - 1; i++)
        to[i] = from[i] + 1;
    check_runs(N);
}

static void every_third_iteration(int three)
{
#pragma omp target parallel for schedule(static, 1) num_threads(three)
    for (int i = 0; i < N; i++)
        a[i] = i < three ? i : a[i - three] + three;
    check_runs(N);
}

static void private_state(void)
{
    int count = 0, counts[2] = {0};
#pragma omp target parallel for schedule(static, CHUNK) num_threads(2) firstprivate(count)
    for (int i = 0; i < N; i++)
        a[i] = count++ % CHUNK;
    check_runs(CHUNK);
#pragma omp target parallel for schedule(static) num_threads(TEAMS) firstprivate(counts)
    for (int i = 0; i < N; i++)
        a[i] = counts[1]++;
    check_runs(N / TEAMS);
#pragma omp target teams distribute num_teams(TEAMS) dist_schedule(static) firstprivate(count)
    for (int i = 0; i < N; i++)
        a[i] = count++;
    check_runs(N / TEAMS);
}

static void scratch_of_a_team(void)
{
#pragma omp target teams
    {
        int last[2] = {-1, -1}, *mine = last;
#pragma omp distribute
        for (int i = 0; i < N; i++) {
            mine[i % 2] = i;
            mine[1 - i % 2] = 2 * i;
            a[i] = last[0] + last[1] - 2 * i;
        }
    }
    check_runs(N);
#pragma acc parallel
    {
        int scratch;
        struct {
            int *at;
        } mine = {&scratch};
#pragma acc loop gang
        for (int i = 0; i < N; i++) {
            *mine.at = i;
            a[i] = 0;
            a[i] += *mine.at;
        }
    }
    check_runs(N);
}

int main(void)
{
    one_thread(one_at_run_time);
    chunks(a + 1, a, one_at_run_time);
    every_third_iteration(3 * one_at_run_time);
    private_state();
    scratch_of_a_team();
}
