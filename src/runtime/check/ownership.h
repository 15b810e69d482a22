/* ownership.h: the host memory that asynchronous copies own until the program waits for them. Any thread may call.
 * Under the checker every copy is done at once, so that a finding does not depend on timing. */
#ifndef FERRY_CHECK_OWNERSHIP_H
#define FERRY_CHECK_OWNERSHIP_H

#include "check/findings.h"

/* Queues and marks are both points in time, known by their handles. Only those that were added count. */
void ferry_ownership_add_point(const void *point);
void ferry_ownership_remove_point(const void *point);
/* Reaching `later` means from now on that all that is now before `earlier` is done. */
void ferry_ownership_order(const void *later, const void *earlier);
void ferry_ownership_reach(const void *point);

void ferry_ownership_copy(const void *queue, const ferry_transfer *transfer);
/* Reports a host access that an unfinished copy forbids. */
void ferry_ownership_check(const ferry_access *access);

#endif
