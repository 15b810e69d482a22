/* The stand-in's memory and copies. Addresses are never used twice, and an unmapped page follows each block, so a
 * stale or overrunning pointer fails. Of the timings that CUDA allows for pageable memory it takes the least
 * forgiving: an upload reads it at the call, and a download writes it when the stream gets there. */
#include "driver.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

enum { ALIGNMENT = 256, MAX_GARBAGE_BYTES = 16 << 20 };
#define PREFERRED_BASE ((void *)0x200000000000) /* far from what the device process has mapped */

struct block {
    CUcontext context;
    bool is_pinned;
    char *pages, *address;
    size_t page_bytes, bytes;
    struct block *prev, *next;
};

int standin_memory_file;
char *standin_memory_base;
static char *window; /* the same file, where the driver itself may touch all of it */
static size_t device_end, pinned_end = STANDIN_DEVICE_SPACE;
static struct block *blocks;

CUresult standin_memory_start(void)
{
    standin_memory_file = memfd_create("device-memory", MFD_CLOEXEC);
    if (standin_memory_file < 0 || ftruncate(standin_memory_file, STANDIN_SPACE) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    standin_memory_base = mmap(PREFERRED_BASE, STANDIN_SPACE, PROT_NONE, MAP_SHARED, standin_memory_file, 0);
    window = mmap(NULL, STANDIN_SPACE, PROT_READ | PROT_WRITE, MAP_SHARED, standin_memory_file, 0);
    if (standin_memory_base == MAP_FAILED || window == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    madvise(standin_memory_base, STANDIN_SPACE, MADV_DONTDUMP);
    madvise(window, STANDIN_SPACE, MADV_DONTDUMP);
    return CUDA_SUCCESS;
}

static char *in_window(const char *address)
{
    return window + (address - standin_memory_base);
}

static struct block *block_at(const void *address)
{
    struct block *block = blocks;
    while (block && (uintptr_t)address - (uintptr_t)block->address >= block->bytes)
        block = block->next;
    return block;
}

/* ---- Allocation ---- */

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static CUresult set_access(const struct block *block, bool allowed)
{
    if (!block->is_pinned) {
        struct standin_request request = {
            .verb = allowed ? STANDIN_ALLOW : STANDIN_FORBID, .address = block->pages, .bytes = block->page_bytes};
        return standin_ask(block->context, &request, NULL, NULL);
    }
    int failed = mprotect(block->pages, block->page_bytes, allowed ? PROT_READ | PROT_WRITE : PROT_NONE);
    return failed ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static CUresult allocate(bool is_pinned, size_t bytes, void **out)
{
    CUcontext context = standin_current();
    size_t page = (size_t)getpagesize();
    size_t *end = is_pinned ? &pinned_end : &device_end;
    if (bytes == 0)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "an allocation is empty");
    if (bytes > STANDIN_MEMORY_BYTES - (is_pinned ? 0 : context->allocated_bytes) ||
        *end + bytes + 2 * page > (is_pinned ? STANDIN_SPACE : STANDIN_DEVICE_SPACE))
        return CUDA_ERROR_OUT_OF_MEMORY;

    struct block made = {.context = context, .is_pinned = is_pinned, .bytes = bytes};
    made.pages = standin_memory_base + *end;
    made.page_bytes = round_up(bytes, page);
    made.address = made.pages + made.page_bytes - round_up(bytes, ALIGNMENT);
    STANDIN_TRY(set_access(&made, true));
    struct block *block = malloc(sizeof *block);
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *block = made;
    DL_PREPEND(blocks, block);
    *end += made.page_bytes + page;
    context->allocated_bytes += is_pinned ? 0 : bytes;
    memset(in_window(made.address), STANDIN_GARBAGE, bytes < MAX_GARBAGE_BYTES ? bytes : MAX_GARBAGE_BYTES);
    *out = made.address;
    return CUDA_SUCCESS;
}

static void discard(struct block *block)
{
    fallocate(standin_memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block->pages - standin_memory_base,
              (off_t)block->page_bytes);
    block->context->allocated_bytes -= block->is_pinned ? 0 : block->bytes;
    DL_DELETE(blocks, block); // NOLINT(clang-analyzer-core.NullDereference): a list that holds it is not empty
    free(block);
}

static CUresult release(bool is_pinned, void *address)
{
    struct block *block = block_at(address);
    if (!block || block->address != address || block->is_pinned != is_pinned)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "freeing what is not an allocation of that kind");
    CUresult result = set_access(block, false);
    discard(block);
    return result;
}

void standin_memory_forget(CUcontext context)
{
    for (struct block *block = blocks, *next = NULL; block; block = next) {
        next = block->next;
        if (block->context == context)
            discard(block);
    }
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t bytes)
{
    STANDIN_ENTER();
    void *address = NULL;
    STANDIN_TRY(allocate(false, bytes, &address));
    *out = (CUdeviceptr)address;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    STANDIN_ENTER();
    return release(false, ferry_cuda_pointer(address));
}

CUresult cuMemHostAlloc(void **out, size_t bytes, unsigned flags)
{
    STANDIN_ENTER();
    return flags > CU_MEMHOSTALLOC_PORTABLE ? CUDA_ERROR_INVALID_VALUE : allocate(true, bytes, out);
}

CUresult cuMemFreeHost(void *address)
{
    STANDIN_ENTER();
    return release(true, address);
}

CUresult cuPointerGetAttribute(void *out, CUpointer_attribute attribute, CUdeviceptr address)
{
    STANDIN_ENTER();
    const struct block *block = block_at(ferry_cuda_pointer(address));
    if (!block || attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        return CUDA_ERROR_INVALID_VALUE;
    *(CUmemorytype *)out = block->is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    return CUDA_SUCCESS;
}

/* ---- Copies ---- */

struct side {
    bool is_device;
    char *address;
    size_t pitch;
};

struct copy {
    struct side to, from;
    size_t width, height;
    bool has_snapshot; /* the source's rows follow this struct, packed */
};

struct fill {
    struct side to;
    size_t bytes;
    unsigned char value;
};

static struct side on_device(CUdeviceptr address, size_t pitch)
{
    return (struct side){.is_device = true, .address = ferry_cuda_pointer(address), .pitch = pitch};
}

static struct side on_host(const void *address, size_t pitch)
{
    return (struct side){.address = (char *)address, .pitch = pitch};
}

/* Checked at the call and again when the copy runs, by when the memory may have been freed. */
static CUresult check_side(struct side side, size_t width, size_t height)
{
    const struct block *block = block_at(side.address);
    if (!block && !side.is_device && (uintptr_t)side.address - (uintptr_t)standin_memory_base >= STANDIN_SPACE)
        return CUDA_SUCCESS;
    if (!block || block->is_pinned == side.is_device)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a copy names freed memory, or confuses host and device");
    if ((height - 1) * side.pitch + width > block->bytes - (size_t)(side.address - block->address))
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a copy runs past the end of an allocation");
    return CUDA_SUCCESS;
}

static void copy_rows(struct side to, struct side from, size_t width, size_t height)
{
    char *target = to.is_device ? in_window(to.address) : to.address;
    const char *source = from.is_device ? in_window(from.address) : from.address;
    for (size_t row = 0; row < height; row++)
        memmove(target + row * to.pitch, source + row * from.pitch, width);
}

static CUresult check_copy(const struct copy *copy)
{
    STANDIN_TRY(check_side(copy->to, copy->width, copy->height));
    return check_side(copy->from, copy->width, copy->height);
}

static CUresult run_copy(CUcontext context, void *data)
{
    (void)context;
    const struct copy *copy = data;
    if (check_copy(copy) != CUDA_SUCCESS)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    copy_rows(copy->to, copy->has_snapshot ? on_host(copy + 1, copy->width) : copy->from, copy->width, copy->height);
    return CUDA_SUCCESS;
}

static CUresult enqueue_copy(CUstream stream, struct side to, struct side from, size_t width, size_t height)
{
    STANDIN_ENTER();
    struct copy copy = {.to = to, .from = from, .width = width, .height = height};
    if (width == 0 || height == 0)
        return CUDA_SUCCESS;
    STANDIN_TRY(check_copy(&copy));
    copy.has_snapshot = !block_at(from.address);
    size_t bytes = sizeof copy + (copy.has_snapshot ? width * height : 0);
    struct copy *whole = malloc(bytes);
    if (!whole)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *whole = copy;
    if (copy.has_snapshot)
        copy_rows(on_host(whole + 1, width), from, width, height);
    CUresult result = standin_enqueue(stream, run_copy, whole, bytes);
    free(whole);
    return result;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    return enqueue_copy(stream, on_device(to, 0), on_host(from, 0), bytes, 1);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return enqueue_copy(stream, on_host(to, 0), on_device(from, 0), bytes, 1);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return enqueue_copy(stream, on_device(to, 0), on_device(from, 0), bytes, 1);
}

static bool is_valid_pitch(size_t pitch, size_t width)
{
    return pitch >= width && pitch <= STANDIN_MAX_PITCH;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    struct side to = copy->dstMemoryType == CU_MEMORYTYPE_DEVICE ? on_device(copy->dstDevice, copy->dstPitch)
                                                                 : on_host(copy->dstHost, copy->dstPitch);
    struct side from = copy->srcMemoryType == CU_MEMORYTYPE_DEVICE ? on_device(copy->srcDevice, copy->srcPitch)
                                                                   : on_host(copy->srcHost, copy->srcPitch);
    if (!is_valid_pitch(to.pitch, copy->WidthInBytes) || !is_valid_pitch(from.pitch, copy->WidthInBytes))
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a pitch is below the width or above the device's limit");
    /* CUDA may refuse, within a device, a pitch that cuMemAllocPitch would not give. */
    if (to.is_device && from.is_device && (to.pitch | from.pitch) % ALIGNMENT != 0)
        return CUDA_ERROR_INVALID_VALUE;
    to.address += copy->dstY * to.pitch + copy->dstXInBytes;
    from.address += copy->srcY * from.pitch + copy->srcXInBytes;
    return enqueue_copy(stream, to, from, copy->WidthInBytes, copy->Height);
}

static CUresult run_fill(CUcontext context, void *data)
{
    (void)context;
    const struct fill *fill = data;
    if (check_side(fill->to, fill->bytes, 1) != CUDA_SUCCESS)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    memset(in_window(fill->to.address), fill->value, fill->bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
{
    STANDIN_ENTER();
    struct fill fill = {.to = on_device(to, 0), .bytes = bytes, .value = value};
    STANDIN_TRY(check_side(fill.to, bytes, 1));
    return standin_enqueue(stream, run_fill, &fill, sizeof fill);
}
