#include "device/output.h"

#include "base/entry.h"
#include "device/device.h"

#include <stdlib.h>
#include <unistd.h>

enum { CAPACITY_WORDS = 1 << 17, KIND_BITS = 8 };

static ferry_status empty_buffer(ferry_stream *stream, size_t words)
{
    static const ferry_output empty = {.capacity = CAPACITY_WORDS};
    uintptr_t buffer = stream->output->address;
    if (words)
        FERRY_TRY(ferry_stream_clear(stream, buffer + sizeof empty, words * sizeof(uint64_t)));
    ferry_transfer header = {
        .direction = FERRY_TO_DEVICE, .to = (void *)buffer, .from = &empty, .bytes = sizeof empty, .rows = 1};
    return ferry_stream_copy(stream, &header);
}

/* The pool may wait for streams, but takes no stream's `buffers_lock`. */
ferry_status ferry_output_buffer(ferry_stream *stream, ferry_size *address)
{
    if (!stream->output) {
        size_t bytes = sizeof(ferry_output) + CAPACITY_WORDS * sizeof(uint64_t);
        ferry_block *block = NULL;
        FERRY_TRY(ferry_pool_allocate(&stream->device->memory, bytes, stream, &block));
        stream->output = block;
        FERRY_TRY(empty_buffer(stream, CAPACITY_WORDS));
    }
    stream->has_output = true;
    *address = stream->output->address;
    return FERRY_OK;
}

static ferry_status fetch(ferry_stream *stream, size_t offset, void *to, size_t bytes)
{
    const void *from = (const void *)(stream->output->address + offset);
    ferry_transfer transfer = {.direction = FERRY_FROM_DEVICE, .to = to, .from = from, .bytes = bytes, .rows = 1};
    FERRY_TRY(ferry_stream_copy(stream, &transfer));
    return stream->device->backend->wait(stream->queue);
}

/* Of the many threads that may abort at once, the first speaks for all. */
static ferry_status print_records(const uint64_t *words, size_t count)
{
    for (size_t at = 0; at < count;) {
        uint64_t length = words[at] >> KIND_BITS;
        uint64_t kind = words[at] & ((1U << KIND_BITS) - 1);
        if (length == 0 || length > count - at)
            break;
        if (kind == FERRY_OUTPUT_EXIT) { /* exit handlers would wait for this queue */
            fflush(NULL);
            _exit((int)words[at + length - 1]);
        }
        if (kind == FERRY_OUTPUT_ABORT)
            fflush(stdout);
        ferry_output_format(kind == FERRY_OUTPUT_STDOUT ? stdout : stderr, words + at + 1, length - 1);
        if (kind == FERRY_OUTPUT_ABORT)
            return ferry_fail(FERRY_ABORTED, "a kernel aborted");
        at += length;
    }
    return FERRY_OK;
}

static ferry_status print_buffer(ferry_stream *stream)
{
    ferry_output header = {0};
    FERRY_TRY(fetch(stream, 0, &header, sizeof header));
    if (!header.used && !header.lost)
        return FERRY_OK;
    size_t count = header.used < CAPACITY_WORDS ? header.used : CAPACITY_WORDS;
    uint64_t *words = ferry_new(count * sizeof *words);
    ferry_status status = count ? fetch(stream, sizeof header, words, count * sizeof *words) : FERRY_OK;
    if (status == FERRY_OK)
        status = print_records(words, count);
    free(words);
    FERRY_TRY(status);
    if (header.lost) {
        ferry_fail(FERRY_NO_MEMORY, "%u messages from kernels did not fit the output buffer, and are lost",
                   header.lost);
        ferry_warn(NULL, stream->device);
    }
    return empty_buffer(stream, count);
}

ferry_status ferry_output_flush(ferry_stream *stream)
{
    pthread_mutex_lock(&stream->buffers_lock);
    ferry_status status = stream->has_output ? print_buffer(stream) : FERRY_OK;
    stream->has_output = false;
    pthread_mutex_unlock(&stream->buffers_lock);
    return status;
}
