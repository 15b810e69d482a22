/* lines.h: a row whose data is too large for the caches runs a cache line at a time. */
#ifndef FERRY_LINES_H
#define FERRY_LINES_H

#include "schedule/lanes/lanes.h"

/* The innermost dimension of a kernel's loop. Its body is tidy and straight. */
struct long_row {
    const struct options *options;
    const struct dimension *range;
    struct symbol *next;
    struct stmt *body;
    private_list reductions;
    struct expr *iterations; /* of the whole nest */
    bool needs_strips;       /* the host compiler would vectorise it badly */
};

/* Like run_strips, these run from `next` on, and only if the nest is large. */
/* lines.c: null unless the row uses many arrays, or is a stencil. */
struct stmt *run_prefetching(const struct long_row *row);
/* streams.c: null unless it only overwrites what it writes, and that is a fair part of its traffic. */
struct stmt *run_streaming(const struct long_row *row);

/* lines.c, for streams.c */
/* Each turn prefetches, runs `body` for `width` iterations, and then `after`. Null if vectors cannot. */
struct stmt *run_lines(const struct long_row *row, struct stmt *body, int width, struct stmt *after);
int count_prefetches(const struct long_row *row);
struct expr *outgrows_caches(const struct long_row *row, long iteration_bytes);
/* The element's address in iteration `next`. */
struct expr *address_at_next(const struct long_row *row, const struct expr *element);
/* Whether the access walks along the row, at an address that can be computed ahead of the body, whatever that does. */
bool is_foreseeable(const struct long_row *row, const struct access *access);

#endif
