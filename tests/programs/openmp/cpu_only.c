// What a GPU leaves to the host: a conditional lastprivate, a detached task, and omp_set_num_threads.
// fallback: opencl cuda
#include "../support/check.h"
#include <omp.h>

int main(void)
{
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
