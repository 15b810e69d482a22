/* heap.c: small blocks come in classes of size. Each thread cuts them from spans of its own, and keeps those that it
 * frees, so that neither takes a lock. What a thread has too many of, or leaves behind, goes to a common store. */
#include "shared/heap.h"

#include "base/entry.h"
#include "check/checker.h"
#include "shared/spans.h"

#include <errno.h>
#include <ferry.h>
#include <stdlib.h>

/* The classes step by 16 bytes up to 128, and from there by a quarter of each power of two. Class 0 is unused. */
enum { EVEN_CLASSES = 8, EVEN_BYTES = 128, STEPS = 4, CLASSES = 41, LARGEST_SMALL = 1 << 15 };

typedef struct free_block {
    struct free_block *next;
} free_block;

/* Blocks of one class: a list of freed ones, and the uncut rest of a span. */
typedef struct supply {
    free_block *freed;
    size_t freed_bytes;
    uintptr_t uncut, end;
} supply;

typedef struct stored_supply {
    supply blocks;
    struct stored_supply *next;
} stored_supply;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the store and the spans */
static stored_supply *store[CLASSES];
static pthread_key_t at_thread_exit;
static _Thread_local supply *own; /* one for each class */

static int class_of(size_t bytes)
{
    if (bytes <= EVEN_BYTES)
        return bytes ? (int)((bytes + FERRY_HEAP_ALIGNMENT - 1) / FERRY_HEAP_ALIGNMENT) : 1;
    int doublings = __builtin_clzl(EVEN_BYTES) - __builtin_clzl(bytes - 1);
    size_t step = (size_t)(EVEN_BYTES / STEPS) << doublings;
    return EVEN_CLASSES + doublings * STEPS + (int)((bytes - 1) / step) - STEPS + 1;
}

static size_t bytes_of(int size_class)
{
    if (size_class <= EVEN_CLASSES)
        return (size_t)size_class * FERRY_HEAP_ALIGNMENT;
    int past = size_class - EVEN_CLASSES - 1;
    return (size_t)(EVEN_BYTES / STEPS * (STEPS + 1 + past % STEPS)) << past / STEPS;
}

static void lock_heap(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_heap(void)
{
    pthread_mutex_unlock(&lock);
}

static void put_in_store(supply *blocks, int size_class)
{
    stored_supply *stored = ferry_new(sizeof *stored);
    lock_heap();
    *stored = (stored_supply){*blocks, store[size_class]};
    store[size_class] = stored;
    unlock_heap();
    *blocks = (supply){0};
}

static void leave_supplies(void *unused)
{
    (void)unused;
    for (int size_class = 1; size_class < CLASSES; size_class++)
        if (own[size_class].freed || own[size_class].uncut < own[size_class].end)
            put_in_store(&own[size_class], size_class);
    free(own);
    own = NULL;
}

static void start_heap(void)
{
    pthread_key_create(&at_thread_exit, leave_supplies);
    pthread_atfork(lock_heap, unlock_heap, unlock_heap);
}

static supply *own_supply(int size_class)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!own) {
        pthread_once(&once, start_heap);
        own = ferry_new(CLASSES * sizeof *own);
        pthread_setspecific(at_thread_exit, own);
    }
    return &own[size_class];
}

static bool refill(supply *blocks, int size_class)
{
    lock_heap();
    stored_supply *stored = store[size_class];
    uintptr_t span = stored ? 0 : ferry_spans_take(FERRY_SPAN_BYTES, size_class);
    if (stored) {
        store[size_class] = stored->next;
        *blocks = stored->blocks;
    } else if (span) {
        *blocks = (supply){.uncut = span, .end = span + FERRY_SPAN_BYTES - FERRY_SPAN_BYTES % bytes_of(size_class)};
    }
    unlock_heap();
    bool is_filled = stored || span;
    free(stored);
    return is_filled;
}

static void *allocate_small(int size_class)
{
    supply *blocks = own_supply(size_class);
    if (!blocks->freed && blocks->uncut == blocks->end && !refill(blocks, size_class))
        return NULL;
    free_block *block = blocks->freed;
    if (block) {
        blocks->freed = block->next;
        blocks->freed_bytes -= bytes_of(size_class);
        return block;
    }
    block = (free_block *)blocks->uncut;
    blocks->uncut += bytes_of(size_class);
    return block;
}

static void *allocate_large(size_t bytes, size_t alignment)
{
    size_t slack = alignment > FERRY_SHARED_PAGE ? alignment : 0;
    if (bytes > SIZE_MAX - slack)
        return NULL;
    lock_heap();
    uintptr_t run = ferry_spans_take(bytes + slack, FERRY_SPAN_WHOLE);
    unlock_heap();
    return (void *)((run + alignment - 1) & -alignment);
}

void *ferry_heap_allocate(size_t bytes, size_t alignment)
{
    /* Spans start on a page, so a block whose size is a power of two is aligned to that, up to a page. */
    if (alignment > FERRY_HEAP_ALIGNMENT && bytes <= LARGEST_SMALL) {
        size_t power = alignment;
        while (power < bytes)
            power *= 2;
        bytes = power;
    }
    bool is_small = bytes <= LARGEST_SMALL && alignment <= FERRY_SHARED_PAGE;
    void *block = is_small ? allocate_small(class_of(bytes)) : allocate_large(bytes, alignment);
    if (!block)
        errno = ENOMEM;
    else if (ferry_checking)
        ferry_checker_shared_block(block, bytes);
    return block;
}

static _Noreturn void reject(const void *block, const char *routine, const char *fault)
{
    ferry_fail(FERRY_INVALID, "%p %s", block, fault);
    ferry_stop(FERRY_ROUTINE_SITE(routine), NULL);
}

static void free_small(free_block *block, int size_class, const char *routine)
{
    supply *blocks = own_supply(size_class);
    if (block == blocks->freed)
        reject(block, routine, "was freed already");
    if (blocks->freed_bytes >= (size_t)2 * FERRY_SPAN_BYTES)
        put_in_store(blocks, size_class);
    block->next = blocks->freed;
    blocks->freed = block;
    blocks->freed_bytes += bytes_of(size_class);
}

void ferry_heap_free(void *block, const char *routine)
{
    if (!block)
        return;
    const ferry_segment *segment = ferry_segment_of(block);
    if (!segment)
        reject(block, routine, "is not in shared memory");
    int size_class = ferry_span_use_at(segment, (uintptr_t)block)->size_class;
    if (size_class == FERRY_SPAN_FREE)
        reject(block, routine, "was freed already");
    if (size_class != FERRY_SPAN_WHOLE) {
        free_small(block, size_class, routine);
        return;
    }
    lock_heap();
    ferry_spans_give_back(segment, (uintptr_t)block);
    unlock_heap();
}

size_t ferry_heap_room(const void *block)
{
    const ferry_segment *segment = ferry_segment_of(block);
    int size_class = ferry_span_use_at(segment, (uintptr_t)block)->size_class;
    return size_class > 0 ? bytes_of(size_class) : ferry_spans_end(segment, (uintptr_t)block) - (uintptr_t)block;
}

FERRY_API void *ferry_shared_malloc(size_t bytes)
{
    return ferry_heap_allocate(bytes, FERRY_HEAP_ALIGNMENT);
}

FERRY_API void ferry_shared_free(void *pointer)
{
    ferry_heap_free(pointer, "ferry_shared_free");
}
