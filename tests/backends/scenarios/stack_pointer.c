/* Under unified memory, one region runs on the heap's data and then on the stack's. */
#include "../../programs/support/check.h"

#pragma omp requires unified_shared_memory

static void count(int n, int *counts, const int *places)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++)
        counts[places[i]] += 1;
}

int main(void)
{
    int on_stack[4] = {0}, *on_heap = zeroed(4, sizeof *on_heap), *places = counting(4);
    count(4, on_heap, places);
    count(4, on_stack, places);
    CHECK_EACH(i, 4, on_heap[i] == 1 && on_stack[i] == 1);
    free(on_heap), free(places);
}
