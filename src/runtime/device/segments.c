#include "device/segments.h"

#include <string.h>

ferry_segment ferry_segments[FERRY_MOST_SEGMENTS];
atomic_int ferry_segment_count;
ferry_device *ferry_segment_provider;
atomic_bool ferry_memory_is_unified;

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* for handing segments over, and for comparing pages */

/* ---- Changed pages on a sim ----
 * Its threads are the program's own, so one address cannot name two memories, and they work on the heap in place. The
 * copy that it keeps shows which pages a coprocessor would have to move. Only the report needs that. */

typedef struct page_copy {
    bool is_running;                  /* the sim's kernels have started since its pages were last compared */
    char *pages[FERRY_MOST_SEGMENTS]; /* each segment, as of that comparison */
} page_copy;

static page_copy *copies; /* for each accelerator */

static size_t update_copy(char *copy, const ferry_segment *segment)
{
    size_t changed = 0;
    for (size_t at = 0; at < segment->bytes; at += FERRY_SHARED_PAGE) {
        const void *page = (const void *)(segment->begin + at);
        if (memcmp(copy + at, page, FERRY_SHARED_PAGE) != 0) {
            memcpy(copy + at, page, FERRY_SHARED_PAGE);
            changed += FERRY_SHARED_PAGE;
        }
    }
    return changed;
}

static void count_changed_pages(ferry_device *device, ferry_event direction)
{
    ferry_span span = ferry_span_start(NULL);
    char **pages = copies[device->omp_number].pages;
    size_t changed = 0;
    for (int i = 0, count = ferry_segment_count; i < count; i++) {
        if (!pages[i])
            pages[i] = ferry_new(ferry_segments[i].bytes);
        changed += update_copy(pages[i], &ferry_segments[i]);
    }
    if (changed)
        FERRY_FINISH(NULL, .kind = direction, .device = device, .name = "shared memory", .bytes = changed);
    FERRY_FINISH(&span, .kind = FERRY_EVENT_SHARED_MEMORY, .device = device, .bytes = changed,
                 .detail = direction == FERRY_EVENT_BYTES_TO ? "to the device" : "from the device");
}

static void set_running(ferry_device *device, bool is_running)
{
    pthread_mutex_lock(&turn);
    if (!copies)
        copies = ferry_new((size_t)ferry_machine_get()->accelerators * sizeof *copies);
    page_copy *own = &copies[device->omp_number];
    if (own->is_running != is_running)
        count_changed_pages(device, is_running ? FERRY_EVENT_BYTES_TO : FERRY_EVENT_BYTES_FROM);
    own->is_running = is_running;
    pthread_mutex_unlock(&turn);
}

static bool counts_pages(const ferry_device *device)
{
    return ferry_events_wanted && ferry_segment_count && device->backend->runs_cpu_code && !device->is_host &&
           !device->info.has_host_memory;
}

void ferry_coherence_settle(ferry_device *device)
{
    if (counts_pages(device) && ferry_streams_horizon(device, NULL) == UINT64_MAX)
        set_running(device, false);
}

/* ---- Launches and copies ---- */

static ferry_status hand_over(const ferry_stream *stream, int count, ferry_direction direction)
{
    const ferry_backend *backend = stream->device->backend;
    for (int i = 0; i < count && backend->hand_over; i++)
        FERRY_TRY(backend->hand_over(stream->queue, ferry_segments[i].allocation, direction));
    return FERRY_OK;
}

/* The work is a launch, or if `dispatch` is null a copy. */
static ferry_status lend_heap(const ferry_stream *stream, const ferry_dispatch *dispatch,
                              const ferry_transfer *transfer)
{
    const ferry_backend *backend = stream->device->backend;
    int count = ferry_segment_count;
    FERRY_TRY(hand_over(stream, count, FERRY_TO_DEVICE));
    FERRY_TRY(dispatch ? backend->launch(stream->queue, dispatch) : backend->copy(stream->queue, transfer));
    FERRY_TRY(hand_over(stream, count, FERRY_FROM_DEVICE));
    return backend->wait(stream->queue);
}

static ferry_status work_alone(const ferry_stream *stream, const ferry_dispatch *dispatch,
                               const ferry_transfer *transfer)
{
    pthread_mutex_lock(&turn);
    ferry_status status = lend_heap(stream, dispatch, transfer);
    pthread_mutex_unlock(&turn);
    return status;
}

static bool takes_turns(const ferry_device *device)
{
    return ferry_segment_count && !device->backend->runs_cpu_code && !device->info.shares_concurrently;
}

ferry_status ferry_coherent_launch(ferry_stream *stream, const ferry_dispatch *dispatch)
{
    ferry_device *device = stream->device;
    if (counts_pages(device))
        set_running(device, true);
    return takes_turns(device) ? work_alone(stream, dispatch, NULL) : device->backend->launch(stream->queue, dispatch);
}

/* A kernel may make a copy within the device. */
ferry_status ferry_coherent_copy(ferry_stream *stream, const ferry_transfer *transfer)
{
    const void *on_device = transfer->direction == FERRY_TO_DEVICE ? transfer->to : transfer->from;
    bool is_alone =
        takes_turns(stream->device) && (transfer->direction == FERRY_WITHIN_DEVICE || ferry_shared_holds(on_device));
    return is_alone ? work_alone(stream, NULL, transfer) : stream->device->backend->copy(stream->queue, transfer);
}
