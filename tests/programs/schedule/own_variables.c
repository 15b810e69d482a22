// A thread's own variables take atomics, and their addresses mean the same in every thread.
#include "../support/check.h"
#include <omp.h>
#include <stdint.h>
#include <string.h>

enum { ROWS = 40, COLUMNS = 64, BINS = 8, TEAM = 8 };

static void counter_of_a_team(void)
{
    static int lengths[ROWS];
#pragma omp target teams distribute map(from : lengths)
    for (int i = 0; i < ROWS; i++) {
        int count = 0;
#pragma omp parallel for
        for (int k = 0; k < COLUMNS; k++)
            if (k < i) {
#pragma omp atomic
                count++;
            }
        lengths[i] = count;
    }
    CHECK_EACH(i, ROWS, lengths[i] == i);
}

static void histogram_of_a_gang(void)
{
    static long results[ROWS];
#pragma acc parallel loop gang copyout(results)
    for (int i = 0; i < ROWS; i++) {
        long bins[BINS] = {0};
        unsigned char flags = 0;
        float product = 1;
#pragma acc loop vector
        for (int k = 0; k < COLUMNS; k++) {
#pragma acc atomic
            bins[k % BINS] += i;
#pragma acc atomic
            flags |= 1 << k % BINS;
#pragma acc atomic
            product *= k < 3 ? 2 : 1;
        }
        results[i] = bins[i % BINS] + flags + (long)product;
    }
    CHECK_EACH(i, ROWS, results[i] == i * COLUMNS / BINS + 255 + 8);
}

#pragma acc routine seq
static void add(double *where, double x)
{
#pragma acc atomic
    *where += x;
}

static void own_or_shared_at_run_time(void)
{
    double shared = 0, own_total = 0;
#pragma acc parallel loop copy(shared) reduction(+ : own_total)
    for (int i = 0; i < COLUMNS; i++) {
        double own = 0;
        add(&own, 1);
        add(i % 2 ? &own : &shared, 2);
        own_total += own;
    }
    CHECK(shared == COLUMNS && own_total == 2 * COLUMNS);
}

struct view {
    const int *values;
};

static void publish(const int **where, const int *what)
{
    *where = what;
}

static void published_addresses(void)
{
    int wrong = 0;
#pragma omp target map(wrong)
    {
        const int *direct[TEAM], *by_call[TEAM];
#pragma omp parallel num_threads(TEAM) reduction(+ : wrong)
        {
            int me = omp_get_thread_num(), next = (me + 1) % omp_get_num_threads(), mine[2] = {me, me + 100};
            direct[me] = mine;
            publish(&by_call[me], &me);
#pragma omp barrier
            wrong += direct[next][1] != next + 100 || *by_call[next] != next;
#pragma omp barrier
        }
    }
#pragma omp target map(wrong)
    {
        struct view views[TEAM];
#pragma omp parallel num_threads(TEAM) reduction(+ : wrong)
        {
            int me = omp_get_thread_num(), next = (me + 1) % omp_get_num_threads();
            struct view mine = {&me};
            memcpy(&views[me], &mine, sizeof mine);
#pragma omp barrier
            wrong += *views[next].values != next;
#pragma omp barrier
        }
    }
#pragma omp target map(wrong)
    {
        uintptr_t numbers[TEAM];
#pragma omp parallel num_threads(TEAM) reduction(+ : wrong)
        {
            int me = omp_get_thread_num(), next = (me + 1) % omp_get_num_threads();
            numbers[me] = (uintptr_t)&me;
#pragma omp barrier
            wrong += *(int *)numbers[next] != next; // NOLINT(performance-no-int-to-ptr)
#pragma omp barrier
        }
    }
    CHECK(!wrong);
}

int main(void)
{
    counter_of_a_team();
    histogram_of_a_gang();
    own_or_shared_at_run_time();
    published_addresses();
}
