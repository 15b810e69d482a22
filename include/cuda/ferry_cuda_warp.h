/* ferry_cuda_warp.h: barriers, votes and shuffles. Away from CUDA, the threads that reach a __syncwarp together leave
 * it together, whatever their warps, and pass values through shared memory. */

/* ferrycc knows these two. */
FERRY_NATIVE void __syncthreads(void)
{
}
FERRY_NATIVE void __syncwarp(unsigned mask = 0xffffffffU)
{
}

FERRY_DEVICE void __trap(void)
{
    __builtin_trap();
}

FERRY_DEVICE int ferry_rank(void)
{
    return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

FERRY_NATIVE int __syncthreads_count(int holds)
{
    __shared__ unsigned count;
    count = 0;
    __syncthreads();
    if (holds)
        atomicAdd__uint(&count, 1);
    __syncwarp(0);
    int result = (int)count;
    __syncwarp(0);
    return result;
}

FERRY_NATIVE int __syncthreads_or(int holds)
{
    return __syncthreads_count(holds) != 0;
}

FERRY_NATIVE int __syncthreads_and(int holds)
{
    return __syncthreads_count(!holds) == 0;
}

FERRY_NATIVE unsigned __ballot_sync(unsigned mask, int holds)
{
    __shared__ unsigned votes[FERRY_MOST_BLOCK_THREADS / warpSize];
    int rank = ferry_rank();
    votes[rank / warpSize] = 0;
    __syncwarp(0);
    if (holds)
        atomicAdd__uint(&votes[rank / warpSize], 1U << rank % warpSize);
    __syncwarp(0);
    unsigned result = votes[rank / warpSize] & mask;
    __syncwarp(0);
    return result;
}

FERRY_NATIVE int __any_sync(unsigned mask, int holds)
{
    return __ballot_sync(mask, holds) != 0;
}

FERRY_NATIVE int __all_sync(unsigned mask, int holds)
{
    return __ballot_sync(mask, !holds) == 0;
}

FERRY_NATIVE unsigned __activemask(void)
{
    return __ballot_sync(0xffffffffU, 1);
}

/* `source` may use `own`, this thread's lane among `width`, and gives another such lane. */
#define FERRY_SHUFFLE(name, suffix, type, amount, source)                                          \
    FERRY_NATIVE type name##_sync__##suffix(unsigned mask, type x, amount n, int width = warpSize) \
    {                                                                                              \
        int rank = ferry_rank(), own = rank & (width - 1);                                         \
        return ferry_exchange_##suffix(x, rank, rank - own + (source));                            \
    }                                                                                              \
    FERRY_DEVICE type name##__##suffix(type x, amount n, int width = warpSize)                     \
    {                                                                                              \
        return name##_sync__##suffix(__activemask(), x, n, width);                                 \
    }

#define FERRY_SHUFFLES(suffix, type)                                                                     \
    FERRY_DEVICE type ferry_exchange_##suffix(type x, int rank, int source)                              \
    {                                                                                                    \
        __shared__ type values[FERRY_MOST_BLOCK_THREADS];                                                \
        values[rank] = x;                                                                                \
        __syncwarp(0);                                                                                   \
        type result = values[source];                                                                    \
        __syncwarp(0);                                                                                   \
        return result;                                                                                   \
    }                                                                                                    \
    FERRY_SHUFFLE(__shfl, suffix, type, int, (n & (width - 1)))                                          \
    FERRY_SHUFFLE(__shfl_up, suffix, type, unsigned, n <= (unsigned)own ? own - (int)n : own)            \
    FERRY_SHUFFLE(__shfl_down, suffix, type, unsigned, n < (unsigned)(width - own) ? own + (int)n : own) \
    FERRY_SHUFFLE(__shfl_xor, suffix, type, int, ferry_partner(rank, own, n, width))

/* A lane may read from an earlier group of `width`, but not from a later one. */
FERRY_DEVICE int ferry_partner(int rank, int own, int bits, int width)
{
    int partner = (rank ^ (bits & (warpSize - 1))) - (rank - own);
    return partner < width ? partner : own;
}

FERRY_SHUFFLES(int, int)
FERRY_SHUFFLES(uint, unsigned)
FERRY_SHUFFLES(long, long)
FERRY_SHUFFLES(ulong, unsigned long)
FERRY_SHUFFLES(llong, long long)
FERRY_SHUFFLES(ullong, unsigned long long)
FERRY_SHUFFLES(float, float)
FERRY_SHUFFLES(double, double)
#undef FERRY_SHUFFLES
#undef FERRY_SHUFFLE

#define __ballot(holds) __ballot_sync(__activemask(), holds)
#define __any(holds) __any_sync(__activemask(), holds)
#define __all(holds) __all_sync(__activemask(), holds)
