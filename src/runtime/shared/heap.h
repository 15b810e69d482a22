/* heap.h: the allocator of shared memory. Any thread may call, and a block may be freed by another than took it. */
#ifndef FERRY_HEAP_H
#define FERRY_HEAP_H

#include <stddef.h>

enum { FERRY_HEAP_ALIGNMENT = 16 };

/* `alignment` is a power of two. Gives null, and sets errno, if the heap is exhausted. */
void *ferry_heap_allocate(size_t bytes, size_t alignment);
/* Takes null. A pointer that is not in a live part of the heap stops the program, with the name of `routine`. */
void ferry_heap_free(void *block, const char *routine);
/* How many bytes the block has room for. */
size_t ferry_heap_room(const void *block);

#endif
