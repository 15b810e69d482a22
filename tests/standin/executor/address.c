/* Address spaces: where an access goes, whether a GPU allows it, and how it counts. An access to unmapped global memory
 * is left to the signal handler. */
#include "machine.h"

enum { SECTOR_BYTES = 32 };

void *locate_generic(const struct warp *warp, int lane, uint64_t address, unsigned bytes)
{
    uint64_t window = window_of(address), start = address - window, end = start + bytes;
    if (window == SHARED_WINDOW) {
        if (end > (start < DYNAMIC_SHARED_START ? launch.kernel->facts.shared_bytes
                                                : DYNAMIC_SHARED_START + launch.shape.shared_bytes))
            fault(CUDA_ERROR_ILLEGAL_ADDRESS, "lane %d reaches outside the block's shared memory", lane);
        return warp->block->shared + start;
    }
    if (window == LOCAL_WINDOW) {
        if (end > (uint32_t)warp->running.frame[LOCAL_BASE][lane] + launch.instruction->function->frame_bytes)
            fault(CUDA_ERROR_ILLEGAL_ADDRESS, "lane %d reaches outside its local memory", lane);
        return warp->local + (size_t)lane * LOCAL_STRIDE + start;
    }
    if (window)
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, "address %#lx is not in this device's memory", address);
    return pointer_from(address);
}

static unsigned count_sectors(const row addresses, lane_mask lanes)
{
    uint64_t sectors[WARP];
    unsigned count = 0;
    EACH_LANE(lane, lanes)
    {
        unsigned at = count;
        while (at > 0 && sectors[at - 1] != addresses[lane] / SECTOR_BYTES)
            at--;
        if (at == 0)
            sectors[count++] = addresses[lane] / SECTOR_BYTES;
    }
    return count;
}

static void count(const row addresses, enum access access, unsigned bytes, lane_mask lanes)
{
    struct standin_counts *counts = &launch.counts;
    lane_mask global = 0, shared = 0;
    EACH_LANE(lane, lanes)
    {
        bool is_argument = addresses[lane] - (uint64_t)launch.kernel->argument < sizeof launch.kernel->argument;
        global |= (lane_mask)(!window_of(addresses[lane]) && !is_argument) << lane;
        shared |= (lane_mask)(window_of(addresses[lane]) == SHARED_WINDOW) << lane;
        counts->local_bytes += window_of(addresses[lane]) == LOCAL_WINDOW ? bytes : 0;
    }
    *(access == LOAD ? &counts->load_sectors : &counts->store_sectors) += count_sectors(addresses, global);
    counts->shared_accesses += shared != 0;
    if (access == ATOMIC) {
        counts->global_atomics += __builtin_popcount(global);
        counts->shared_atomics += __builtin_popcount(shared);
    }
}

/* The cache behind .nc is not kept coherent with writes, and the compiler moves such loads above them. */
static void watch_writes(const struct instruction *in, const row addresses, enum access access, unsigned bytes,
                         lane_mask lanes)
{
    EACH_LANE(lane, lanes)
    {
        if (access != LOAD && !window_of(addresses[lane]))
            note_written(addresses[lane], bytes);
        else if (in->flags & READ_ONLY && was_written(addresses[lane], bytes))
            fault(CUDA_ERROR_LAUNCH_FAILED, "a read-only load of address %#lx, which this launch wrote",
                  addresses[lane]);
    }
}

void locate(const struct warp *warp, const struct instruction *in, const struct operand *address, enum space space,
            enum access access, unsigned bytes, lane_mask lanes, row pointers)
{
    const uint64_t *bases = row_in(warp->running.frame, address);
    uint64_t window = window_for(space);
    uint64_t kept = window ? UINT32_MAX : UINT64_MAX, offset = (uint64_t)address->offset, all = 0;
    ACROSS(lanes, all |= pointers[lane] = ((bases[lane] + offset) & kept) | window);
    if (all & (bytes - 1))
        fault(CUDA_ERROR_MISALIGNED_ADDRESS, "an access of %u bytes is misaligned", bytes);
    if (window_of(all) && (space == GLOBAL || space == CONSTANT))
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, "an access to global memory has an address that is not in it");
    if (launch.shape.is_counted && space != PARAMETER && space != CONSTANT)
        count(pointers, access, bytes, lanes);
    if (launch.kernel->reads_only && !window && (access != LOAD || in->flags & READ_ONLY))
        watch_writes(in, pointers, access, bytes, lanes);
    EACH_LANE(lane, window_of(all) ? lanes : 0)
    {
        if (access == ATOMIC && window_of(pointers[lane]) == LOCAL_WINDOW)
            fault(STANDIN_INVALID_ADDRESS_SPACE, "an atomic operation on local memory");
        pointers[lane] = (uint64_t)locate_generic(warp, lane, pointers[lane], bytes);
    }
}
