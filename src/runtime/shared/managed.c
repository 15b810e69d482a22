#include "shared/managed.h"

#include "device/segments.h"
#include "shared/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

void ferry_managed_start(void)
{
    ferry_memory_is_unified = true;
}

FERRY_UNSANITIZED int ferry_managed_owns(const void *block)
{
    return ferry_segment_of(block) != NULL;
}

void *ferry_managed_malloc(size_t bytes)
{
    return ferry_heap_allocate(bytes, FERRY_HEAP_ALIGNMENT);
}

/* A product that overflows is more than any heap has. */
static size_t product(size_t count, size_t bytes)
{
    return __builtin_mul_overflow(count, bytes, &bytes) ? SIZE_MAX : bytes;
}

void *ferry_managed_calloc(size_t count, size_t bytes)
{
    void *block = ferry_managed_malloc(product(count, bytes));
    return block ? memset(block, 0, count * bytes) : NULL;
}

/* A block that grows by small steps gets room for more, so that it is not copied at each. */
static void *allocate_replacement(size_t bytes, size_t room)
{
    size_t ample = room + room / 2;
    void *block = bytes > room && bytes < ample ? ferry_managed_malloc(ample) : NULL;
    return block ? block : ferry_managed_malloc(bytes);
}

void *ferry_managed_realloc(void *block, size_t bytes)
{
    if (block && !bytes) {
        ferry_managed_free(block);
        return NULL;
    }
    size_t room = ferry_managed_malloc_usable_size(block);
    if (ferry_shared_holds(block) && bytes <= room && bytes >= room / 2)
        return block;
    void *moved = allocate_replacement(bytes, room);
    if (moved && block) {
        memcpy(moved, block, bytes < room ? bytes : room);
        ferry_managed_free(block);
    }
    return moved;
}

void *ferry_managed_reallocarray(void *block, size_t count, size_t bytes)
{
    return ferry_managed_realloc(block, product(count, bytes));
}

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

void *ferry_managed_aligned_alloc(size_t alignment, size_t bytes)
{
    if (is_power_of_two(alignment))
        return ferry_heap_allocate(bytes, alignment);
    errno = EINVAL;
    return NULL;
}

void *ferry_managed_memalign(size_t alignment, size_t bytes)
{
    return ferry_managed_aligned_alloc(alignment, bytes);
}

void *ferry_managed_valloc(size_t bytes)
{
    return ferry_heap_allocate(bytes, FERRY_SHARED_PAGE);
}

int ferry_managed_posix_memalign(void **out, size_t alignment, size_t bytes)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *block = ferry_heap_allocate(bytes, alignment);
    if (block)
        *out = block;
    return block ? 0 : ENOMEM;
}

char *ferry_managed_strdup(const char *text)
{
    return ferry_managed_strndup(text, strlen(text));
}

char *ferry_managed_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = ferry_managed_calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

size_t ferry_managed_malloc_usable_size(void *block)
{
    return ferry_shared_holds(block) ? ferry_heap_room(block) : malloc_usable_size(block);
}

void ferry_managed_free(void *block)
{
    if (ferry_shared_holds(block))
        ferry_heap_free(block, "free");
    else
        free(block);
}
