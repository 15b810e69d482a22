// What a variant of a kernel may assume. The runtime defines FERRY_VARIANT_* names before this text.
#ifndef FERRY_VARIANT_APART // 1: no two pointers reach the same memory
#define FERRY_VARIANT_APART 0
#endif
#ifndef FERRY_VARIANT_NARROW // 1: the launch runs the whole loop, which has at most 2^30 iterations
#define FERRY_VARIANT_NARROW 0
#endif
#ifndef FERRY_VARIANT_ALIGNED // 1: some pointers are multiples of 16
#define FERRY_VARIANT_ALIGNED 0
#endif
#ifndef FERRY_VARIANT_WIDTH // the iterations are a multiple of it
#define FERRY_VARIANT_WIDTH 1
#endif
#ifndef FERRY_VARIANT_TILE // how many iterations a thread has along each axis of a tile
#define FERRY_VARIANT_TILE 0
#endif
#ifndef FERRY_VARIANT_WHOLE // 1: no tile reaches past an edge
#define FERRY_VARIANT_WHOLE 0
#endif
#ifndef FERRY_VARIANT_STAGED // 1: the tiles pass an inner loop's data through shared memory
#define FERRY_VARIANT_STAGED 0
#endif
#ifndef FERRY_VARIANT_FIXED // gives the values of some arguments
#define FERRY_VARIANT_FIXED(number, argument) (argument)
#endif
#ifndef FERRY_VARIANT_SIZED // 1: it gives all of those that may be fixed
#define FERRY_VARIANT_SIZED 0
#endif

#define FERRY_IF(holds, then, otherwise) FERRY_IF_EXPANDED(holds, then, otherwise)
#define FERRY_IF_EXPANDED(holds, then, otherwise) FERRY_IF_##holds(then, otherwise)
#define FERRY_IF_0(then, otherwise) otherwise
#define FERRY_IF_1(then, otherwise) then

#define FERRY_APART FERRY_IF(FERRY_VARIANT_APART, __restrict__, )
#define ferry_narrowed(number) FERRY_IF(FERRY_VARIANT_NARROW, ((long)(unsigned)(number)), (number))
#define ferry_range_start(first) FERRY_IF(FERRY_VARIANT_NARROW, 0L, (first))
#define ferry_width ((long)FERRY_VARIANT_WIDTH)
#define ferry_in_tiles (FERRY_VARIANT_TILE > 0)
#define ferry_tile_side (FERRY_VARIANT_TILE ? FERRY_VARIANT_TILE : 1)
#define ferry_whole_tiles FERRY_VARIANT_WHOLE

#ifdef __CUDACC__
// With tiles, a second block works while the first waits at a barrier.
#define FERRY_KERNEL extern "C" __global__ void FERRY_IF(FERRY_VARIANT_STAGED, __launch_bounds__(256, 2), )
#define FERRY_ALIGNED(address) FERRY_IF(FERRY_VARIANT_ALIGNED, __builtin_assume_aligned((void *)(address), 16), (address))
// NVRTC would not merge such loads into wide ones.
#define FERRY_READ(place) FERRY_IF(FERRY_VARIANT_APART, FERRY_IF(FERRY_VARIANT_ALIGNED, (place), __ldg(&(place))), (place))
// See kept_rows.c.
#define ferry_keeps_rows (FERRY_VARIANT_APART && FERRY_VARIANT_SIZED)
#define FERRY_UNROLL_ROW FERRY_IF(FERRY_VARIANT_SIZED, _Pragma("unroll 16"), )
// One load of 16 bytes gives the elements from `first` on, as two words.
#define FERRY_LOAD_PACKED(first, low, high) FERRY_IF(FERRY_VARIANT_ALIGNED, ferry_load_packed(first, low, high), (void)0)
#define FERRY_PACKED(first, offset, low, high) FERRY_IF(FERRY_VARIANT_ALIGNED, ferry_unpack(first, offset, low, high), (first)[offset])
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
#define FERRY_KERNEL __kernel void
#define FERRY_ALIGNED(address) (address)
#define FERRY_READ(place) (place)
#define ferry_keeps_rows 0
#define FERRY_UNROLL_ROW
#define FERRY_LOAD_PACKED(first, low, high) (void)0
#define FERRY_PACKED(first, offset, low, high) (first)[offset]
#endif

// A driver for CPUs runs a gang's threads in turn, so there each takes one block of iterations.
#ifdef FERRY_DEVICE_IS_CPU
#define ferry_in_blocks 1
#else
#define ferry_in_blocks 0
#endif
#define ferry_block_length(size, members) ((size) > 0 ? ((size) - 1) / (members) + 1 : 0L)
#define ferry_row_length(left) ((left) < 1L << 30 ? (left) : 1L << 30)
