// The loop constructs, combined and apart, with schedules, collapse and lastprivate.
#include "../support/check.h"
#include <omp.h>

enum { N = 37, M = 45 };

// A loop that is not bound to several teams is run whole, and its reduction is complete when it ends.
static void unshared_loops(void)
{
    int sums[3] = {0};
    register int total = 5;
#pragma omp target teams num_teams(3)
    {
        int sum = 0;
#pragma omp loop bind(thread) reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum++;
        sums[omp_get_team_num()] = sum;
    }
    CHECK_EACH(team, 3, sums[team] == N);
#pragma omp target map(total)
    {
#pragma omp loop reduction(+ : total)
        for (int i = 0; i < N; i++)
            total++;
        total *= 2;
    }
    CHECK(total == 2 * (5 + N));
#pragma omp target teams num_teams(1) map(total)
    {
        total = 1;
#pragma omp distribute parallel for reduction(+ : total)
        for (int i = 0; i < N; i++)
            total++;
        total *= 3;
    }
    CHECK(total == 3 * (1 + N));
}

// Only the chosen directive shapes the launch.
static void chosen_teams(int wants_teams)
{
    int visits[N] = {0}, teams = 0, is_host = 0;
#pragma omp target map(teams, is_host)
#pragma omp metadirective when(device = {kind(nohost)}, user = {condition(wants_teams)} \
                               : teams distribute num_teams(3)) otherwise(parallel for)
    for (int i = 0; i < N; i++) {
        visits[i]++;
        if (i == 0) {
            teams = omp_get_num_teams();
            is_host = omp_is_initial_device();
        }
    }
    CHECK(teams == (wants_teams && !is_host ? 3 : 1));
    CHECK_EACH(i, N, visits[i] == 1);
}

int main(void)
{
    unshared_loops();
    chosen_teams(0);
    chosen_teams(1);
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
