/* Memory of an OpenCL device. Device memory is coarse-grained SVM, which the host never maps: it only enqueues
 * copies. Pinned memory is a buffer that stays mapped. Shared memory is fine-grained SVM where the device has it;
 * elsewhere it is coarse-grained, and mapped while the host has it. */
#include "backends/opencl/private.h"
#include "backends/rows.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

enum { ALIGNMENT = 64, MAX_SINGLE_ROWS = 8 };

struct ferry_opencl_block {
    ferry_memory kind;
    char *address;
    size_t bytes;
    bool is_with_host; /* kernels must not be told of it */
    cl_mem buffer;     /* owns pinned memory; for SVM, a view that the first rectangular copy makes */
};

/* Blocks that overlap are equal, so a block of one byte finds its holder. */
static int compare_blocks(const void *first, const void *second)
{
    const struct ferry_opencl_block *a = first;
    const struct ferry_opencl_block *b = second;
    return ((uintptr_t)a->address >= (uintptr_t)b->address + b->bytes) -
           ((uintptr_t)b->address >= (uintptr_t)a->address + a->bytes);
}

static struct ferry_opencl_block *block_at(const ferry_opencl_device *device, const void *address)
{
    const struct ferry_opencl_block byte = {.address = (char *)address, .bytes = 1};
    struct ferry_opencl_block *const *node = tfind(&byte, &device->blocks, compare_blocks);
    return node ? *node : NULL;
}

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

static cl_int map_svm(cl_command_queue commands, const struct ferry_opencl_block *block, cl_bool waits, cl_event *done)
{
    return ferry_opencl.clEnqueueSVMMap(commands, waits, CL_MAP_READ | CL_MAP_WRITE, block->address, block->bytes, 0,
                                        NULL, done);
}

static ferry_status allocate_svm(const ferry_opencl_device *device, struct ferry_opencl_block *block)
{
    if (block->bytes > device->properties.info.max_block_bytes)
        return ferry_fail(FERRY_NO_MEMORY, "cannot allocate device memory: the driver's largest block is %zu bytes",
                          device->properties.info.max_block_bytes);
    bool is_fine = block->kind == FERRY_MEMORY_SHARED && device->properties.info.shares_concurrently;
    block->address = ferry_opencl.clSVMAlloc(
        device->context, CL_MEM_READ_WRITE | (is_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0), block->bytes, ALIGNMENT);
    if (!block->address)
        return ferry_fail(FERRY_NO_MEMORY, "cannot allocate device memory: out of memory");
    block->is_with_host = block->kind == FERRY_MEMORY_SHARED && !is_fine;
    cl_int error = block->is_with_host ? map_svm(device->service, block, CL_TRUE, NULL) : CL_SUCCESS;
    if (error != CL_SUCCESS)
        ferry_opencl.clSVMFree(device->context, block->address);
    return ferry_opencl_check(error, "map shared memory");
}

static void destroy_block(const ferry_opencl_device *device, struct ferry_opencl_block *block)
{
    if (block->kind == FERRY_MEMORY_PINNED) {
        ferry_opencl.clEnqueueUnmapMemObject(device->service, block->buffer, block->address, 0, NULL, NULL);
        ferry_opencl.clFinish(device->service);
    } else if (block->is_with_host) {
        ferry_opencl.clEnqueueSVMUnmap(device->service, block->address, 0, NULL, NULL);
        ferry_opencl.clFinish(device->service);
    }
    if (block->buffer)
        ferry_opencl.clReleaseMemObject(block->buffer);
    if (block->kind != FERRY_MEMORY_PINNED)
        ferry_opencl.clSVMFree(device->context, block->address);
    free(block);
}

ferry_status ferry_opencl_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    struct ferry_opencl_block *block = malloc(sizeof *block);
    if (!block)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    *block = (struct ferry_opencl_block){.kind = kind, .bytes = bytes ? bytes : 1};
    ferry_status status = kind == FERRY_MEMORY_PINNED ? allocate_pinned(device, block) : allocate_svm(device, block);
    if (status != FERRY_OK) {
        free(block);
        return status;
    }
    pthread_mutex_lock(&device->lock);
    bool is_listed = tsearch(block, &device->blocks, compare_blocks) != NULL;
    device->block_count += is_listed;
    device->generation++;
    pthread_mutex_unlock(&device->lock);
    if (!is_listed) {
        destroy_block(device, block);
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    }
    *out = block->address;
    return FERRY_OK;
}

