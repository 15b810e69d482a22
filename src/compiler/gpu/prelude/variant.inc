// What a variant of a kernel may assume. The runtime defines the FERRY_VARIANT_* names before this text.
#ifdef FERRY_VARIANT_APART // no two pointers reach the same memory
#define FERRY_APART __restrict__
#else
#define FERRY_APART
#endif

#ifdef FERRY_VARIANT_NARROW // the launch runs the whole loop, which has at most 2^30 iterations
#define ferry_narrowed(number) ((long)(unsigned)(number))
#define ferry_range_start(first) 0L
#else
#define ferry_narrowed(number) (number)
#define ferry_range_start(first) (first)
#endif

#ifdef FERRY_VARIANT_WIDTH // the iterations are a multiple of it
#define ferry_width ((long)FERRY_VARIANT_WIDTH)
// One load of 16 bytes gives the elements from `first` on, as two words.
#define FERRY_LOAD_PACKED(first, low, high) ferry_load_packed(first, low, high)
#define FERRY_PACKED(first, offset, low, high) ferry_unpack(first, offset, low, high)
FERRY_INLINE void ferry_load_packed(const void *first, unsigned long &low, unsigned long &high)
{
    const ulonglong2 words = __ldg((const ulonglong2 *)first);
    low = words.x, high = words.y;
}
template <class T> FERRY_INLINE T ferry_unpack(const T *, int offset, unsigned long low, unsigned long high)
{
    const unsigned long bits = (offset * sizeof(T) < 8 ? low : high) >> offset * sizeof(T) % 8 * 8;
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
#else
#define ferry_width 1L
#define FERRY_LOAD_PACKED(first, low, high) ((void)0)
#define FERRY_PACKED(first, offset, low, high) (first)[offset]
#endif

#ifdef FERRY_VARIANT_ALIGNED // some pointers are multiples of 16
#define FERRY_ALIGNED(address) __builtin_assume_aligned((void *)(address), 16)
#else
#define FERRY_ALIGNED(address) (address)
#endif

// NVRTC would not merge such loads into wide ones.
#if defined FERRY_VARIANT_APART && !defined FERRY_VARIANT_ALIGNED && defined __CUDACC__
#define FERRY_READ(place) __ldg(&(place))
#else
#define FERRY_READ(place) (place)
#endif

#ifdef FERRY_VARIANT_TILE // how many iterations a thread has along each axis of a tile
#define ferry_in_tiles 1
#define ferry_tile_side FERRY_VARIANT_TILE
#else
#define ferry_in_tiles 0
#define ferry_tile_side 1
#endif

#if defined FERRY_VARIANT_THREADS && defined __CUDACC__ // a second block works while the first waits at a barrier
#undef FERRY_KERNEL
#define FERRY_KERNEL extern "C" __global__ void __launch_bounds__(FERRY_VARIANT_THREADS, 2)
#endif

#ifdef FERRY_VARIANT_WHOLE // no tile reaches past an edge
#define ferry_whole_tiles 1
#else
#define ferry_whole_tiles 0
#endif

#if defined FERRY_VARIANT_APART && defined FERRY_VARIANT_ALL_FIXED && defined __CUDACC__ // see kept_rows.c
#define ferry_keeps_rows 1
#define FERRY_UNROLL_ROW _Pragma("unroll 16")
#else
#define ferry_keeps_rows 0
#define FERRY_UNROLL_ROW
#endif

#ifndef FERRY_VARIANT_FIXED // gives the values of some arguments
#define FERRY_VARIANT_FIXED(number, argument) (argument)
#endif

// A driver for CPUs runs a gang's threads in turn, so there each takes one block of iterations.
#ifdef FERRY_DEVICE_IS_CPU
#define ferry_in_blocks 1
#else
#define ferry_in_blocks 0
#endif
#define ferry_block_length(size, members) ((size) > 0 ? ((size) - 1) / (members) + 1 : 0L)
#define ferry_row_length(left) ((left) < 1L << 30 ? (left) : 1L << 30)
