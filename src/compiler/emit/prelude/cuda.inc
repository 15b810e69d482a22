// What CUDA spells in its own way.
#pragma nv_diag_suppress 174, 177, 550 // unused
#pragma nv_diag_suppress 68, 186 // constants converted to, or compared with, unsigned values
#pragma nv_diag_suppress 170 // the origin of a section lies before its storage
#define FERRY_FUNCTION static __device__ inline
#define FERRY_INLINE static __device__ __forceinline__
#define FERRY_ROUTINE __device__
#define FERRY_GLOBAL
#define FERRY_SHARED __shared__
#define FERRY_LOCAL
#define FERRY_PER_THREAD
#define FERRY_THREAD ((int)threadIdx.x)
#define FERRY_BLOCK_THREADS ((int)blockDim.x)
#define FERRY_GANG ((int)blockIdx.x)
#define FERRY_MATH(name, suffix) name##suffix
#define ferry_running_on 8
#define ferry_barrier() __syncthreads()
#define ferry_fence() __threadfence()
#define ferry_double_bits(x) ((unsigned long)__double_as_longlong(x))
#define ferry_inff() __int_as_float(0x7f800000)
#define ferry_nan() __longlong_as_double(0x7ff8000000000000LL)
#define ferry_popcountl(x) __popcll(x)
#define ferry_clzl(x) __clzll(x)
#define FERRY_ANY(x) __syncthreads_or(x)
#define FERRY_EXCHANGE_WORDS 64

// Atomic instructions do not reach a thread's local memory, where nobody else can interfere.
#define FERRY_ATOMIC(name, operation, plain, ...)                     \
    template <class T> FERRY_INLINE T name(T *at, __VA_ARGS__)        \
    {                                                                 \
        if (!__isLocal(at))                                           \
            return operation;                                         \
        T was = *at;                                                  \
        *at = plain;                                                  \
        return was;                                                   \
    }
FERRY_ATOMIC(ferry_atomic_cmpxchg, atomicCAS(at, old, x), was == old ? x : was, T old, T x)
FERRY_ATOMIC(ferry_atomic_add, atomicAdd(at, x), was + x, T x)
FERRY_ATOMIC(ferry_atomic_and, atomicAnd(at, x), was & x, T x)
FERRY_ATOMIC(ferry_atomic_or, atomicOr(at, x), was | x, T x)
FERRY_ATOMIC(ferry_atomic_xor, atomicXor(at, x), was ^ x, T x)
FERRY_ATOMIC(ferry_atomic_min, atomicMin(at, x), was < x ? was : x, T x)
FERRY_ATOMIC(ferry_atomic_max, atomicMax(at, x), was > x ? was : x, T x)
FERRY_ATOMIC(ferry_atomic_xchg, atomicExch(at, x), x, T x)
#define ferry_swap_4(at, old, x) ferry_atomic_cmpxchg<unsigned>((unsigned *)(at), old, x)
#define ferry_swap_8(at, old, x) ferry_atomic_cmpxchg<unsigned long long>((unsigned long long *)(at), old, x)
#define ferry_add_4(at, x) ferry_atomic_add<unsigned>((unsigned *)(at), x)
#define ferry_add_8(at, x) ferry_atomic_add<unsigned long long>((unsigned long long *)(at), x)
#define ferry_add_real_4(at, x) ferry_atomic_add<float>((float *)(at), x)
#define ferry_add_real_8(at, x) ferry_atomic_add<double>((double *)(at), x)

// The threads of a warp that arrive together take the lock once, and then take turns. Waiting warps back off.
#define FERRY_IS_FIRST_OF(threads) (FERRY_THREAD % 32 == __ffs(threads) - 1)
FERRY_FUNCTION void ferry_acquire(unsigned *lock)
{
    for (unsigned pause = 32; *(volatile unsigned *)lock || atomicCAS(lock, 0, 1); pause += pause < 8192 ? pause : 0) {
#if __CUDA_ARCH__ >= 700
        __nanosleep(pause);
#endif
    }
    __threadfence();
}
#define FERRY_BEGIN_CRITICAL(lock)                                                          \
    const unsigned ferry_peers = __activemask();                                            \
    if (FERRY_IS_FIRST_OF(ferry_peers))                                                     \
        ferry_acquire(lock);                                                                \
    for (unsigned ferry_rest = ferry_peers; __syncwarp(ferry_peers), ferry_rest; ferry_rest &= ferry_rest - 1) \
        if (FERRY_IS_FIRST_OF(ferry_rest))
#define FERRY_END_CRITICAL(lock)        \
    if (FERRY_IS_FIRST_OF(ferry_peers)) \
    __threadfence(), atomicExch(lock, 0)