static void remove_block(ferry_opencl_device *device, struct ferry_opencl_block *block)
{
    tdelete(block, &device->blocks, compare_blocks);
    device->block_count--;
    device->generation++;
    destroy_block(device, block);
}

void ferry_opencl_release(ferry_driver *driver, ferry_memory kind, void *address)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    pthread_mutex_lock(&device->lock);
    struct ferry_opencl_block *block = block_at(device, address);
    if (block) {
        /* Every queued kernel was told of this block, so the driver may touch it even if the kernel does not. */
        for (ferry_opencl_queue *queue = device->queues; queue && kind != FERRY_MEMORY_PINNED; queue = queue->next)
            ferry_opencl.clFinish(queue->commands);
        remove_block(device, block);
    }
    pthread_mutex_unlock(&device->lock);
}

void ferry_opencl_release_all(ferry_opencl_device *device)
{
    while (device->blocks)
        remove_block(device, *(struct ferry_opencl_block **)device->blocks);
}

/* `end` is that of a list of addresses. */
static void list_if_on_device(const void *node, VISIT visit, void *end)
{
    const struct ferry_opencl_block *block = *(struct ferry_opencl_block *const *)node;
    if ((visit == postorder || visit == leaf) && block->kind != FERRY_MEMORY_PINNED && !block->is_with_host)
        *(*(void ***)end)++ = block->address;
}

cl_int ferry_opencl_expose_blocks(ferry_opencl_device *device, cl_kernel kernel)
{
    void **addresses = calloc(device->block_count, sizeof *addresses);
    if (!addresses)
        return CL_OUT_OF_HOST_MEMORY;
    void **end = addresses;
    twalk_r(device->blocks, list_if_on_device, &end);
    cl_int error = ferry_opencl.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                    (size_t)(end - addresses) * sizeof *addresses, addresses);
    free(addresses);
    return error;
}

cl_int ferry_opencl_enqueue_hand_over(ferry_opencl_queue *queue, void *allocation, bool to_host, cl_event *done)
{
    struct ferry_opencl_block *block = block_at(queue->device, allocation);
    if (!block || block->kind != FERRY_MEMORY_SHARED)
        return CL_INVALID_VALUE;
    if (queue->device->properties.info.shares_concurrently || block->is_with_host == to_host)
        return CL_SUCCESS;
    cl_int error = to_host ? map_svm(queue->commands, block, CL_FALSE, done)
                           : ferry_opencl.clEnqueueSVMUnmap(queue->commands, block->address, 0, NULL, done);
    if (error == CL_SUCCESS) {
        block->is_with_host = to_host;
        queue->device->generation++;
    }
    return error;
}

/* ---- Copies ---- */

/* One side of a rectangular copy. SVM has no such copy, but a buffer made over an SVM block shares its storage. */
struct view {
    cl_mem buffer;
    size_t origin[3];
};

static cl_int view_of(const ferry_opencl_device *device, const char *address, struct view *out)
{
    struct ferry_opencl_block *block = block_at(device, address);
    if (!block)
        return CL_INVALID_VALUE;
    cl_int error = CL_SUCCESS;
    if (!block->buffer)
        block->buffer =
            ferry_opencl.clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, block->bytes, block->address, &error);
    *out = (struct view){block->buffer, {(size_t)(address - block->address)}};
    return error;
}

