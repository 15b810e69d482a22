#include "data/sharing.h"

#include "base/entry.h"

#include <stdlib.h>
#include <string.h>

ferry_segment ferry_segments[FERRY_MOST_SEGMENTS];
atomic_int ferry_segment_count;
atomic_bool ferry_memory_is_unified;

/* What one accelerator knows of the segments. */
typedef struct sharer {
    atomic_int published;
    bool is_running;                  /* a sim's kernels have started since its pages were last compared */
    char *pages[FERRY_MOST_SEGMENTS]; /* a sim's copy of each segment, as of that comparison */
} sharer;

static ferry_device *provider;
static sharer *sharers;
static size_t capacity, total;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* for handing segments over, and for comparing pages */

static bool is_gpu(const ferry_device *device)
{
    return device->backend->language != FERRY_RUNS_CPU_CODE;
}

/* The heap fits in each sim. */
static void choose_provider(void)
{
    const ferry_machine *machine = ferry_machine_get();
    int count = machine->host->omp_number;
    provider = count ? machine->devices[0] : machine->host;
    capacity = SIZE_MAX;
    for (int i = count - 1; i >= 0; i--) {
        ferry_device *device = machine->devices[i];
        if (is_gpu(device))
            provider = device;
        else if (device->info.memory_bytes < capacity)
            capacity = device->info.memory_bytes;
    }
    sharers = ferry_new((size_t)machine->accelerators * sizeof *sharers);
}

/* On some GPUs the host may touch no shared memory, however new, while any kernel runs. */
static ferry_status await_running_kernels(void)
{
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; i < machine->accelerators; i++)
        if (!machine->devices[i]->info.shares_concurrently)
            FERRY_TRY(ferry_streams_catch_up(machine->devices[i], true));
    return FERRY_OK;
}

/* A driver may grant more managed memory than the GPU has free, and the GPU may then hang. Pages that no kernel has
 * touched yet count as free, so the whole heap is held against what was free before it began. */
static ferry_status make_room(size_t bytes)
{
    static size_t room_at_first; /* for the heap and the pool together */
    ferry_pool *pool = &provider->memory;
    size_t room = ferry_pool_room(pool), held = pool->held_bytes;
    if (!total)
        room_at_first = room + held;
    if (bytes > room || total + bytes + held > room_at_first)
        return ferry_fail(FERRY_NO_MEMORY, "the shared heap is full: %s has no more free memory", provider->label);
    bool is_mostly_free = total + bytes + held <= room_at_first / 2; /* so that the pool's idle blocks fit too */
    return is_mostly_free ? FERRY_OK : ferry_pool_give_back(pool);
}

ferry_status ferry_sharing_grow(size_t bytes, void *directory)
{
    if (!provider)
        choose_provider();
    if (bytes > capacity - total || ferry_segment_count == FERRY_MOST_SEGMENTS)
        return ferry_fail(FERRY_NO_MEMORY, "the shared heap is full");
    if (is_gpu(provider))
        FERRY_TRY(ferry_device_check_process(provider));
    if (!provider->driver)
        FERRY_TRY(ferry_device_prepare(provider));
    if (is_gpu(provider))
        FERRY_TRY(make_room(bytes));
    FERRY_TRY(await_running_kernels());
    void *allocation = NULL;
    FERRY_TRY(
        provider->backend->allocate(provider->driver, FERRY_MEMORY_SHARED, bytes + FERRY_SHARED_PAGE, &allocation));
    uintptr_t begin = ((uintptr_t)allocation + FERRY_SHARED_PAGE - 1) / FERRY_SHARED_PAGE * FERRY_SHARED_PAGE;
    ferry_segments[ferry_segment_count] = (ferry_segment){begin, bytes, allocation, directory};
    ferry_segment_count++;
    total += bytes;
    return FERRY_OK;
}

/* Memory that must be handed over belongs to one device's context. */
static bool can_share(const ferry_device *device)
{
    if (device == provider)
        return true;
    return !provider->backend->hand_over && (!is_gpu(device) || device->backend == provider->backend);
}

ferry_status ferry_sharing_publish(ferry_device *device)
{
    int count = ferry_segment_count;
    if (!count || device->is_host)
        return FERRY_OK;
    sharer *own = &sharers[device->omp_number];
    if (own->published >= count && device->generation)
        return FERRY_OK;
    if (!can_share(device))
        return ferry_fail(FERRY_UNAVAILABLE, "it cannot use the program's shared memory, which belongs to %s",
                          provider->label);
    pthread_mutex_lock(&device->lock);
    for (const ferry_segment *segment = ferry_segments; segment < ferry_segments + count; segment++) {
        uintptr_t begin = segment->begin, end = begin + segment->bytes;
        if (!ferry_present_find(&device->present, begin, end))
            ferry_present_add(&device->present, begin, begin, end, 0, NULL)->origin = FERRY_ORIGIN_SHARED;
    }
    if (own->published < count)
        own->published = count;
    pthread_mutex_unlock(&device->lock);
    return FERRY_OK;
}

/* OpenACC's clauses keep their meaning for stack and static data, as they do in nvc's managed mode. */
bool ferry_sharing_covers(ferry_device *device, const ferry_item *item)
{
    if (!ferry_uses_host_memory(device) || !(item->flags & (FERRY_MAP_IMPLICIT | FERRY_MAP_ONE_COUNT)) ||
        (item->flags & FERRY_MAP_POINTER_ONLY))
        return false;
    uintptr_t begin = (uintptr_t)item->begin;
    pthread_mutex_lock(&device->lock);
    bool is_present = ferry_present_find(&device->present, begin, begin + (item->bytes ? item->bytes : 1));
    pthread_mutex_unlock(&device->lock);
    return !is_present;
}

/* ---- Changed pages on a sim ----
 * Its threads are the program's own, so one address cannot name two memories, and they work on the heap in place. The
 * copy that it keeps shows which pages a coprocessor would have to move. Only the report needs that. */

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
    char **pages = sharers[device->omp_number].pages;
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
    sharer *own = &sharers[device->omp_number];
    pthread_mutex_lock(&turn);
    if (own->is_running != is_running)
        count_changed_pages(device, is_running ? FERRY_EVENT_BYTES_TO : FERRY_EVENT_BYTES_FROM);
    own->is_running = is_running;
    pthread_mutex_unlock(&turn);
}

static bool counts_pages(const ferry_device *device)
{
    return ferry_events_wanted && ferry_segment_count && !is_gpu(device) && !device->is_host;
}

void ferry_sharing_settle(ferry_device *device)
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
    return ferry_segment_count && is_gpu(device) && !device->info.shares_concurrently;
}

ferry_status ferry_sharing_launch(ferry_stream *stream, const ferry_dispatch *dispatch)
{
    ferry_device *device = stream->device;
    if (counts_pages(device))
        set_running(device, true);
    return takes_turns(device) ? work_alone(stream, dispatch, NULL) : device->backend->launch(stream->queue, dispatch);
}

/* A kernel may make a copy within the device. */
ferry_status ferry_sharing_copy(ferry_stream *stream, const ferry_transfer *transfer)
{
    const void *on_device = transfer->direction == FERRY_TO_DEVICE ? transfer->to : transfer->from;
    bool is_alone =
        takes_turns(stream->device) && (transfer->direction == FERRY_WITHIN_DEVICE || ferry_shared_holds(on_device));
    return is_alone ? work_alone(stream, NULL, transfer) : stream->device->backend->copy(stream->queue, transfer);
}
