// A thread may poll until a teammate has done something. OpenCL cannot promise that the teammate runs meanwhile.
// fallback: opencl
#include "../support/check.h"
#include <omp.h>

enum { THREADS = 40 };

static int load(const int *place)
{
    int value;
#pragma omp atomic read seq_cst
    value = *place;
    return value;
}

// The last thread goes first, so that running the threads in order would never end.
static void relay(void)
{
    int turns[2] = {THREADS - 1, THREADS - 1};
#pragma omp target teams num_teams(2) thread_limit(THREADS) map(turns)
#pragma omp parallel
    {
        int *turn = &turns[omp_get_team_num()], me = omp_get_thread_num();
        while (load(turn) != me)
            continue;
#pragma omp atomic write seq_cst
        *turn = me - 1;
    }
    CHECK(turns[0] == -1 && turns[1] == -1);
}

static void consumer_before_producer(void)
{
    int ready = 0, got = 0;
#pragma omp target parallel sections num_threads(2) map(ready, got)
    {
#pragma omp section
        while (!got) {
#pragma omp critical
            got = ready;
        }
#pragma omp section
#pragma omp critical
        ready = 7;
    }
    CHECK(got == 7);
}

// Drawing tickets is no wait, and runs on every device.
static void tickets(void)
{
    int next = 0, sum = 0;
#pragma omp target parallel num_threads(THREADS) map(next) reduction(+ : sum)
    for (;;) {
        int ticket;
#pragma omp atomic capture
        ticket = next++;
        if (ticket >= 100)
            break;
        sum += ticket;
    }
    CHECK(sum == 4950 && next == 100 + THREADS);
}

int main(void)
{
    relay();
    consumer_before_producer();
    tickets();
}
