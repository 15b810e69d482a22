// What a GPU leaves to the host: a conditional lastprivate, a detached task, and the control variables.
// fallback: opencl cuda
#include "../support/check.h"
#include <omp.h>

static void check_fresh_start(int is_offloaded, int first_chunk)
{
    int right = 0, chunk;
    omp_sched_t kind;
    omp_set_schedule(omp_sched_static, first_chunk + 3);
#pragma omp target if (is_offloaded) map(right)
    {
        omp_get_schedule(&kind, &chunk);
        right += chunk == first_chunk && !omp_in_final() && omp_get_active_level() == 0;
        right += omp_get_ancestor_thread_num(0) == 0 && omp_get_ancestor_thread_num(1) == -1;
        right += omp_get_team_size(0) == 1 && omp_get_team_size(1) == -1;
        omp_set_schedule(omp_sched_dynamic, 99);
#pragma omp parallel num_threads(3) reduction(+ : right)
        {
            int outer = omp_get_thread_num();
#pragma omp parallel num_threads(1)
            right += omp_in_parallel() && omp_get_active_level() == 1 && omp_get_team_size(1) == 3 &&
                     omp_get_ancestor_thread_num(1) == outer && omp_get_team_size(2) == 1;
        }
    }
    omp_get_schedule(&kind, &chunk);
    CHECK(right == 6 && kind == omp_sched_static && chunk == first_chunk + 3);
}

static void check_fresh_starts(void)
{
    int chunk;
    omp_sched_t kind;
    omp_get_schedule(&kind, &chunk);
#pragma omp parallel num_threads(2)
#pragma omp task final(1)
    check_fresh_start(omp_get_thread_num(), chunk);
    check_fresh_start(1, chunk);
}

int main(void)
{
    check_fresh_starts();
    int found = -1, threads = 0, on_host = omp_get_max_threads();
#pragma omp target parallel for lastprivate(conditional : found) num_threads(4)
    for (int i = 0; i < 100; i++) {
        if (i != 7 && i != 41)
            continue;
        found = i;
    }
    CHECK(found == 41);
    int is_fulfilled = 0, was_fulfilled = 0;
#pragma omp target parallel num_threads(2) map(is_fulfilled, was_fulfilled)
#pragma omp single
    {
        omp_event_handle_t event;
#pragma omp task detach(event) depend(out : found)
        found = 0;
#pragma omp task depend(in : found)
        was_fulfilled = is_fulfilled;
        is_fulfilled = 1;
        omp_fulfill_event(event);
    }
    CHECK(was_fulfilled);
#pragma omp target map(threads)
    {
        omp_set_num_threads(on_host + 1);
#pragma omp parallel
#pragma omp masked
        threads = omp_get_num_threads();
    }
    CHECK(threads == on_host + 1 && omp_get_max_threads() == on_host);
}