static cl_int enqueue_box(ferry_opencl_queue *queue, const ferry_transfer *box, cl_event *done)
{
    struct view to = {0};
    struct view from = {0};
    cl_int error = box->direction == FERRY_FROM_DEVICE ? CL_SUCCESS : view_of(queue->device, box->to, &to);
    if (error == CL_SUCCESS && box->direction != FERRY_TO_DEVICE)
        error = view_of(queue->device, box->from, &from);
    if (error != CL_SUCCESS)
        return error;
    const size_t region[3] = {box->bytes, box->rows, box->planes};
    /* A pitch of 0 means a packed one. */
    size_t to_row = box->rows > 1 ? box->to_pitch : 0;
    size_t from_row = box->rows > 1 ? box->from_pitch : 0;
    size_t to_plane = box->planes > 1 ? box->to_plane_pitch : 0;
    size_t from_plane = box->planes > 1 ? box->from_plane_pitch : 0;
    if (box->direction == FERRY_TO_DEVICE)
        return ferry_opencl.clEnqueueWriteBufferRect(queue->commands, to.buffer, CL_FALSE, to.origin, from.origin,
                                                     region, to_row, to_plane, from_row, from_plane, box->from, 0, NULL,
                                                     done);
    if (box->direction == FERRY_FROM_DEVICE)
        return ferry_opencl.clEnqueueReadBufferRect(queue->commands, from.buffer, CL_FALSE, from.origin, to.origin,
                                                    region, from_row, from_plane, to_row, to_plane, box->to, 0, NULL,
                                                    done);
    return ferry_opencl.clEnqueueCopyBufferRect(queue->commands, from.buffer, to.buffer, from.origin, to.origin, region,
                                                from_row, from_plane, to_row, to_plane, 0, NULL, done);
}

/* OpenCL's conditions on the pitches of one side. */
static bool is_box(const ferry_transfer *transfer, size_t pitch, size_t plane_pitch)
{
    if (transfer->rows == 1)
        return transfer->planes == 1;
    return pitch >= transfer->bytes &&
           (transfer->planes == 1 || (plane_pitch >= transfer->rows * pitch && plane_pitch % pitch == 0));
}

/* To an SVM copy, mapped shared memory would be SVM that the device must not touch. To a buffer's it is the host's. */
static bool host_side_is_mapped(const ferry_opencl_device *device, const ferry_transfer *transfer)
{
    if (transfer->direction == FERRY_WITHIN_DEVICE || device->properties.info.shares_concurrently)
        return false;
    const struct ferry_opencl_block *block =
        block_at(device, transfer->direction == FERRY_TO_DEVICE ? transfer->from : transfer->to);
    return block && block->is_with_host;
}

/* Some releases of Intel's GPU driver crash on an SVM copy of pageable memory that does not block. */
static cl_bool must_block(const ferry_opencl_device *device, const ferry_transfer *transfer)
{
    return device->properties.is_intel_gpu && !(block_at(device, transfer->to) && block_at(device, transfer->from));
}

static cl_int enqueue_simplified(ferry_opencl_queue *queue, const ferry_transfer *transfer, cl_event *done)
{
    size_t runs = transfer->rows * transfer->planes;
    if ((runs > MAX_SINGLE_ROWS || host_side_is_mapped(queue->device, transfer)) &&
        is_box(transfer, transfer->to_pitch, transfer->to_plane_pitch) &&
        is_box(transfer, transfer->from_pitch, transfer->from_plane_pitch)) {
        /* Within one buffer, OpenCL refuses two boxes whose pitches differ or that seem to overlap. */
        cl_int error = enqueue_box(queue, transfer, done);
        if (error != CL_INVALID_VALUE && error != CL_MEM_COPY_OVERLAP)
            return error;
    }
    if (runs == 1)
        return ferry_opencl.clEnqueueSVMMemcpy(queue->commands, must_block(queue->device, transfer), transfer->to,
                                               transfer->from, transfer->bytes, 0, NULL, done);
    size_t parts = transfer->planes > 1 ? transfer->planes : transfer->rows;
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; i < parts && error == CL_SUCCESS; i++) {
        ferry_transfer part = transfer->planes > 1 ? ferry_rows_plane(transfer, i) : ferry_rows_row(transfer, i);
        error = enqueue_simplified(queue, &part, i + 1 == parts ? done : NULL);
    }
    return error;
}

cl_int ferry_opencl_enqueue_copy(ferry_opencl_queue *queue, const ferry_transfer *transfer, cl_event *done)
{
    ferry_transfer simple = ferry_rows_simplify(transfer);
    return enqueue_simplified(queue, &simple, done);
}
