/* long_rows.h: a row whose data is too large for the caches runs a cache line at a time. Its body is straight, and it
 * is the innermost of a kernel's nest. */
#ifndef FERRY_LONG_ROWS_H
#define FERRY_LONG_ROWS_H

#include "analysis/access.h"
#include "vectorise/row.h"

/* Like run_strips, these run from `next` on, and only if the nest is large. */
/* prefetch.c: null unless the row uses many arrays, or is a stencil. */
struct stmt *run_prefetching(const struct row *row);
/* streams.c: null unless it only overwrites what it writes, and that is a fair part of its traffic. It sets
 * `has_streamed`, after which the kernel must end with a fence. */
struct stmt *run_streaming(const struct row *row, struct symbol *has_streamed);

/* prefetch.c, for streams.c */
/* Each turn prefetches, runs `body` for `width` iterations, and then `after`. Null if vectors cannot. */
struct stmt *run_lines(const struct row *row, struct stmt *body, int width, struct stmt *after);
int count_prefetches(const struct row *row);
struct expr *outgrows(const struct row *row, long cache_bytes, long iteration_bytes);
/* The element's address in iteration `next`. */
struct expr *address_at_next(const struct row *row, const struct expr *element);
/* Whether the access walks along the row, at an address that can be computed ahead of the body, whatever that does. */
bool is_foreseeable(const struct row *row, const struct access *access);

#endif
