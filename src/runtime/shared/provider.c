#include "shared/provider.h"

#include "services/lifecycle.h"

static ferry_device *provider;
static size_t capacity, total;

static bool is_gpu(const ferry_device *device)
{
    return !device->backend->runs_cpu_code;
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
    ferry_segment_provider = provider;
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

ferry_status ferry_provider_add_segment(size_t bytes, void *directory)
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
