#include "shared/spans.h"

#include "base/entry.h"
#include "shared/provider.h"

#include <stdlib.h>

enum { FIRST_SEGMENT_SPANS = 16 };

/* Segments never touch, so neighbouring runs are of one segment. */
typedef struct free_run {
    ferry_range place, size; /* `size` begins at the count of bytes */
} free_run;

static ferry_range_map by_place, by_size;
static size_t heap_spans;

static void add_run(uintptr_t begin, uintptr_t end)
{
    free_run *run = ferry_new(sizeof *run);
    *run = (free_run){.place = {.begin = begin, .end = end}, .size = {.begin = end - begin}};
    ferry_range_map_insert(&by_place, &run->place);
    ferry_range_map_insert(&by_size, &run->size);
}

static ferry_range remove_run(free_run *run)
{
    ferry_range place = run->place;
    ferry_range_map_remove(&by_place, &run->place);
    ferry_range_map_remove(&by_size, &run->size);
    free(run);
    return place;
}

static bool add_segment(size_t spans)
{
    ferry_span_use *directory = calloc(spans, sizeof *directory);
    ferry_status status = directory ? ferry_provider_add_segment(spans * FERRY_SPAN_BYTES, directory) : FERRY_NO_MEMORY;
    if (status != FERRY_OK) {
        free(directory);
        ferry_check(FERRY_ROUTINE_SITE("shared memory"), NULL, status == FERRY_NO_MEMORY ? FERRY_OK : status);
        return false;
    }
    const ferry_segment *segment = &ferry_segments[ferry_segment_count - 1];
    add_run(segment->begin, segment->begin + segment->bytes);
    heap_spans += spans;
    return true;
}

/* The heap grows by half, so that segments are few. Near a device's limit it takes less. */
static bool grow(size_t needed)
{
    for (size_t spans = FIRST_SEGMENT_SPANS + heap_spans / 2; spans > needed; spans /= 2)
        if (add_segment(spans))
            return true;
    return add_segment(needed);
}

static void mark_run(const ferry_segment *segment, uintptr_t begin, size_t count, int size_class)
{
    ferry_span_use *first = ferry_span_use_at(segment, begin);
    for (size_t i = 0; i < count; i++)
        first[i] = (ferry_span_use){size_class, (unsigned)i, count};
}

uintptr_t ferry_spans_take(size_t bytes, int size_class)
{
    if (bytes > (size_t)UINT32_MAX * FERRY_SPAN_BYTES)
        return 0;
    size_t count = (bytes + FERRY_SPAN_BYTES - 1) / FERRY_SPAN_BYTES;
    bytes = count * FERRY_SPAN_BYTES;
    if (!ferry_range_map_at_or_after(&by_size, bytes) && !grow(count))
        return 0;
    ferry_range run = remove_run(FERRY_OWNER(ferry_range_map_at_or_after(&by_size, bytes), free_run, size));
    if (run.begin + bytes < run.end)
        add_run(run.begin + bytes, run.end);
    mark_run(ferry_segment_of((void *)run.begin), run.begin, count, size_class);
    return run.begin;
}

uintptr_t ferry_spans_end(const ferry_segment *segment, uintptr_t address)
{
    const ferry_span_use *use = ferry_span_use_at(segment, address);
    uintptr_t span = address - (address - segment->begin) % FERRY_SPAN_BYTES;
    return span + (use->count - use->number) * FERRY_SPAN_BYTES;
}

void ferry_spans_give_back(const ferry_segment *segment, uintptr_t address)
{
    size_t count = ferry_span_use_at(segment, address)->count;
    uintptr_t end = ferry_spans_end(segment, address), begin = end - count * FERRY_SPAN_BYTES;
    mark_run(segment, begin, count, FERRY_SPAN_FREE);
    free_run *before = FERRY_OWNER(ferry_range_map_overlap(&by_place, begin - 1, begin), free_run, place);
    free_run *after = FERRY_OWNER(ferry_range_map_overlap(&by_place, end, end + 1), free_run, place);
    add_run(before ? remove_run(before).begin : begin, after ? remove_run(after).end : end);
}
