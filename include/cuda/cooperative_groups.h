/* cooperative_groups.h: the grid, the block, its tiles, and the threads of a warp that are together; their reductions
 * and scans. */
#ifndef __cplusplus
#pragma ferry_cplusplus "cooperative_groups.h"
#elif defined __CUDACC__ && !defined _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

namespace cooperative_groups
{

namespace details
{

inline __device__ unsigned volume(dim3 extents)
{
    return extents.x * extents.y * extents.z;
}

inline __device__ unsigned lane()
{
    return ferry_rank() & (warpSize - 1);
}

/* The lanes of this thread's tile. */
inline __device__ unsigned tile_mask(unsigned size)
{
    return size >= warpSize ? ~0U : ((1U << size) - 1) << (lane() & -size);
}

/* Applies a shuffle to a number, or to each word of anything else. */
template <class T, bool is_whole = !__is_class(T) && !__is_union(T) && !__is_enum(T) && !__is_pointer(T)> struct mover {
    template <class Shuffle> static __device__ T move(T x, Shuffle shuffle)
    {
        return (T)shuffle(+x);
    }
};
template <class T> struct mover<T, false> {
    template <class Shuffle> static __device__ T move(T x, Shuffle shuffle)
    {
        unsigned words[(sizeof(T) + 3) / 4] = {};
        memcpy(words, &x, sizeof x);
        for (unsigned &word : words)
            word = shuffle(word);
        memcpy(&x, words, sizeof x);
        return x;
    }
};

#define FERRY_SHUFFLE(name)                                   \
    struct name {                                             \
        unsigned mask, amount, width;                         \
        template <class T> __device__ T operator()(T x) const \
        {                                                     \
            return __##name##_sync(mask, x, amount, width);   \
        }                                                     \
    };
FERRY_SHUFFLE(shfl)
FERRY_SHUFFLE(shfl_up)
FERRY_SHUFFLE(shfl_down)
FERRY_SHUFFLE(shfl_xor)
#undef FERRY_SHUFFLE

/* Waits until `count` threads have come. The counter only grows. */
inline __device__ void meet(unsigned *arrivals, unsigned count)
{
    __threadfence();
    unsigned goal = (atomicAdd(arrivals, 1) / count + 1) * count;
    while ((int)(*(volatile unsigned *)arrivals - goal) < 0)
        ;
    __threadfence();
}

} // namespace details

/* A block, or some lanes of a warp. */
class thread_group
{
  public:
    __device__ thread_group(unsigned rank, unsigned size, unsigned lanes) : rank_(rank), size_(size), lanes_(lanes)
    {
    }
    __device__ unsigned thread_rank() const
    {
        return rank_;
    }
    __device__ unsigned size() const
    {
        return size_;
    }
    __device__ unsigned num_threads() const
    {
        return size_;
    }
    __device__ void sync() const
    {
        if (lanes_)
            __syncwarp(lanes_);
        else
            __syncthreads();
    }

