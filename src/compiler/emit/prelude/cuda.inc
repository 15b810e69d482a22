// What CUDA spells in its own way.
#pragma nv_diag_suppress 177, 550 // unused
#pragma nv_diag_suppress 68, 186 // constants converted to, or compared with, unsigned values
#pragma nv_diag_suppress 170 // the origin of a section lies before its storage
#define FERRY_KERNEL extern "C" __global__ void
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
#define FERRY_EXCHANGE_WORDS 32

// Atomic instructions do not reach a thread's local memory, where nobody else can interfere.
#define FERRY_ATOMIC(name, type, operation, plain, ...)       \
    FERRY_INLINE type name(void *location, __VA_ARGS__)       \
    {                                                         \
        type *at = (type *)location;                          \
        if (!__isLocal(at))                                   \
            return operation;                                 \
        type was = *at;                                       \
        *at = plain;                                          \
        return was;                                           \
    }
#define FERRY_SWAP(name, type) FERRY_ATOMIC(name, type, atomicCAS(at, old, x), was == old ? x : was, type old, type x)
#define FERRY_ADD(name, type) FERRY_ATOMIC(name, type, atomicAdd(at, x), was + x, type x)
FERRY_SWAP(ferry_swap_4, unsigned)
FERRY_SWAP(ferry_swap_8, unsigned long long)
FERRY_ADD(ferry_add_4, unsigned)
FERRY_ADD(ferry_add_8, unsigned long long)
FERRY_ADD(ferry_add_real_4, float)
FERRY_ADD(ferry_add_real_8, double)

// The context of a hand-written kernel. Only a recursive function with a large array has scratch there.
#define FERRY_ENTER_GRID(arguments_type)                                                                           \
    extern __shared__ __attribute__((aligned(16))) char ferry_dynamic_shared[];                                    \
    const arguments_type *ferry_arguments = &ferry_all;                                                            \
    ferry_context ferry = {(const unsigned long *)ferry_all.frame.globals, (unsigned *)ferry_all.frame.output,     \
                           (char *)ferry_all.frame.scratch +                                                       \
                               (((unsigned long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * ferry_all.frame.gang_stride + \
                               ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) * ferry_all.frame.thread_stride, \
                           0, 1, 0, 1, 0, ferry_all.frame.device, ferry_all.frame.device_type}

// Leaves in thread 0's ferry_left the whole block's, combined: by shuffles within each warp, then among the warps.
#define FERRY_REDUCE_WARP(combined, lanes, mask)                          \
    for (int ferry_gap = 16; ferry_gap; ferry_gap /= 2) {                 \
        ferry_right = __shfl_down_sync(mask, ferry_left, ferry_gap);      \
        if (FERRY_THREAD % 32 + ferry_gap < (lanes))                      \
            ferry_left = (combined);                                      \
    }
#define FERRY_REDUCE(type, combined)                                                                     \
    do {                                                                                                 \
        int ferry_lanes = FERRY_BLOCK_THREADS - FERRY_THREAD / 32 * 32;                                  \
        unsigned ferry_mask = ferry_lanes >= 32 ? ~0U : (1U << ferry_lanes) - 1;                         \
        FERRY_REDUCE_WARP(combined, ferry_lanes < 32 ? ferry_lanes : 32, ferry_mask)                     \
        if (FERRY_THREAD % 32 == 0)                                                                      \
            *(type *)&ferry_exchange[FERRY_THREAD / 32] = ferry_left;                                    \
        ferry_barrier();                                                                                 \
        if (FERRY_THREAD < (FERRY_BLOCK_THREADS + 31) / 32)                                              \
            ferry_left = *(type *)&ferry_exchange[FERRY_THREAD];                                         \
        ferry_barrier();                                                                                 \
        if (FERRY_THREAD < 32)                                                                           \
            FERRY_REDUCE_WARP(combined, (FERRY_BLOCK_THREADS + 31) / 32, ferry_mask)                     \
    } while (0)

// True in all threads of the block that ends last, which then sees what the others wrote. The ticket wraps to zero.
FERRY_INLINE bool ferry_is_last_gang(unsigned long ticket)
{
    __threadfence();
    __syncthreads();
    bool is_last = __syncthreads_or(threadIdx.x == 0 && atomicInc((unsigned *)ticket, gridDim.x - 1) == gridDim.x - 1);
    __threadfence();
    return is_last;
}
