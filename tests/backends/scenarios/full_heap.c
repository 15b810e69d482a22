/* Managed memory stops short of what the GPU has free, though no kernel has touched it. */
#include "../../programs/cuda/support/expect.h"

#include <cuda_runtime.h>

int main(void)
{
    size_t room = 0, total = 0, granted = 0;
    void *memory = NULL;
    OK(cudaMemGetInfo(&room, &total));
    OK(cudaMalloc(&memory, room / 2));
    OK(cudaMemGetInfo(&room, &total));
    FAILS(cudaMallocManaged(&memory, room + 1, cudaMemAttachGlobal), cudaErrorMemoryAllocation);
    while (granted <= room && cudaMallocManaged(&memory, room / 8, cudaMemAttachGlobal) == cudaSuccess)
        granted += room / 8;
    CHECK(granted > room / 2 && granted <= room);
}
