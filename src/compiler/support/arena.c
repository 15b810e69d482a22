#include "support/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under ASan, what is not handed out is poisoned, and a gap follows each allocation. */
#ifdef FERRY_SANITIZERS
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 1 };
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes)
enum { GAP_BYTES = 0 };
#endif

enum { BLOCK_BYTES = 1 << 18 };

struct arena_block {
    struct arena_block *previous;
    size_t used, capacity;
    alignas(max_align_t) char data[];
};

static struct arena_block *newest;

static void add_block(size_t capacity)
{
    struct arena_block *block = calloc(1, sizeof *block + capacity);
    if (!block) {
        fputs("ferrycc: error: out of memory\n", stderr);
        exit(1);
    }
    ASAN_POISON_MEMORY_REGION(block->data, capacity);
    block->previous = newest;
    block->capacity = capacity;
    newest = block;
}

void *arena_allocate(size_t bytes)
{
    size_t room = (bytes + GAP_BYTES + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!newest || newest->capacity - newest->used < room)
        add_block(room > BLOCK_BYTES ? room : BLOCK_BYTES);
    void *memory = newest->data + newest->used;
    newest->used += room;
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_copy(const void *data, size_t bytes)
{
    void *copy = arena_allocate(bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_string(const char *text, size_t length)
{
    return memcpy(arena_allocate(length + 1), text, length);
}

char *arena_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(bytes);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

struct arena_block *arena_mark(void)
{
    add_block(0);
    return newest;
}

void arena_release(struct arena_block *mark)
{
    while (newest != mark) {
        struct arena_block *previous = newest->previous;
        free(newest);
        newest = previous;
    }
}

void *list_grow(void *items, int count, int *capacity, size_t item_bytes)
{
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 2;
    void *grown = arena_allocate((size_t)*capacity * item_bytes);
    return count ? memcpy(grown, items, (size_t)count * item_bytes) : grown;
}
