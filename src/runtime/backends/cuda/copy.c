/* Copies to, from and within a CUDA device.
 *
 * The driver keeps stream order only for pinned host memory. Given pageable memory it may read it at once, or block
 * until the stream is idle. So pageable memory travels in pieces through pinned stages:
 * - On a concurrent queue, host functions in a second stream fill or empty them, and the caller does not wait.
 * - On any other queue the caller does that.
 * Either way, the host works on one stage while the device works on another. */
#include "backends/cuda/private.h"
#include "backends/rows.h"
#include "base/least.h"

#include <omp.h>
#include <stdlib.h>

enum {
    STAGE_BYTES = FERRY_CUDA_STAGE_BYTES,
    MOST_COPYING_THREADS = 8,
    LEAST_SHARE = 512 << 10, /* of a stage, for one of those */
    CACHE_LINE = 64,
    INLINE_BYTES = 64 << 10 /* up to here, a pageable upload returns without waiting for the stream */
};

/* ---- Copies that the driver makes ---- */

static CUresult enqueue_row(CUstream stream, const ferry_transfer *transfer, size_t row)
{
    char *to = (char *)transfer->to + row * transfer->to_pitch;
    const char *from = (const char *)transfer->from + row * transfer->from_pitch;
    if (transfer->direction == FERRY_TO_DEVICE)
        return ferry_cuda.cuMemcpyHtoDAsync_v2((CUdeviceptr)to, from, transfer->bytes, stream);
    if (transfer->direction == FERRY_FROM_DEVICE)
        return ferry_cuda.cuMemcpyDtoHAsync_v2(to, (CUdeviceptr)from, transfer->bytes, stream);
    return ferry_cuda.cuMemcpyDtoDAsync_v2((CUdeviceptr)to, (CUdeviceptr)from, transfer->bytes, stream);
}

static CUresult enqueue_rectangle(CUstream stream, const ferry_transfer *transfer)
{
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = transfer->direction == FERRY_TO_DEVICE ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = transfer->from,
        .srcDevice = (CUdeviceptr)transfer->from,
        .srcPitch = transfer->from_pitch,
        .dstMemoryType = transfer->direction == FERRY_FROM_DEVICE ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .dstHost = transfer->to,
        .dstDevice = (CUdeviceptr)transfer->to,
        .dstPitch = transfer->to_pitch,
        .WidthInBytes = transfer->bytes,
        .Height = transfer->rows,
    };
    return ferry_cuda.cuMemcpy2DAsync_v2(&copy, stream);
}

static bool is_rectangle(const ferry_transfer *transfer, size_t max_pitch)
{
    return transfer->rows > 1 && transfer->bytes <= least(transfer->to_pitch, transfer->from_pitch) &&
           transfer->to_pitch <= max_pitch && transfer->from_pitch <= max_pitch;
}

static CUresult enqueue(const ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    if (is_rectangle(transfer, queue->device->max_pitch)) {
        /* Within a device, the driver may refuse a pitch that cuMemAllocPitch did not choose. */
        CUresult result = enqueue_rectangle(queue->stream, transfer);
        if (result != CUDA_ERROR_INVALID_VALUE)
            return result;
    }
    for (size_t row = 0; row < transfer->rows; row++)
        FERRY_CUDA_TRY(enqueue_row(queue->stream, transfer, row));
    return CUDA_SUCCESS;
}

/* ---- Pieces that fit a stage ---- */

/* A piece is as many whole rows as fit, or a part of one longer row. */
struct pieces {
    const ferry_transfer *whole;
    size_t row, offset;
};

/* The two legs of a piece's journey. In the stage its rows are packed. */
struct legs {
    ferry_transfer into_stage, out_of_stage;
};

static bool has_piece(const struct pieces *pieces)
{
    return pieces->row < pieces->whole->rows;
}

static struct legs take_piece(struct pieces *pieces, void *stage)
{
    const ferry_transfer *whole = pieces->whole;
    ferry_transfer piece = *whole;
    piece.to = (char *)whole->to + pieces->row * whole->to_pitch + pieces->offset;
    piece.from = (const char *)whole->from + pieces->row * whole->from_pitch + pieces->offset;
    piece.bytes = least(whole->bytes - pieces->offset, STAGE_BYTES);
    piece.rows = whole->bytes > STAGE_BYTES ? 1 : least(whole->rows - pieces->row, STAGE_BYTES / whole->bytes);
    pieces->offset += piece.bytes;
    if (pieces->offset == whole->bytes) {
        pieces->offset = 0;
        pieces->row += piece.rows;
    }

    struct legs legs = {piece, piece};
    legs.into_stage.to = stage;
    legs.into_stage.to_pitch = piece.bytes;
    legs.out_of_stage.from = stage;
    legs.out_of_stage.from_pitch = piece.bytes;
    return legs;
}

