// A spin lock for another file's kernels.
__device__ void acquire(int *lock)
{
    while (atomicCAS(lock, 0, 1))
        ;
    __threadfence();
}

__device__ void release(int *lock)
{
    __threadfence();
    atomicExch(lock, 0);
}