// The context of a hand-written kernel. Only a recursive function with a large array has scratch there.
#define FERRY_ENTER_GRID(arguments_type)                                                                           \
    extern __shared__ __attribute__((aligned(16))) char ferry_dynamic_shared[];                                    \
    const arguments_type *ferry_arguments = &ferry_all;                                                            \
    ferry_context ferry = {(const unsigned long *)ferry_all.frame.globals, (unsigned *)ferry_all.frame.output,     \
                           (char *)ferry_all.frame.scratch +                                                       \
                               (((unsigned long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * ferry_all.frame.gang_stride + \
                               ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) * ferry_all.frame.thread_stride, \
                           0, 1, 0, 1, 0, ferry_all.frame.device, ferry_all.frame.device_type}

// Exchanges among warps use the two halves of ferry_exchange in turn, so each needs one barrier: whoever writes a half
// again has passed the next exchange's barrier, and so has every reader.
#define FERRY_NEXT_EXCHANGE() (ferry_half ^= FERRY_EXCHANGE_WORDS / 2)
#define FERRY_EXCHANGED(type, warp) (*(type *)&ferry_exchange[ferry_half + (warp)])

// Leaves in thread 0's ferry_left the whole block's, combined: by shuffles within each warp, then among the warps.
#define FERRY_LANE (threadIdx.x % 32)
#define FERRY_REDUCE_WARP(combined, lanes, mask)                          \
    for (unsigned ferry_gap = 16; ferry_gap; ferry_gap /= 2) {            \
        ferry_right = __shfl_down_sync(mask, ferry_left, ferry_gap);      \
        if ((lanes) == 32 || FERRY_LANE + ferry_gap < (lanes))            \
            ferry_left = (combined);                                      \
    }
#define FERRY_REDUCE(type, combined)                                                                     \
    do {                                                                                                 \
        const unsigned ferry_count = blockDim.x - (threadIdx.x - FERRY_LANE), ferry_warps = (blockDim.x + 31) / 32; \
        const unsigned ferry_mask = ferry_count >= 32 ? ~0U : (1U << ferry_count) - 1;                   \
        if (ferry_count >= 32) {                                                                         \
            FERRY_REDUCE_WARP(combined, 32, ~0U)                                                         \
        } else {                                                                                         \
            FERRY_REDUCE_WARP(combined, ferry_count, ferry_mask)                                         \
        }                                                                                                \
        FERRY_NEXT_EXCHANGE();                                                                           \
        if (FERRY_LANE == 0)                                                                             \
            FERRY_EXCHANGED(type, threadIdx.x / 32) = ferry_left;                                        \
        ferry_barrier();                                                                                 \
        if (threadIdx.x < ferry_warps)                                                                   \
            ferry_left = FERRY_EXCHANGED(type, threadIdx.x);                                             \
        if (threadIdx.x < 32 && ferry_warps > 1)                                                         \
            FERRY_REDUCE_WARP(combined, ferry_warps, ~0U)                                                \
    } while (0)

// True in all threads of the block that ends last, which then sees what the first thread of each other one wrote.
// The ticket wraps to zero. Without one, the host finishes.
FERRY_INLINE bool ferry_is_last_gang(unsigned long ticket)
{
    if (!ticket)
        return false;
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc((unsigned *)ticket, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(is_last);
}

// A group of lanes is part of a warp, or else the whole block. See lane_groups.c.
#define ferry_lanes(asked) (asked)
#define FERRY_LANE_MASK(lanes) ((lanes) >= 32 ? ~0U : ((1U << (lanes)) - 1) << (FERRY_THREAD & 31 & -(lanes)))
#define ferry_sync_lanes(asked) ((asked) > 32 ? __syncthreads() : __syncwarp(FERRY_LANE_MASK(asked)))
#define FERRY_OF_LANE(asked, value, lane) ((asked) == 1 ? (value) : __shfl_sync(FERRY_LANE_MASK(asked), value, lane, asked))
#define FERRY_BROADCAST_LANES(asked, type)                                  \
    if ((asked) == 1) {                                                     \
    } else if ((asked) <= 32) {                                             \
        ferry_left = __shfl_sync(FERRY_LANE_MASK(asked), ferry_left, 0, asked); \
        __syncwarp(FERRY_LANE_MASK(asked));                                 \
    } else {                                                                \
        FERRY_NEXT_EXCHANGE();                                              \
        if (!FERRY_THREAD)                                                  \
            FERRY_EXCHANGED(type, 0) = ferry_left;                          \
        __syncthreads();                                                    \
        ferry_left = FERRY_EXCHANGED(type, 0);                              \
    }
#define FERRY_REDUCE_LANES(asked, type, combined)                                                         \
    const int ferry_width_in_warp = (asked) < 32 ? (asked) : 32;                                          \
    for (int ferry_gap = ferry_width_in_warp / 2; ferry_gap; ferry_gap /= 2) {                            \
        ferry_right = __shfl_down_sync(FERRY_LANE_MASK(asked), ferry_left, ferry_gap, ferry_width_in_warp); \
        ferry_left = (combined);                                                                          \
    }                                                                                                     \
    if ((asked) <= 32) {                                                                                  \
        FERRY_BROADCAST_LANES(asked, type)                                                                \
    } else {                                                                                              \
        FERRY_NEXT_EXCHANGE();                                                                            \
        if (FERRY_THREAD % 32 == 0)                                                                       \
            FERRY_EXCHANGED(type, FERRY_THREAD / 32) = ferry_left;                                        \
        __syncthreads();                                                                                  \
        ferry_left = FERRY_EXCHANGED(type, 0);                                                            \
        for (int ferry_warp = 1; ferry_warp < (asked) / 32; ferry_warp++) {                               \
            ferry_right = FERRY_EXCHANGED(type, ferry_warp);                                              \
            ferry_left = (combined);                                                                      \
        }                                                                                                 \
    }