static CUresult prepare_stages(ferry_cuda_queue *queue, int count)
{
    for (struct ferry_cuda_stage *stage = queue->stages; stage < queue->stages + count; stage++) {
        if (!stage->memory)
            FERRY_CUDA_TRY(ferry_cuda.cuMemHostAlloc(&stage->memory, STAGE_BYTES, 0));
        if (!stage->filled)
            FERRY_CUDA_TRY(ferry_cuda.cuEventCreate(&stage->filled, CU_EVENT_DISABLE_TIMING));
        if (!stage->emptied)
            FERRY_CUDA_TRY(ferry_cuda.cuEventCreate(&stage->emptied, CU_EVENT_DISABLE_TIMING));
    }
    return CUDA_SUCCESS;
}

void ferry_cuda_release_stages(ferry_cuda_queue *queue)
{
    if (queue->host_stream) {
        ferry_cuda.cuStreamSynchronize(queue->host_stream);
        ferry_cuda.cuStreamDestroy_v2(queue->host_stream);
    }
    for (struct ferry_cuda_stage *stage = queue->stages; stage < queue->stages + FERRY_CUDA_STAGES; stage++) {
        if (stage->filled)
            ferry_cuda.cuEventDestroy_v2(stage->filled);
        if (stage->emptied)
            ferry_cuda.cuEventDestroy_v2(stage->emptied);
        if (stage->memory)
            ferry_cuda.cuMemFreeHost(stage->memory);
    }
}

/* ---- Staging by host functions ---- */

struct deferred_leg {
    ferry_transfer leg;
    ferry_cuda_device *device;
};

static void run_deferred_leg(void *data)
{
    struct deferred_leg *deferred = data;
    ferry_rows_copy(&deferred->leg);
    if (deferred->leg.direction == FERRY_FROM_DEVICE)
        deferred->device->deferred_writes--;
    free(deferred);
}

static CUresult defer_leg(ferry_cuda_queue *queue, CUstream stream, const ferry_transfer *leg)
{
    struct deferred_leg *deferred = malloc(sizeof *deferred);
    if (!deferred)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *deferred = (struct deferred_leg){.leg = *leg, .device = queue->device};
    bool writes = leg->direction == FERRY_FROM_DEVICE;
    queue->device->deferred_writes += writes;
    CUresult result = ferry_cuda.cuLaunchHostFunc(stream, run_deferred_leg, deferred);
    if (result != CUDA_SUCCESS) {
        queue->device->deferred_writes -= writes;
        free(deferred);
    }
    return result;
}

static CUresult stage_one_piece(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    FERRY_CUDA_TRY(prepare_stages(queue, 1));
    bool uploads = transfer->direction == FERRY_TO_DEVICE;
    struct legs legs = take_piece(&(struct pieces){.whole = transfer}, queue->stages[0].memory);
    FERRY_CUDA_TRY(uploads ? defer_leg(queue, queue->stream, &legs.into_stage) : enqueue(queue, &legs.into_stage));
    return uploads ? enqueue(queue, &legs.out_of_stage) : defer_leg(queue, queue->stream, &legs.out_of_stage);
}

static CUresult enqueue_leg(ferry_cuda_queue *queue, bool is_hosts, const ferry_transfer *leg, CUevent awaited,
                            CUevent done)
{
    CUstream stream = is_hosts ? queue->host_stream : queue->stream;
    FERRY_CUDA_TRY(ferry_cuda.cuStreamWaitEvent(stream, awaited, 0));
    FERRY_CUDA_TRY(is_hosts ? defer_leg(queue, stream, leg) : enqueue(queue, leg));
    return ferry_cuda.cuEventRecord(done, stream);
}

static CUresult stage_in_two_streams(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    FERRY_CUDA_TRY(prepare_stages(queue, FERRY_CUDA_STAGES));
    if (!queue->host_stream)
        FERRY_CUDA_TRY(ferry_cuda.cuStreamCreate(&queue->host_stream, CU_STREAM_DEFAULT));
    FERRY_CUDA_TRY(ferry_cuda_follow(queue->host_stream, queue->stream));
    bool uploads = transfer->direction == FERRY_TO_DEVICE;
    struct pieces pieces = {.whole = transfer};
    for (size_t turn = 0; has_piece(&pieces); turn++) {
        const struct ferry_cuda_stage *stage = &queue->stages[turn % FERRY_CUDA_STAGES];
        struct legs legs = take_piece(&pieces, stage->memory);
        FERRY_CUDA_TRY(enqueue_leg(queue, uploads, &legs.into_stage, stage->emptied, stage->filled));
        FERRY_CUDA_TRY(enqueue_leg(queue, !uploads, &legs.out_of_stage, stage->filled, stage->emptied));
    }
    return ferry_cuda_follow(queue->stream, queue->host_stream);
}

/* ---- Staging by the caller ---- */

