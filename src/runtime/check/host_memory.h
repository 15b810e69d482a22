/* host_memory.h: memory that is certainly the host's. A kernel on sim rightly uses much that is not mapped, such as its
 * own stack, strings and libc's data, so only what is listed here counts against it. Any thread may call. */
#ifndef FERRY_CHECK_HOST_MEMORY_H
#define FERRY_CHECK_HOST_MEMORY_H

#include "check/places.h"

void ferry_host_memory_add(uintptr_t begin, size_t bytes, const void *allocator);
void ferry_host_memory_remove(uintptr_t begin);
/* As if removed, but a clause that names it later is reported. False if the block is not worth keeping; else it is
 * freed here, once others have followed. */
bool ferry_host_memory_quarantine(uintptr_t begin, const void *freer);
/* Stops the program if a clause's section leaves its array or its block, or if that was freed. */
void ferry_host_memory_check(const ferry_variable *section, size_t array_bytes);

typedef struct ferry_stretch {
    uintptr_t begin, end;
    bool is_hosts;
    const void *allocator; /* or null */
} ferry_stretch;

/* Addresses around `address` with one answer. The stack above `launcher`, if that is not 0, is the host's. */
ferry_stretch ferry_host_memory_at(uintptr_t address, uintptr_t launcher);

#endif
