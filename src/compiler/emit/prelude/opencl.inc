// What OpenCL C spells in its own way. The runtime defines the FERRY_DEVICE_* names.
#ifdef FERRY_DEVICE_LACKS_DOUBLES // kernels that compute with them are left out, but structs keep their layout
typedef struct { long bits; } ferry_absent_double;
#define double ferry_absent_double
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
// The numbers of a unit that is built with -fno-strict-aliasing, for which OpenCL has no option.
#define FERRY_ALIASING(name, type) typedef type __attribute__((may_alias)) ferry_aliasing_##name;
FERRY_ALIASING(i2, short) FERRY_ALIASING(i4, int) FERRY_ALIASING(i8, long)
FERRY_ALIASING(u2, ushort) FERRY_ALIASING(u4, uint) FERRY_ALIASING(u8, ulong)
FERRY_ALIASING(f4, float) FERRY_ALIASING(f8, double)
#define FERRY_FUNCTION static inline
#define FERRY_ROUTINE
#define FERRY_GLOBAL __global
#define FERRY_SHARED __local
#define FERRY_LOCAL __local
#if defined FERRY_DEVICE_IS_CPU || defined FERRY_DEVICE_IS_POCL // else PoCL may keep one copy for the whole work-group
#define FERRY_PER_THREAD volatile
#else
#define FERRY_PER_THREAD
#endif
#define FERRY_THREAD ((int)get_local_id(0))
#define FERRY_BLOCK_THREADS ((int)get_local_size(0))
#define FERRY_GANG ((int)get_group_id(0))
#define FERRY_MATH(name, suffix) name
#define __restrict__ restrict
#define ferry_running_on 4
#define ferry_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ferry_double_bits(x) as_ulong((double)(x))
#define ferry_inff() INFINITY
#define ferry_nan() as_double(0x7ff8000000000000L)
#define ferry_popcountl(x) ((int)popcount((ulong)(x)))
#define ferry_clzl(x) ((int)clz((ulong)(x)))
#define ferry_swap_4(at, old, value) atomic_cmpxchg((volatile __global uint *)(at), (uint)(old), (uint)(value))
#define ferry_swap_8(at, old, value) atom_cmpxchg((volatile __global ulong *)(at), (ulong)(old), (ulong)(value))
#define ferry_add_4(at, x) atomic_add((volatile __global uint *)(at), (uint)(x))
#define ferry_add_8(at, x) atom_add((volatile __global ulong *)(at), (ulong)(x))
#define FERRY_EXCHANGE_WORDS 1024

// It must reach other work-groups, which mem_fence does not.
#if defined FERRY_DEVICE_TAKES_PTX
FERRY_FUNCTION void ferry_fence(void) { __asm__ volatile("membar.gl;" ::: "memory"); }
#elif __OPENCL_C_VERSION__ == 200 || defined __opencl_c_atomic_order_seq_cst
#define ferry_fence() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)
#elif __OPENCL_C_VERSION__ > 200
#define ferry_fence() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)
#elif defined FERRY_DEVICE_IS_CPU // its caches are coherent
#define ferry_fence() mem_fence(CLK_GLOBAL_MEM_FENCE)
#else
void ferry_fence(void) __attribute__((unavailable("this device cannot order memory between work-groups")));
#endif

#if defined FERRY_DEVICE_TAKES_PTX
FERRY_FUNCTION long ferry_clock(void) { long now; __asm__ volatile("mov.u64 %0, %%clock64;" : "=l"(now)); return now; }
#elif defined __opencl_c_kernel_clock_scope_device
#define ferry_clock() ((long)clock_read_device())
#elif defined __clang__ && (defined __x86_64__ || defined __AMDGCN__)
#define ferry_clock() ((long)__builtin_readcyclecounter())
#else
long ferry_clock(void) __attribute__((unavailable("this device's kernels have no clock")));
#endif

#define FERRY_ADD_REAL(size, real, bits)                                                    \
    FERRY_FUNCTION real ferry_add_real_##size(__global real *at, real x)                    \
    {                                                                                       \
        bits old, seen = *(volatile __global bits *)at;                                     \
        do                                                                                  \
            old = seen;                                                                     \
        while ((seen = ferry_swap_##size(at, old, as_##bits(as_##real(old) + x))) != old);  \
        return as_##real(old);                                                              \
    }
FERRY_ADD_REAL(4, float, uint)
#ifndef FERRY_DEVICE_LACKS_DOUBLES
FERRY_ADD_REAL(8, double, ulong)
#endif

FERRY_FUNCTION int ferry_any(__local volatile long *flag, int holds)
{
    if (FERRY_THREAD == 0)
        *flag = 0;
    ferry_barrier();
    if (holds)
        *flag = 1;
    ferry_barrier();
    int any = *flag;
    ferry_barrier();
    return any;
}
#define FERRY_ANY(x) ferry_any(ferry_exchange, x)

// Leaves in thread 0's ferry_left the whole block's, combined: 16 threads take a part each, then one takes theirs.
#define FERRY_GATHER(type, combined, stride, end)                                           \
    *(__local type *)&ferry_exchange[FERRY_THREAD] = ferry_left;                            \
    ferry_barrier();                                                                        \
    if (FERRY_THREAD < (stride))                                                            \
        for (int ferry_at = FERRY_THREAD + (stride); ferry_at < (end); ferry_at += (stride)) { \
            ferry_right = *(__local type *)&ferry_exchange[ferry_at];                       \
            ferry_left = (combined);                                                        \
        }                                                                                   \
    ferry_barrier();
#define FERRY_REDUCE(type, combined)                         \
    FERRY_GATHER(type, combined, 16, FERRY_BLOCK_THREADS)    \
    FERRY_GATHER(type, combined, 1, min(16, FERRY_BLOCK_THREADS))

// The lock is released in the turn of the loop that took it, so threads in lockstep cannot starve its holder.
#define FERRY_BEGIN_CRITICAL(lock)                                                   \
    for (int ferry_done = 0; !ferry_done;)                                           \
        if (!*(volatile __global uint *)(lock) && !ferry_swap_4(lock, 0, 1)) {       \
            ferry_fence();
#define FERRY_END_CRITICAL(lock)               \
    ferry_fence();                             \
    ferry_done = ferry_swap_4(lock, 1, 0);     \
    }

// There are no warps, so a group of lanes is one thread, or else the whole block. See lane_groups.c.
#define FERRY_OF_LANE(asked, value, lane) (value) // only groups within a warp take turns
#if defined FERRY_DEVICE_IS_CPU || defined FERRY_DEVICE_IS_POCL // which fails on a barrier in a branch
#define ferry_lanes(asked) 1
#define ferry_sync_lanes(asked) ((void)0)
#define FERRY_BROADCAST_LANES(asked, type)
#define FERRY_REDUCE_LANES(asked, type, combined)
#else
#define ferry_lanes(asked) ((asked) > 32 ? FERRY_BLOCK_THREADS : 1)
#define ferry_sync_lanes(asked) if ((asked) > 32) ferry_barrier()
#define FERRY_BROADCAST_LANES(asked, type)               \
    if ((asked) > 32) {                                  \
        if (!FERRY_THREAD)                               \
            *(__local type *)ferry_exchange = ferry_left; \
        ferry_barrier();                                 \
        ferry_left = *(__local type *)ferry_exchange;    \
        ferry_barrier();                                 \
    }
#define FERRY_REDUCE_LANES(asked, type, combined) \
    if ((asked) > 32) {                           \
        FERRY_REDUCE(type, combined)              \
    }                                             \
    FERRY_BROADCAST_LANES(asked, type)
#endif
