// Cooperative groups: tiles within a warp and of several warps, the lanes that are together, and the grid.
// flags: -O1 -march=native
// devices: host opencl cuda
#include "../cuda/support/expect.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

enum { THREADS = 128, RESULTS = 6, BLOCKS = 2 };

__device__ int from_next(cg::thread_group group, int *room, int own)
{
    room[group.thread_rank()] = own;
    cg::sync(group);
    return room[(group.thread_rank() + 1) % group.size()];
}

__global__ void within_warps(int (*out)[RESULTS])
{
    __shared__ int room[THREADS];
    cg::thread_block block = cg::this_thread_block();
    int rank = block.thread_rank();
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    out[rank][0] = cg::reduce(tile, rank, cg::plus<int>()) + 10000 * tile.meta_group_rank();
    out[rank][1] = cg::exclusive_scan(tile, 2) + 100 * tile.ballot(rank % 4 == 1);
    out[rank][2] = tile.shfl_down(make_int2(rank, -rank), 1).y;
    out[rank][3] = from_next(cg::tiled_partition(block, 4), room + rank / 4 * 4, rank);
    if (rank % 2) {
        cg::coalesced_group odd = cg::coalesced_threads();
        out[rank][4] = odd.shfl(rank, 1) + 1000 * odd.thread_rank();
    }
}

__global__ void across_warps(int (*out)[RESULTS])
{
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    out[threadIdx.x][5] = cg::reduce(tile, (int)threadIdx.x, cg::greater<int>());
}

__global__ void reverse(int *values)
{
    cg::grid_group grid = cg::this_grid();
    values[grid.thread_rank()] = grid.thread_rank();
    grid.sync();
    int theirs = values[grid.size() - 1 - grid.thread_rank()];
    grid.sync();
    values[grid.thread_rank()] = theirs;
}

static void check_grid(int *values)
{
    int can = 0;
    void *arguments[] = {&values};
    OK(cudaDeviceGetAttribute(&can, cudaDevAttrCooperativeLaunch, 0));
    FAILS(cudaLaunchCooperativeKernel(reverse, 1 << 20, 4, arguments),
          can ? cudaErrorCooperativeLaunchTooLarge : cudaErrorNotSupported);
    if (!can)
        return;
    OK(cudaLaunchCooperativeKernel(reverse, BLOCKS, 4, arguments));
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, 4 * BLOCKS, values[i] == 4 * BLOCKS - 1 - i);
}

int main()
{
    int(*out)[RESULTS];
    OK(cudaMallocManaged(&out, THREADS * sizeof *out));
    within_warps<<<1, THREADS>>>(out);
    across_warps<<<1, THREADS>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, THREADS, out[i][0] == i / 8 * 10064 + 28);
    CHECK_EACH(i, THREADS, out[i][1] == i % 8 * 2 + 100 * 0x22);
    CHECK_EACH(i, THREADS, out[i][2] == (i % 8 == 7 ? -i : -i - 1));
    CHECK_EACH(i, THREADS, out[i][3] == i / 4 * 4 + (i + 1) % 4);
    CHECK_EACH(i, THREADS, i % 2 == 0 || out[i][4] == i / 32 * 32 + 3 + i % 32 / 2 * 1000);
    CHECK_EACH(i, THREADS, out[i][5] == (i | 63));
    check_grid(*out);
}
