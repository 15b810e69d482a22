/* Memory of an OpenCL device. Device memory is coarse-grained SVM, which the host never maps: it only enqueues
 * copies. Pinned memory is a buffer that stays mapped. */
#include "backends/opencl_private.h"

#include <stdint.h>
#include <stdlib.h>
#include <utlist.h>

enum { ALIGNMENT = 64, MAX_SINGLE_ROWS = 8 };

struct ferry_opencl_block {
    ferry_memory kind;
    char *address;
    size_t bytes;
    cl_mem buffer; /* owns pinned memory; for device memory, a view that the first rectangular copy makes */
    struct ferry_opencl_block *next;
};

static ferry_status allocate_pinned(const ferry_opencl_device *device, struct ferry_opencl_block *block)
{
    cl_int error = CL_SUCCESS;
    block->buffer = ferry_opencl.clCreateBuffer(device->context, CL_MEM_ALLOC_HOST_PTR, block->bytes, NULL, &error);
    FERRY_TRY(ferry_opencl_check(error, "allocate pinned memory"));
    block->address = ferry_opencl.clEnqueueMapBuffer(
        device->service, block->buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, block->bytes, 0, NULL, NULL, &error);
    if (error != CL_SUCCESS)
        ferry_opencl.clReleaseMemObject(block->buffer);
    return ferry_opencl_check(error, "map pinned memory");
}

static ferry_status allocate_device(const ferry_opencl_device *device, struct ferry_opencl_block *block)
{
    if (block->bytes > device->properties.max_block_bytes)
        return ferry_fail(FERRY_NO_MEMORY, "cannot allocate device memory: the driver's largest block is %zu bytes",
                          device->properties.max_block_bytes);
    block->address = ferry_opencl.clSVMAlloc(device->context, CL_MEM_READ_WRITE, block->bytes, ALIGNMENT);
    return block->address ? FERRY_OK : ferry_fail(FERRY_NO_MEMORY, "cannot allocate device memory: out of memory");
}

ferry_status ferry_opencl_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    struct ferry_opencl_block *block = malloc(sizeof *block);
    if (!block)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    *block = (struct ferry_opencl_block){.kind = kind, .bytes = bytes ? bytes : 1};
    ferry_status status = kind == FERRY_MEMORY_PINNED ? allocate_pinned(device, block) : allocate_device(device, block);
    if (status != FERRY_OK) {
        free(block);
        return status;
    }
    *out = block->address;
    pthread_mutex_lock(&device->lock);
    LL_PREPEND(device->blocks, block);
    device->generation++;
    pthread_mutex_unlock(&device->lock);
    return FERRY_OK;
}

static struct ferry_opencl_block *block_at(const ferry_opencl_device *device, const void *address)
{
    struct ferry_opencl_block *block = device->blocks;
    while (block && (uintptr_t)address - (uintptr_t)block->address >= block->bytes)
        block = block->next;
    return block;
}

static void destroy_block(const ferry_opencl_device *device, struct ferry_opencl_block *block)
{
    if (block->kind == FERRY_MEMORY_PINNED) {
        ferry_opencl.clEnqueueUnmapMemObject(device->service, block->buffer, block->address, 0, NULL, NULL);
        ferry_opencl.clFinish(device->service);
    }
    if (block->buffer)
        ferry_opencl.clReleaseMemObject(block->buffer);
    if (block->kind == FERRY_MEMORY_DEVICE)
        ferry_opencl.clSVMFree(device->context, block->address);
    free(block);
}

void ferry_opencl_release(ferry_driver *driver, ferry_memory kind, void *address)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    pthread_mutex_lock(&device->lock);
    struct ferry_opencl_block *block = block_at(device, address);
    if (block) {
        /* Every queued kernel was told of this block, so the driver may touch it even if the kernel does not. */
        for (ferry_opencl_queue *queue = device->queues; queue && kind == FERRY_MEMORY_DEVICE; queue = queue->next)
            ferry_opencl.clFinish(queue->commands);
        LL_DELETE(device->blocks, block);
        device->generation++;
        destroy_block(device, block);
    }
    pthread_mutex_unlock(&device->lock);
}

void ferry_opencl_release_all(ferry_opencl_device *device)
{
    while (device->blocks) {
        struct ferry_opencl_block *block = device->blocks;
        device->blocks = block->next;
        destroy_block(device, block);
    }
}

cl_int ferry_opencl_expose_blocks(ferry_opencl_device *device, cl_kernel kernel)
{
    size_t count = 0;
    for (const struct ferry_opencl_block *block = device->blocks; block; block = block->next)
        count++;
    void **addresses = calloc(count + 1, sizeof *addresses);
    if (!addresses)
        return CL_OUT_OF_HOST_MEMORY;
    count = 0;
    for (const struct ferry_opencl_block *block = device->blocks; block; block = block->next) {
        if (block->kind == FERRY_MEMORY_DEVICE)
            addresses[count++] = block->address;
    }
    cl_int error =
        ferry_opencl.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof *addresses, addresses);
    free(addresses);
    return error;
}

/* SVM has no rectangular copy, but a buffer made over an SVM block shares its storage, and has one. */
static cl_int enqueue_rectangle(ferry_opencl_queue *queue, const ferry_transfer *transfer, cl_event *done)
{
    bool uploads = transfer->direction == FERRY_TO_DEVICE;
    const char *address = uploads ? transfer->to : transfer->from;
    struct ferry_opencl_block *block = block_at(queue->device, address);
    if (!block)
        return CL_INVALID_VALUE;
    cl_int error = CL_SUCCESS;
    if (!block->buffer)
        block->buffer = ferry_opencl.clCreateBuffer(queue->device->context, CL_MEM_USE_HOST_PTR, block->bytes,
                                                    block->address, &error);
    if (error != CL_SUCCESS)
        return error;
    const size_t origin[3] = {(size_t)(address - block->address), 0, 0};
    const size_t host_origin[3] = {0};
    const size_t region[3] = {transfer->bytes, transfer->rows, 1};
    if (uploads)
        return ferry_opencl.clEnqueueWriteBufferRect(queue->commands, block->buffer, CL_FALSE, origin, host_origin,
                                                     region, transfer->to_pitch, 0, transfer->from_pitch, 0,
                                                     transfer->from, 0, NULL, done);
    return ferry_opencl.clEnqueueReadBufferRect(queue->commands, block->buffer, CL_FALSE, origin, host_origin, region,
                                                transfer->from_pitch, 0, transfer->to_pitch, 0, transfer->to, 0, NULL,
                                                done);
}

cl_int ferry_opencl_enqueue_copy(ferry_opencl_queue *queue, const ferry_transfer *transfer, cl_event *done)
{
    if (transfer->rows > MAX_SINGLE_ROWS && transfer->direction != FERRY_WITHIN_DEVICE &&
        transfer->bytes <= transfer->to_pitch && transfer->bytes <= transfer->from_pitch)
        return enqueue_rectangle(queue, transfer, done);
    cl_int error = CL_SUCCESS;
    for (size_t row = 0; row < transfer->rows && error == CL_SUCCESS; row++)
        error =
            ferry_opencl.clEnqueueSVMMemcpy(queue->commands, CL_FALSE, (char *)transfer->to + row * transfer->to_pitch,
                                            (const char *)transfer->from + row * transfer->from_pitch, transfer->bytes,
                                            0, NULL, row + 1 == transfer->rows ? done : NULL);
    return error;
}
