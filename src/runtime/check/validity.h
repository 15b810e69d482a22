/* validity.h: how writes and copies change which side holds the current value. Any thread may call. */
#ifndef FERRY_CHECK_VALIDITY_H
#define FERRY_CHECK_VALIDITY_H

#include "check/shadow.h"

/* The bytes become valid, and their other copies stale. */
void ferry_validity_write(uintptr_t begin, uintptr_t end, const ferry_cause *cause);
/* Stale bytes whose value equals the current one do no harm, and become valid. */
void ferry_validity_settle(uintptr_t begin, uintptr_t end);
/* So does a stale pointer that leads to the same data on its own side as the current one does on the other. */
void ferry_validity_settle_pointer(uintptr_t address);
/* Called after a back end has copied one run, whose source was settled before. */
void ferry_validity_copy(ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes);

#endif
