/* output.h: what GPU kernels print. Each stream has a buffer, laid out as ferry_output describes. */
#ifndef FERRY_OUTPUT_H
#define FERRY_OUTPUT_H

#include "device/stream.h"

#include <stdio.h>

/* The caller holds the stream's `buffers_lock` until it has enqueued the kernel that prints. */
ferry_status ferry_output_buffer(ferry_stream *stream, ferry_size *address);
/* Waits for the stream, prints its buffer and empties it. Fails if a kernel aborted. */
ferry_status ferry_output_flush(ferry_stream *stream);

/* Prints one record's items: a format, then its arguments. The words need not be well formed. */
void ferry_output_format(FILE *file, const uint64_t *items, size_t words);

#endif