/* One core copies at a fraction of the link's speed. Inside a parallel region of the program, this gets one thread. */
static void copy_leg(const ferry_transfer *leg)
{
    int wanted = (int)least(least(MOST_COPYING_THREADS, (size_t)omp_get_max_threads()), leg->bytes / LEAST_SHARE);
    if (wanted < 2) {
        ferry_rows_copy(leg);
        return;
    }
#pragma omp parallel for /* a smaller team would end the other threads, with their threadprivate data */
    for (int part = 0; part < wanted; part++) {
        size_t share = leg->bytes / (size_t)wanted / CACHE_LINE * CACHE_LINE, start = share * (size_t)part;
        ferry_transfer own = *leg;
        own.to = (char *)leg->to + start;
        own.from = (const char *)leg->from + start;
        own.bytes = part + 1 < wanted ? share : leg->bytes - start;
        ferry_rows_copy(&own);
    }
}

static CUresult upload_overlapped(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    struct pieces pieces = {.whole = transfer};
    for (size_t turn = 0; has_piece(&pieces); turn++) {
        const struct ferry_cuda_stage *stage = &queue->stages[turn % FERRY_CUDA_STAGES];
        struct legs legs = take_piece(&pieces, stage->memory);
        FERRY_CUDA_TRY(ferry_cuda.cuEventSynchronize(stage->emptied));
        copy_leg(&legs.into_stage);
        FERRY_CUDA_TRY(enqueue(queue, &legs.out_of_stage));
        FERRY_CUDA_TRY(ferry_cuda.cuEventRecord(stage->emptied, queue->stream));
    }
    return CUDA_SUCCESS;
}

static CUresult download_overlapped(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    struct pieces pieces = {.whole = transfer};
    struct legs under_way[FERRY_CUDA_STAGES];
    size_t requested = 0;
    for (size_t drained = 0; has_piece(&pieces) || drained < requested; drained++) {
        for (; has_piece(&pieces) && requested < drained + FERRY_CUDA_STAGES; requested++) {
            size_t slot = requested % FERRY_CUDA_STAGES;
            under_way[slot] = take_piece(&pieces, queue->stages[slot].memory);
            FERRY_CUDA_TRY(enqueue(queue, &under_way[slot].into_stage));
            FERRY_CUDA_TRY(ferry_cuda.cuEventRecord(queue->stages[slot].filled, queue->stream));
        }
        FERRY_CUDA_TRY(ferry_cuda.cuEventSynchronize(queue->stages[drained % FERRY_CUDA_STAGES].filled));
        copy_leg(&under_way[drained % FERRY_CUDA_STAGES].out_of_stage);
    }
    return CUDA_SUCCESS;
}

/* Leaves no write to pageable memory pending, so that later uploads may read it at once. */
static CUresult copy_as_caller(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    bool uploads = transfer->direction == FERRY_TO_DEVICE;
    if (queue->device->deferred_writes > 0) /* the queue may follow the one that they are in */
        FERRY_CUDA_TRY(ferry_cuda.cuStreamSynchronize(queue->stream));
    if (transfer->bytes * transfer->rows > STAGE_BYTES) {
        FERRY_CUDA_TRY(prepare_stages(queue, FERRY_CUDA_STAGES));
        return uploads ? upload_overlapped(queue, transfer) : download_overlapped(queue, transfer);
    }
    FERRY_CUDA_TRY(enqueue(queue, transfer));
    return uploads ? CUDA_SUCCESS : ferry_cuda.cuStreamSynchronize(queue->stream);
}

/* ---- Choosing the way ---- */

/* The driver knows only memory that it allocated, or that the user registered with it. The query of a single
 * attribute would fail for any other, and compute-sanitizer reports each failed call. */
static bool is_pageable(const void *host)
{
    CUmemorytype type = 0;
    ferry_cuda.cuPointerGetAttributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&type},
                                      (CUdeviceptr)host);
    return type == 0;
}

static CUresult copy_pageable(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    if (!queue->concurrent)
        return copy_as_caller(queue, transfer);
    size_t bytes = transfer->bytes * transfer->rows;
    if (transfer->direction == FERRY_TO_DEVICE && bytes <= INLINE_BYTES && queue->device->deferred_writes == 0)
        return enqueue(queue, transfer);
    return bytes <= STAGE_BYTES ? stage_one_piece(queue, transfer) : stage_in_two_streams(queue, transfer);
}

static CUresult copy_plane(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    if (transfer->direction == FERRY_WITHIN_DEVICE ||
        !is_pageable(transfer->direction == FERRY_TO_DEVICE ? transfer->from : transfer->to))
        return enqueue(queue, transfer);
    pthread_mutex_lock(&queue->staging_lock);
    CUresult result = copy_pageable(queue, transfer);
    pthread_mutex_unlock(&queue->staging_lock);
    return result;
}

CUresult ferry_cuda_copy(ferry_cuda_queue *queue, const ferry_transfer *transfer)
{
    if (ferry_transfer_bytes(transfer) == 0)
        return CUDA_SUCCESS;
    ferry_transfer simple = ferry_rows_simplify(transfer);
    if (ferry_cuda_copier_takes(queue->device, &simple))
        return ferry_cuda_copier_run(queue, &simple);
    for (size_t plane = 0; plane < simple.planes; plane++) {
        ferry_transfer part = ferry_rows_plane(&simple, plane);
        FERRY_CUDA_TRY(copy_plane(queue, &part));
    }
    return CUDA_SUCCESS;
}
