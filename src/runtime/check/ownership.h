/* ownership.h: the host memory that asynchronous copies and kernels own until the program waits for them. Any thread
 * may call. Under the checker every copy is done at once, so that a finding does not depend on timing. */
#ifndef FERRY_CHECK_OWNERSHIP_H
#define FERRY_CHECK_OWNERSHIP_H

#include "check/findings.h"

/* Queues and marks are both points in time, known by their handles. Only those that were added count.
 * A synchronous queue finishes its copies, and what it follows, at once; CUDA leaves kernels running there. */
void ferry_ownership_add_point(const void *point, bool is_synchronous);
void ferry_ownership_remove_point(const void *point);
/* Reaching `later` means from now on that all that is now before `earlier` is done. */
void ferry_ownership_order(const void *later, const void *earlier);
void ferry_ownership_reach(const void *point);

void ferry_ownership_copy(const void *queue, const ferry_transfer *transfer);
/* The point at which the work that this thread now gives to `queue` is done. */
const void *ferry_ownership_point_of(const void *queue);
/* A kernel has written shared memory in [begin, end). */
void ferry_ownership_kernel(const void *point, uintptr_t begin, uintptr_t end);
/* Reports a host access that unfinished work forbids. */
void ferry_ownership_check(const ferry_access *access);

#endif
