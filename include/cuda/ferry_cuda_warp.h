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

/* OpenCL's prelude has its own. In a kernel, clock() is clock64(). */
FERRY_PRIMITIVE long ferry_clock(void)
{
    return ferry_grid_clock();
}
FERRY_FORMULA(FERRY_NATIVE, long long, clock64, ferry_clock(), void)

/* The pause may be of any length up to twice the one asked for. */
FERRY_NATIVE void __nanosleep(unsigned nanoseconds)
{
}

FERRY_DEVICE int ferry_rank(void)
{
    return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

/* Resumable threads meet here whenever each has run up to a barrier or a yield. One that waits with a mask is held
 * while a lane of that mask is still on its way. Without a mask, the lanes that are furthest back go first. */
FERRY_DEVICE int ferry_next_state(int state, int place, unsigned mask)
{
    __shared__ unsigned char states[FERRY_MOST_BLOCK_THREADS];
    __shared__ int places[FERRY_MOST_BLOCK_THREADS], is_busy, is_live;
    __shared__ unsigned masks[FERRY_MOST_BLOCK_THREADS];
    int rank = ferry_rank(), first = rank & -warpSize, threads = (int)(blockDim.x * blockDim.y * blockDim.z);
    states[rank] = (unsigned char)state;
    places[rank] = place;
    masks[rank] = mask;
    is_busy = is_live = 0;
    __syncthreads();
    int is_held = 0;
    for (int other = first; state == FERRY_AT_WARP && other < first + warpSize && other < threads; other++) {
        int is_awaited = (int)(mask >> (other & 31) & 1);
        if (states[other] == FERRY_RUNS)
            is_held |= is_awaited;
        else if (states[other] == FERRY_AT_WARP && !(masks[other] >> (rank & 31) & 1))
            is_held |= mask ? is_awaited : places[other] < place;
    }
    if (state < FERRY_AT_BLOCK)
        is_busy = 1;
    if (state != FERRY_DONE)
        is_live = 1;
    __syncthreads();
    int goes_on = state == FERRY_AT_WARP ? !is_held : state == FERRY_AT_BLOCK && !is_busy;
    int next = !is_live ? FERRY_ALL_DONE : goes_on ? FERRY_RUNS : state;
    __syncthreads();
    return next;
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

/* Each group of lanes counts its votes at its first lane. A mask of 0 stands for those that are here together. */
FERRY_DEVICE unsigned ferry_vote(unsigned mask, int holds)
{
    __shared__ unsigned votes[FERRY_MOST_BLOCK_THREADS];
    int rank = ferry_rank(), leader = (rank & -warpSize) + (mask ? __builtin_ctz(mask) : 0);
    votes[leader] = 0;
    __syncwarp(mask);
    if (holds)
        atomicAdd__uint(&votes[leader], 1U << (rank & 31));
    __syncwarp(mask);
    unsigned result = votes[leader];
    __syncwarp(mask);
    return result;
}

FERRY_NATIVE unsigned __ballot_sync(unsigned mask, int holds)
{
    return ferry_vote(mask, holds) & mask;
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
    return ferry_vote(0, 1);
}

/* Starts from `first`, and folds in the value, `other`, of each lane of the mask. */
#define FERRY_FOLD(name, type, result_type, first, next)  \
    FERRY_NATIVE result_type name(unsigned mask, type x)  \
    {                                                     \
        __shared__ type room[FERRY_MOST_BLOCK_THREADS];   \
        int rank = ferry_rank();                          \
        __syncwarp(mask);                                 \
        room[rank] = x;                                   \
        __syncwarp(mask);                                 \
        result_type so_far = first;                       \
        for (int lane = 0; lane < warpSize; lane++) {     \
            type other = room[(rank & -warpSize) + lane]; \
            so_far = mask >> lane & 1 ? next : so_far;    \
        }                                                 \
        return so_far;                                    \
    }
#define FERRY_REDUCTIONS(suffix, type)                                                       \
    FERRY_FOLD(__reduce_add_sync__##suffix, type, type, 0, (type)((unsigned)so_far + other)) \
    FERRY_FOLD(__reduce_min_sync__##suffix, type, type, x, min__##suffix(so_far, other))     \
    FERRY_FOLD(__reduce_max_sync__##suffix, type, type, x, max__##suffix(so_far, other))
FERRY_REDUCTIONS(int, int)
FERRY_REDUCTIONS(uint, unsigned)
FERRY_FOLD(__reduce_and_sync, unsigned, unsigned, x, (so_far & other))
FERRY_FOLD(__reduce_or_sync, unsigned, unsigned, 0, so_far | other)
FERRY_FOLD(__reduce_xor_sync, unsigned, unsigned, 0, so_far ^ other)
FERRY_FOLD(__match_any_sync__ullong, unsigned long long, unsigned, 0, so_far | (unsigned)(other == x) << lane)
#undef FERRY_REDUCTIONS
#undef FERRY_FOLD

#define FERRY_MATCHES(suffix, type)                                                         \
    FERRY_DEVICE unsigned __match_all_sync__##suffix(unsigned mask, type x, int *are_equal) \
    {                                                                                       \
        *are_equal = __match_any_sync__##suffix(mask, x) == mask;                           \
        return *are_equal ? mask : 0;                                                       \
    }
#define FERRY_MATCH(suffix, type, bits)                                                                     \
    FERRY_FORMULA(FERRY_NATIVE, unsigned, __match_any_sync__##suffix, __match_any_sync__ullong(mask, bits), \
                  unsigned mask, type x)                                                                    \
    FERRY_MATCHES(suffix, type)
FERRY_MATCHES(ullong, unsigned long long)
FERRY_MATCH(int, int, x)
FERRY_MATCH(uint, unsigned, x)
FERRY_MATCH(long, long, x)
FERRY_MATCH(ulong, unsigned long, x)
FERRY_MATCH(llong, long long, x)
FERRY_MATCH(float, float, __float_as_uint(x))
FERRY_MATCH(double, double, __double_as_longlong(x))
#undef FERRY_MATCH
#undef FERRY_MATCHES

/* Each lane puts its value in `room`, and takes that of the lane `source`; `own` is its number among `width`. It reads
 * whole ranges of neighbours, which a CPU does with vectors, and `result` only then chooses. A lane outside the mask
 * gives 0. CUDA leaves that undefined, but NVIDIA's own sample of a reduction relies on it. */
#define FERRY_SHUFFLE(name, suffix, type, amount, source, result)                                  \
    FERRY_NATIVE type name##_sync__##suffix(unsigned mask, type x, amount n, int width = warpSize) \
    {                                                                                              \
        __shared__ type room[warpSize + FERRY_MOST_BLOCK_THREADS + warpSize];                      \
        int rank = ferry_rank();                                                                   \
        __syncwarp(mask);                                                                          \
        room[warpSize + rank] = x;                                                                 \
        __syncwarp(mask);                                                                          \
        int own = rank & (width - 1), by = (int)n & (warpSize - 1);                                \
        type below = room[warpSize + rank - by], above = room[warpSize + rank + by];               \
        type got = result;                                                                         \
        if (mask != ~0U)                                                                           \
            got = mask >> ((source) & (warpSize - 1)) & 1 ? got : 0;                               \
        return got;                                                                                \
    }                                                                                              \
    FERRY_DEVICE type name##__##suffix(type x, amount n, int width = warpSize)                     \
    {                                                                                              \
        return name##_sync__##suffix(__activemask(), x, n, width);                                 \
    }

/* In an exclusive or, a lane may read from an earlier group of `width`, but not from a later one. */
#define FERRY_SHUFFLES(suffix, type)                                                                      \
    FERRY_SHUFFLE(__shfl, suffix, type, int, rank - own + (by & (width - 1)),                             \
                  room[warpSize + rank - own + (by & (width - 1))])                                       \
    FERRY_SHUFFLE(__shfl_up, suffix, type, unsigned, own >= by ? rank - by : rank, own >= by ? below : x) \
    FERRY_SHUFFLE(__shfl_down, suffix, type, unsigned, own + by < width ? rank + by : rank,               \
                  own + by < width ? above : x)                                                           \
    FERRY_SHUFFLE(__shfl_xor, suffix, type, int, (rank ^ by) >= rank - own + width ? rank : rank ^ by,    \
                  (rank ^ by) >= rank - own + width ? x                                                   \
                  : by & (by - 1)                   ? room[warpSize + (rank ^ by)]                        \
                  : rank & by                       ? below                                               \
                                                    : above)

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

FERRY_FORMULA(FERRY_DEVICE, unsigned, __ballot, __ballot_sync(__activemask(), holds), int holds)
FERRY_FORMULA(FERRY_DEVICE, int, __any, __any_sync(__activemask(), holds), int holds)
FERRY_FORMULA(FERRY_DEVICE, int, __all, __all_sync(__activemask(), holds), int holds)
