/* spans.h: the shared heap's large pieces. Segments are cut into spans, and given out as runs of them.
 * The records are kept outside shared memory, so devices never move them. One thread calls at a time. */
#ifndef FERRY_SPANS_H
#define FERRY_SPANS_H

#include "device/segments.h"

enum { FERRY_SPAN_BYTES = 1 << 16, FERRY_SPAN_FREE = 0, FERRY_SPAN_WHOLE = -1 };

/* A segment's directory has one for each span. */
typedef struct ferry_span_use {
    int size_class;  /* positive if the span is cut into small blocks of that class */
    unsigned number; /* within its run */
    size_t count;    /* of spans in the run */
} ferry_span_use;

static inline ferry_span_use *ferry_span_use_at(const ferry_segment *segment, uintptr_t address)
{
    return (ferry_span_use *)segment->directory + (address - segment->begin) / FERRY_SPAN_BYTES;
}

/* Gives the address of a run that holds `bytes`, or 0 if the heap is exhausted. */
uintptr_t ferry_spans_take(size_t bytes, int size_class);
/* Both take any address in a run. */
void ferry_spans_give_back(const ferry_segment *segment, uintptr_t address);
uintptr_t ferry_spans_end(const ferry_segment *segment, uintptr_t address);

#endif
