/* streams.c: streams. A stream is one of the device's queues, taken from the top so as to stay clear of
 * OpenACC's. Its handle is the vendor's where there is one, which NVIDIA's libraries then take too. */
#include "cudart/private.h"
#include "services/lifecycle.h"

#include <stdlib.h>

typedef struct lease {
    struct lease *next;
    cudaStream_t handle;
    ferry_stream *stream;
} lease;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lease *leases;

static int queue_of(const ferry_stream *stream)
{
    return (int)(stream - ferry_stream_of(stream->device, 0));
}

/* The caller holds the lock. */
static lease **lease_of(cudaStream_t handle)
{
    lease **link = &leases;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

/* A handle may also have come from acc_get_cuda_stream. */
static ferry_stream *find_stream(cudaStream_t handle)
{
    pthread_mutex_lock(&lock);
    const lease *known = *lease_of(handle);
    ferry_stream *stream = known ? known->stream : NULL;
    pthread_mutex_unlock(&lock);
    ferry_device *device = ferry_cudart_current();
    for (int i = 0; !stream && i < FERRY_STREAMS; i++) {
        ferry_stream *lent = &device->streams.all[i];
        if (lent->lent && device->backend->native_queue(lent->queue) == handle)
            stream = lent;
    }
    return stream;
}

cudaError_t ferry_cudart_enter_default(ferry_device *device, ferry_stream **out)
{
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    CUDA_TRY(ferry_cudart_outcome(device, ferry_stream_open(device, FERRY_QUEUE_SYNC, out)));
    (*out)->leads = !device->is_host;
    for (int queue = 0; queue < FERRY_ASYNC_STREAMS; queue++)
        if (ferry_stream_of(device, queue)->queue)
            CUDA_TRY(ferry_cudart_outcome(device, ferry_stream_follow(*out, ferry_stream_of(device, queue))));
    return cudaSuccess;
}

static bool is_default(cudaStream_t handle)
{
    return !handle || handle == cudaStreamLegacy || handle == cudaStreamPerThread;
}

cudaError_t ferry_cudart_enter(cudaStream_t handle, ferry_stream **out)
{
    if (is_default(handle))
        return ferry_cudart_enter_default(ferry_cudart_current(), out);
    const ferry_stream *stream = find_stream(handle);
    CUDA_REQUIRE(stream, cudaErrorInvalidResourceHandle);
    ferry_device *device = stream->device;
    if (stream->synchronous)
        return ferry_cudart_enter_default(device, out);
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    return ferry_cudart_outcome(device, ferry_stream_open(device, queue_of(stream), out));
}

cudaError_t ferry_cudart_finish(ferry_device *device)
{
    return ferry_cudart_outcome(device, ferry_device_finish(device));
}

/* The highest of those with the fewest leases. */
static int free_queue(const ferry_device *device)
{
    int uses[FERRY_ASYNC_STREAMS] = {0}, best = 0;
    for (const lease *each = leases; each; each = each->next)
        if (each->stream->device == device)
            uses[queue_of(each->stream)]++;
    for (int queue = 0; queue < FERRY_ASYNC_STREAMS; queue++)
        best = uses[queue] <= uses[best] ? queue : best;
    return best;
}

FERRY_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    ferry_device *device = ferry_cudart_current();
    CUDA_REQUIRE(stream && flags <= cudaStreamNonBlocking, cudaErrorInvalidValue);
    CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
    ferry_stream *taken = NULL;
    pthread_mutex_lock(&lock);
    ferry_status status = ferry_stream_open(device, device->is_host ? FERRY_QUEUE_SYNC : free_queue(device), &taken);
    if (status == FERRY_OK) {
        leases = ferry_duplicate(&(lease){.next = leases, .stream = taken}, sizeof *leases);
        *stream = leases->handle = device->backend->native_queue ? ferry_stream_lend(taken) : (void *)leases;
    }
    pthread_mutex_unlock(&lock);
    return ferry_cudart_outcome(device, status);
}

FERRY_API cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

FERRY_API cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = 0;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    (void)priority;
    return cudaStreamCreateWithFlags(stream, flags);
}

FERRY_API cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    CUDA_REQUIRE(priority, cudaErrorInvalidValue);
    CUDA_REQUIRE(is_default(stream) || find_stream(stream), cudaErrorInvalidResourceHandle);
    return cudaDeviceGetStreamPriorityRange(priority, NULL);
}

FERRY_API cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    pthread_mutex_lock(&lock);
    lease **link = lease_of(stream), *ended = *link;
    if (ended)
        *link = ended->next;
    pthread_mutex_unlock(&lock);
    CUDA_REQUIRE(ended, cudaErrorInvalidResourceHandle);
    free(ended);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    ferry_stream *entered = NULL;
    CUDA_TRY(ferry_cudart_enter(stream, &entered));
    if (entered->synchronous) /* libraries work in the driver's default stream */
        return ferry_cudart_finish(entered->device);
    return ferry_cudart_outcome(entered->device, ferry_stream_wait(entered));
}

FERRY_API cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    ferry_stream *found =
        is_default(stream) ? ferry_stream_of(ferry_cudart_current(), FERRY_QUEUE_SYNC) : find_stream(stream);
    CUDA_REQUIRE(found, cudaErrorInvalidResourceHandle);
    if (found->synchronous)
        CUDA_TRY(ferry_cudart_outcome(found->device, ferry_streams_poll(found->device)));
    return ferry_cudart_outcome(found->device, ferry_stream_poll(found));
}

/* These two wait for the stream, and make the call on this thread. */
FERRY_API cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    CUDA_REQUIRE(function, cudaErrorInvalidValue);
    CUDA_TRY(cudaStreamSynchronize(stream));
    function(data);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                            unsigned flags)
{
    CUDA_REQUIRE(callback && !flags, cudaErrorInvalidValue);
    CUDA_REQUIRE(is_default(stream) || find_stream(stream), cudaErrorInvalidResourceHandle);
    callback(stream, cudaStreamSynchronize(stream), data);
    return cudaSuccess;
}
