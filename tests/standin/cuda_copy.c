/* The stand-in's copies. Of the timings that CUDA allows for pageable memory it takes the least forgiving: an upload
 * reads it at the call, and a download writes it when the stream gets there. */
#include "driver.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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
    const struct standin_block *block = standin_block_at(side.address);
    if (!block && !side.is_device && (uintptr_t)side.address - (uintptr_t)standin_memory_base >= STANDIN_SPACE)
        return CUDA_SUCCESS;
    /* With unified addressing, pinned memory is the device's as well. */
    if (!block || (!side.is_device && block->kind != STANDIN_MANAGED && block->kind != STANDIN_PINNED))
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a copy names freed memory, or confuses host and device");
    if ((height - 1) * side.pitch + width > block->bytes - (size_t)(side.address - block->address))
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a copy runs past the end of an allocation");
    return CUDA_SUCCESS;
}

static void copy_rows(struct side to, struct side from, size_t width, size_t height)
{
    char *target = standin_block_at(to.address) ? standin_window(to.address) : to.address;
    const char *source = standin_block_at(from.address) ? standin_window(from.address) : from.address;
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
    copy.has_snapshot = !standin_block_at(from.address) && !standin_is_registered(from.address);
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
    if (to.is_device && from.is_device && (to.pitch | from.pitch) % STANDIN_ALIGNMENT != 0)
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
    memset(standin_window(fill->to.address), fill->value, fill->bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
{
    STANDIN_ENTER();
    struct fill fill = {.to = on_device(to, 0), .bytes = bytes, .value = value};
    STANDIN_TRY(check_side(fill.to, bytes, 1));
    return standin_enqueue(stream, run_fill, &fill, sizeof fill);
}
