// A team has exactly the threads that thread_limit or num_threads asks for, and a league the teams of num_teams.
// flags: -fopenmp
// with: thread_number.c
#include "../support/check.h"
#include <omp.h>

enum { TEAMS = 5, WIDE = 256, WIDEST = 1024, ODD = 75, N = TEAMS * WIDEST };

static int in[N], out[N];

static void clear(void)
{
    for (int i = 0; i < N; i++) {
        in[i] = i;
        out[i] = -1;
    }
}

static void one_thread_to_an_element(int teams, int width, int n)
{
    clear();
#pragma omp target teams num_teams(teams) thread_limit(width) map(to : in) map(out)
#pragma omp parallel
    {
        int i = omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
        if (i < n)
            out[i] = in[i] + omp_get_num_teams();
    }
    CHECK_EACH(i, N, out[i] == (i < n ? i + teams : -1));
}

static void staged_and_reversed(void)
{
    clear();
#pragma omp target teams num_teams(TEAMS) thread_limit(WIDE) map(to : in) map(out)
    {
        int staged[WIDE];
#pragma omp parallel
        {
            int me = omp_get_thread_num(), base = omp_get_team_num() * WIDE;
            staged[me] = in[base + me];
#pragma omp barrier
            out[base + me] = staged[WIDE - 1 - me];
        }
    }
    CHECK_EACH(i, TEAMS * WIDE, out[i] == (i ^ (WIDE - 1)));
}

static void tree_in_a_loop(int width)
{
    long sums[TEAMS] = {0};
    clear();
#pragma omp target teams num_teams(TEAMS) map(to : in) map(sums)
    {
        long partial[WIDEST];
#pragma omp parallel num_threads(width)
        {
            int me = omp_get_thread_num(), own[2] = {in[me], omp_get_team_num()};
            partial[me] = own[0];
            for (int gap = width / 2; gap > 0; gap /= 2) {
#pragma omp barrier
                if (me < gap)
                    partial[me] += partial[me + gap];
            }
#pragma omp master
            sums[own[1]] = partial[0];
        }
    }
    CHECK_EACH(t, TEAMS, sums[t] == (long)width * (width - 1) / 2);
}

// Recursion keeps it a call.
static int place_after(int steps) // NOLINT(misc-no-recursion)
{
    return steps ? place_after(steps - 1) : omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num();
}

static void asked_in_a_callee(void)
{
    clear();
#pragma omp target teams num_teams(TEAMS) thread_limit(ODD) map(out) device(omp_get_num_devices())
#pragma omp parallel
    out[place_after(1)] = 1;
    CHECK_EACH(i, N, out[i] == (i < TEAMS * ODD ? 1 : -1));
}

static void counted_without_asking(int width)
{
    int threads = 0, firsts = 0, locked = 0;
#pragma omp target parallel num_threads(width) reduction(+ : threads)
    threads++;
    CHECK(threads == width);
#pragma omp target teams num_teams(TEAMS) thread_limit(width) reduction(+ : threads) map(locked)
#pragma omp parallel reduction(+ : threads)
    {
        threads++;
#pragma omp atomic
        locked++;
    }
    CHECK(threads == (TEAMS + 1) * width && locked == TEAMS * width);
    int is_first = 1;
#pragma omp target parallel for num_threads(width) firstprivate(is_first) reduction(+ : firsts)
    for (int i = 0; i < N; i++) {
        firsts += is_first;
        is_first = 0;
    }
    CHECK(firsts == width);
}

static void worksharing_in_a_played_team(void)
{
    int singles = 0, sum = 0, sizes[TEAMS][3];
    clear();
#pragma omp target teams num_teams(TEAMS) thread_limit(ODD) map(to : in) map(out, singles, sum) map(from : sizes)
    {
        int team = omp_get_team_num(), total = 0;
#pragma omp parallel
        {
#pragma omp for schedule(dynamic, 7) reduction(+ : total)
            for (int i = 0; i < WIDEST; i++)
                total += out[team * WIDEST + i] = in[i];
#pragma omp single
            {
#pragma omp atomic
                singles++;
#pragma omp atomic
                sum += total;
                sizes[team][0] = omp_get_num_threads();
            }
        }
#pragma omp parallel num_threads(team + 2)
        if (omp_get_thread_num() == team + 1)
            sizes[team][1] = omp_get_num_threads();
        sizes[team][2] = omp_get_max_threads();
    }
    CHECK(singles == TEAMS && sum == TEAMS * WIDEST * (WIDEST - 1) / 2);
    CHECK_EACH(i, N, out[i] == i % WIDEST);
    CHECK_EACH(t, TEAMS, sizes[t][0] == ODD && sizes[t][1] == t + 2 && sizes[t][2] == ODD);
}

static void in_a_combined_loop(void)
{
    clear();
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(WIDE) dist_schedule(static, WIDE) \
    schedule(static, 1) map(out)
    for (int i = 0; i < N; i++)
        out[i] = omp_get_team_num() * WIDE + omp_get_thread_num();
    CHECK_EACH(i, N, out[i] == i % (TEAMS * WIDE));
}

#pragma omp declare target
int thread_number(void);
#pragma omp end declare target

static void asked_in_another_file(void)
{
    clear();
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(ODD) schedule(static) map(out)
    for (int i = 0; i < TEAMS * ODD; i++)
        out[i] = thread_number();
    CHECK_EACH(i, TEAMS * ODD, out[i] == i % ODD);
}

static void only_the_team_is_asked(int teams, int one)
{
    int sums[N / ODD] = {0};
    clear();
#pragma omp target teams num_teams(teams) thread_limit(ODD) map(to : in) map(out, sums)
    {
        int first = omp_get_team_num() * ODD, sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int i = first; i < first + ODD; i++)
            sum += in[i] - first;
#pragma omp parallel for num_threads(one)
        for (int i = first; i < first + ODD; i++)
            out[i] = i == first ? 0 : out[i - one] + 1;
        sums[omp_get_team_num()] = sum;
    }
    CHECK_EACH(i, teams * ODD, out[i] == i % ODD && sums[i / ODD] == ODD * (ODD - 1) / 2);
}

static void inside_a_parallel_region_of_the_host(void)
{
    int sizes[2] = {0};
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++) {
        int size = 0;
#pragma omp target parallel num_threads(9) map(size)
#pragma omp single
        size = omp_get_num_threads();
        sizes[i] = size;
    }
    CHECK(sizes[0] == 9 && sizes[1] == 9);
}

int main(void)
{
    one_thread_to_an_element(TEAMS, WIDEST, N - 3);
    one_thread_to_an_element(2, ODD, 2 * ODD);
    staged_and_reversed();
    tree_in_a_loop(WIDEST / 2);
    asked_in_a_callee();
    counted_without_asking(ODD);
    worksharing_in_a_played_team();
    in_a_combined_loop();
    asked_in_another_file();
    only_the_team_is_asked(N / ODD, 1);
    inside_a_parallel_region_of_the_host();
}