  protected:
    unsigned rank_, size_, lanes_; /* a block has no lanes */
};

class thread_block : public thread_group
{
  public:
    __device__ thread_block() : thread_group(thread_rank(), size(), 0)
    {
    }
    static __device__ unsigned thread_rank()
    {
        return ferry_rank();
    }
    static __device__ unsigned size()
    {
        return details::volume(blockDim);
    }
    static __device__ unsigned num_threads()
    {
        return size();
    }
    static __device__ void sync()
    {
        __syncthreads();
    }
    static __device__ dim3 group_index()
    {
        return blockIdx;
    }
    static __device__ dim3 thread_index()
    {
        return threadIdx;
    }
    static __device__ dim3 group_dim()
    {
        return blockDim;
    }
    static __device__ dim3 dim_threads()
    {
        return blockDim;
    }
};

/* Large tiles need no memory of the program's here. */
template <unsigned most_threads = 1024> struct block_tile_memory {
};

inline __device__ thread_block this_thread_block()
{
    return thread_block();
}

template <unsigned most_threads> __device__ thread_block this_thread_block(block_tile_memory<most_threads> &)
{
    return thread_block();
}

inline __device__ thread_group this_thread()
{
    return thread_group(0, 1, 1U << details::lane());
}

/* ---- Tiles ---- */

namespace details
{

template <unsigned threads, bool is_in_warp = threads <= warpSize> class tile : public thread_group
{
  public:
    __device__ tile() : thread_group(ferry_rank() & (threads - 1), threads, tile_mask(threads))
    {
    }
    static __device__ void sync()
    {
        __syncwarp(tile_mask(threads));
    }
#define FERRY_SHUFFLE(name)                                                           \
    template <class T> __device__ T name(T x, unsigned amount) const                  \
    {                                                                                 \
        return mover<T>::move(x, details::name{tile_mask(threads), amount, threads}); \
    }
    FERRY_SHUFFLE(shfl)
    FERRY_SHUFFLE(shfl_up)
    FERRY_SHUFFLE(shfl_down)
    FERRY_SHUFFLE(shfl_xor)
#undef FERRY_SHUFFLE
    __device__ int any(int holds) const
    {
        return __any_sync(tile_mask(threads), holds);
    }
    __device__ int all(int holds) const
    {
        return __all_sync(tile_mask(threads), holds);
    }
    __device__ unsigned ballot(int holds) const
    {
        return __ballot_sync(tile_mask(threads), holds) >> (lane() & -threads);
    }
    template <class T> __device__ unsigned match_any(T x) const
    {
        return __match_any_sync(tile_mask(threads), x) >> (lane() & -threads);
    }
};

/* A tile of several warps counts its threads' arrivals in shared memory, which the partition clears. */
template <unsigned threads> class tile<threads, false>
{
  public:
    __device__ tile()
    {
        __syncthreads();
        *arrivals() = 0;
        __syncthreads();
    }
    static __device__ void sync()
    {
        meet(arrivals(), threads);
    }

  private:
    static __device__ unsigned *arrivals()
    {
        __shared__ unsigned counts[FERRY_MOST_BLOCK_THREADS / threads];
        return &counts[ferry_rank() / threads];
    }
};

} // namespace details

template <unsigned threads, class Parent = void> class thread_block_tile;

template <unsigned threads> class thread_block_tile<threads, void> : public details::tile<threads>
{
    static_assert(threads && !(threads & (threads - 1)), "the size of a tile is a power of two");

  public:
    __device__ thread_block_tile(unsigned parent_rank, unsigned parent_size)
        : number_(parent_rank / threads), count_((parent_size + threads - 1) / threads)
    {
    }
    static __device__ unsigned thread_rank()
    {
        return ferry_rank() & (threads - 1);
    }
    static __device__ constexpr unsigned size()
    {
        return threads;
    }
    static __device__ constexpr unsigned num_threads()
    {
        return threads;
    }
    __device__ unsigned meta_group_rank() const
    {
        return number_;
    }
    __device__ unsigned meta_group_size() const
    {
        return count_;
    }

  private:
    unsigned number_, count_;
};

template <unsigned threads, class Parent> class thread_block_tile : public thread_block_tile<threads>
{
  public:
    __device__ explicit thread_block_tile(const Parent &parent)
        : thread_block_tile<threads>(parent.thread_rank(), parent.size())
    {
    }
};

template <unsigned threads, class Parent>
__device__ thread_block_tile<threads, Parent> tiled_partition(const Parent &parent)
{
    static_assert(threads <= warpSize || __is_same(Parent, thread_block),
                  "only a block can be cut into tiles of several warps");
    return thread_block_tile<threads, Parent>(parent);
}

/* The size is a power of two, and at most that of a warp. */
template <class Parent> __device__ thread_group tiled_partition(const Parent &parent, unsigned size)
{
    return thread_group(parent.thread_rank() & (size - 1), size, details::tile_mask(size));
}

/* ---- Any lanes of a warp ---- */

class coalesced_group : public thread_group
{
  public:
    __device__ explicit coalesced_group(unsigned lanes)
        : thread_group(__popc(lanes & ((1U << details::lane()) - 1)), __popc(lanes), lanes)
    {
    }
    __device__ void sync() const
    {
        __syncwarp(lanes_);
    }
    __device__ int any(int holds) const
    {
        return __any_sync(lanes_, holds);
    }
    __device__ int all(int holds) const
    {
        return __all_sync(lanes_, holds);
    }
    __device__ unsigned ballot(int holds) const
    {
        unsigned votes = __ballot_sync(lanes_, holds), packed = 0;
        for (unsigned rest = lanes_, bit = 1; rest; rest &= rest - 1, bit *= 2)
            packed |= votes & rest & -rest ? bit : 0;
        return packed;
    }
    template <class T> __device__ T shfl(T x, unsigned rank) const
    {
        unsigned rest = lanes_;
        for (unsigned skipped = 0; skipped < rank % size_; skipped++)
            rest &= rest - 1;
        return details::mover<T>::move(x, details::shfl{lanes_, __ffs(rest) - 1U, warpSize});
    }
    template <class T> __device__ T shfl_up(T x, unsigned by) const
    {
        return shfl(x, by <= rank_ ? rank_ - by : rank_);
    }
    template <class T> __device__ T shfl_down(T x, unsigned by) const
    {
        return shfl(x, rank_ + by < size_ ? rank_ + by : rank_);
    }
};

inline __device__ coalesced_group coalesced_threads()
{
    return coalesced_group(__activemask());
}

/* ---- The grid ---- */

namespace details
{
static __device__ unsigned grid_arrivals __attribute__((unused)), grid_meetings __attribute__((unused));
}

class grid_group
{
  public:
    static __device__ unsigned long long block_rank()
    {
        return ((unsigned long long)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static __device__ unsigned long long num_blocks()
    {
        return (unsigned long long)gridDim.x * gridDim.y * gridDim.z;
    }
    static __device__ unsigned long long thread_rank()
    {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static __device__ unsigned long long size()
    {
        return num_blocks() * thread_block::size();
    }
    static __device__ unsigned long long num_threads()
    {
        return size();
    }
    static __device__ dim3 block_index()
    {
        return blockIdx;
    }
    static __device__ dim3 group_dim()
    {
        return gridDim;
    }
    static __device__ dim3 dim_blocks()
    {
        return gridDim;
    }

    /* Needs cudaLaunchCooperativeKernel. The last block to come clears the count, and ends the meeting. */
    static __device__ void sync()
    {
        __syncthreads();
        if (thread_block::thread_rank() == 0) {
            unsigned meeting = atomicAdd(&details::grid_meetings, 0), last = (unsigned)num_blocks() - 1;
            __threadfence();
            if (atomicInc(&details::grid_arrivals, last) == last) {
                __threadfence();
                atomicAdd(&details::grid_meetings, 1);
            }
            while (*(volatile unsigned *)&details::grid_meetings == meeting)
                ;
            __threadfence();
        }
        __syncthreads();
    }
};

inline __device__ grid_group this_grid()
{
    return grid_group();
}

template <class Group> __device__ void sync(const Group &group)
{
    group.sync();
}

/* ---- Reductions and scans ---- */

#define FERRY_OPERATION(name, value)            \
    template <class T> struct name {            \
        __device__ T operator()(T a, T b) const \
        {                                       \
            return value;                       \
        }                                       \
    };
FERRY_OPERATION(plus, a + b)
FERRY_OPERATION(less, b < a ? b : a)
FERRY_OPERATION(greater, a < b ? b : a)
FERRY_OPERATION(bit_and, (a & b))
FERRY_OPERATION(bit_or, a | b)
FERRY_OPERATION(bit_xor, a ^ b)
#undef FERRY_OPERATION

template <class Group, class T, class Operation = plus<T>>
__device__ T inclusive_scan(const Group &group, T x, Operation combine = Operation())
{
    for (unsigned by = 1; by < group.size(); by *= 2) {
        T earlier = group.shfl_up(x, by);
        if (group.thread_rank() >= by)
            x = combine(earlier, x);
    }
    return x;
}

template <class Group, class T, class Operation = plus<T>>
__device__ T exclusive_scan(const Group &group, T x, Operation combine = Operation())
{
    T earlier = group.shfl_up(inclusive_scan(group, x, combine), 1);
    return group.thread_rank() ? earlier : T();
}

template <class T, class Operation> __device__ T reduce(const coalesced_group &group, T x, Operation combine)
{
    return group.shfl(inclusive_scan(group, x, combine), group.size() - 1);
}

template <unsigned threads, class T, class Operation>
__device__ T reduce(const details::tile<threads, true> &tile, T x, Operation combine)
{
    for (unsigned by = threads / 2; by; by /= 2)
        x = combine(x, tile.shfl_xor(x, by));
    return x;
}

template <unsigned threads, class T, class Operation>
__device__ T reduce(const details::tile<threads, false> &tile, T x, Operation combine)
{
    __shared__ T of_warps[FERRY_MOST_BLOCK_THREADS / warpSize];
    unsigned rank = ferry_rank(), first = (rank & -threads) / warpSize;
    of_warps[rank / warpSize] = reduce(details::tile<warpSize>(), x, combine);
    tile.sync();
    x = of_warps[first];
    for (unsigned warp = 1; warp < threads / warpSize; warp++)
        x = combine(x, of_warps[first + warp]);
    tile.sync();
    return x;
}

} // namespace cooperative_groups

#endif
