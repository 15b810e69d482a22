// Under unified_shared_memory, a device that addresses host memory reaches the stack and static data through pointers.
// Code on sim may also allocate shared memory, and be called through a shared pointer.
// devices: host sim
#include "../support/check.h"

#include <offload.h>

#pragma omp requires unified_shared_memory

static int in_static = 1;

static int *boxed(int value)
{
    int *box = _Offload_shared_malloc(sizeof *box);
    *box = value + in_static;
    return box;
}

int *(*_Cilk_shared make_box)(int) = boxed;

int main(void)
{
    int on_stack[2] = {10, 20};
    struct {
        int *stack, *global, *heap;
    } places = {on_stack, &in_static, counting(2)};
#pragma omp target
    {
        places.stack[0]++;
        on_stack[1] += on_stack[0];
        *places.global += places.heap[1]++;
    }
    CHECK(on_stack[0] == 11 && on_stack[1] == 31 && in_static == 2 && places.heap[1] == 2);
    CHECK(omp_target_is_accessible(on_stack, sizeof on_stack, omp_get_default_device()));

    int *first = _Cilk_offload boxed(1), *second = _Cilk_offload make_box(2);
    CHECK(*first == 3 && *second == 4);
    _Offload_shared_free(first);
    return 0;
}
