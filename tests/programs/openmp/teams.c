// Each team runs the region once, knows its number, and has its own copies.
#include "../support/check.h"
#include <omp.h>

enum { MOST_TEAMS = 6, N = 100 };

int main(void)
{
    int sums[MOST_TEAMS] = {0}, teams = 0, visits = 0, start = 1000;
#pragma omp target teams num_teams(MOST_TEAMS) firstprivate(start) reduction(+ : visits) map(tofrom : teams)
    {
        int team = omp_get_team_num(), sum = start += team;
        if (team == 0)
            teams = omp_get_num_teams();
#pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += team;
        sums[team] += sum;
        visits++;
    }
    CHECK(teams >= 1 && teams <= MOST_TEAMS && visits == teams && start == 1000);
    CHECK_EACH(t, MOST_TEAMS, sums[t] == (t < teams ? 1000 + (N + 1) * t : 0));
}
