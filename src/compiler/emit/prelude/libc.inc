// The parts of the C and OpenMP libraries that keep state. See emit/gpu_library.c.
#ifndef FERRY_HAS_LIBC
#define FERRY_HAS_LIBC
#define FERRY_WORDS FERRY_GLOBAL unsigned long *
#define FERRY_OWN_NUMBER ((unsigned)FERRY_GANG * FERRY_BLOCK_THREADS + FERRY_THREAD)

// ---- Random numbers. Those with a state argument give the host's sequences. ----

FERRY_FUNCTION int ferry_rand_r(FERRY_GLOBAL void *state)
{
    unsigned seed = *(FERRY_GLOBAL unsigned *)state, bits = 0;
    for (int part = 0; part < 3; part++) {
        seed = seed * 1103515245 + 12345;
        bits = bits << 10 | (seed >> 16 & (part ? 1023 : 2047));
    }
    *(FERRY_GLOBAL unsigned *)state = seed;
    return (int)bits;
}

FERRY_FUNCTION unsigned long ferry_next48(FERRY_GLOBAL void *state)
{
    FERRY_GLOBAL unsigned short *parts = (FERRY_GLOBAL unsigned short *)state;
    unsigned long x = ((unsigned long)parts[2] << 32 | (unsigned long)parts[1] << 16 | parts[0]) * 0x5deece66dUL + 11;
    for (int part = 0; part < 3; part++)
        parts[part] = (unsigned short)(x >> 16 * part);
    return x & 0xffffffffffffUL;
}

FERRY_FUNCTION unsigned long ferry_mix(unsigned long x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ x >> 27) * 0x94d049bb133111ebUL;
    return x ^ x >> 31;
}

// A stream is a hash of a counter. Threads beyond the table's size share counters, and still get distinct values.
#define FERRY_STREAM (FERRY_OWN_NUMBER % 65536)
FERRY_FUNCTION unsigned long ferry_draw48(FERRY_WORDS counters)
{
    return ferry_mix(ferry_mix(FERRY_STREAM + 1) + ferry_add_8(counters + FERRY_STREAM, 1) * 0x9e3779b97f4a7c15UL) >> 16;
}

FERRY_FUNCTION void ferry_srand(FERRY_WORDS counters, long seed) { counters[FERRY_STREAM] = ferry_mix(seed); }
#define ferry_srand48 ferry_srand
#define ferry_srandom ferry_srand
#define ferry_erand48(state) (ferry_next48(state) / 281474976710656.0)
#define ferry_nrand48(state) ((long)(ferry_next48(state) >> 17))
#define ferry_jrand48(state) ((long)(int)(ferry_next48(state) >> 16))
#define ferry_drand48(counters) (ferry_draw48(counters) / 281474976710656.0)
#define ferry_lrand48(counters) ((long)(ferry_draw48(counters) >> 17))
#define ferry_mrand48(counters) ((long)(int)(ferry_draw48(counters) >> 16))
#define ferry_random ferry_lrand48
#define ferry_rand(counters) ((int)ferry_lrand48(counters))

// ---- The heap: see ferry_gpu_heap. Blocks have sizes that are powers of two, and a free list for each. ----

// A list's head is a block's offset in units of 16 bytes, under a count of changes, so that a stale swap fails.
#define FERRY_HEAD(old, unit) ((((old) >> 32) + 1) << 32 | (unit))
#define FERRY_PEEK(word) (*(volatile FERRY_WORDS)(word))

FERRY_FUNCTION unsigned long ferry_take_block(FERRY_WORDS heap, int order)
{
    for (unsigned long head; (unsigned)(head = FERRY_PEEK(heap + 2 + order));) {
        ferry_fence();
        unsigned next = (unsigned)FERRY_PEEK(heap + 2 * (head & 0xffffffff));
        if (ferry_swap_8(heap + 2 + order, head, FERRY_HEAD(head, next)) == head)
            return head & 0xffffffff;
    }
    for (unsigned long used; (used = FERRY_PEEK(heap)) + (1UL << order) <= heap[1];)
        if (ferry_swap_8(heap, used, used + (1UL << order)) == used)
            return used / 16;
    return 0;
}

// The two words before the result hold its block's offset and order.
FERRY_FUNCTION FERRY_GLOBAL void *ferry_aligned_alloc(FERRY_WORDS heap, unsigned long alignment, unsigned long bytes)
{
    alignment = alignment < 16 ? 16 : alignment;
    if (bytes > heap[1] || alignment > heap[1])
        return 0;
    int order = 64 - ferry_clzl(bytes + alignment - 1);
    unsigned long unit = ferry_take_block(heap, order);
    if (!unit)
        return 0;
    FERRY_WORDS data = (FERRY_WORDS)(((unsigned long)(heap + 2 * unit) + 16 + alignment - 1) & -alignment);
    data[-2] = unit;
    data[-1] = order;
    return data;
}

FERRY_FUNCTION void ferry_free(FERRY_WORDS heap, FERRY_GLOBAL void *data)
{
    if ((unsigned long)data - (unsigned long)heap > heap[1])
        return;
    unsigned long unit = ((FERRY_WORDS)data)[-2], order = ((FERRY_WORDS)data)[-1], head;
    do {
        head = FERRY_PEEK(heap + 2 + order);
        FERRY_PEEK(heap + 2 * unit) = head & 0xffffffff;
        ferry_fence();
    } while (ferry_swap_8(heap + 2 + order, head, FERRY_HEAD(head, unit)) != head);
}

FERRY_FUNCTION FERRY_GLOBAL void *ferry_aligned_calloc(FERRY_WORDS heap, unsigned long alignment, unsigned long count, unsigned long size)
{
    FERRY_GLOBAL void *data = size && count > heap[1] / size ? 0 : ferry_aligned_alloc(heap, alignment, count * size);
    return data ? ferry_memset(data, 0, count * size) : data;
}

FERRY_FUNCTION FERRY_GLOBAL void *ferry_aligned_realloc(FERRY_WORDS heap, unsigned long alignment, FERRY_GLOBAL void *old, unsigned long bytes)
{
    FERRY_GLOBAL void *data = bytes || !old ? ferry_aligned_alloc(heap, alignment, bytes) : 0;
    if (old && data) {
        unsigned long room = (unsigned long)(heap + 2 * ((FERRY_WORDS)old)[-2]) + (1UL << ((FERRY_WORDS)old)[-1]) - (unsigned long)old;
        ferry_memmove(data, old, room < bytes ? room : bytes);
    }
    if (data || !bytes)
        ferry_free(heap, old);
    return data;
}
#define ferry_malloc(heap, bytes) ferry_aligned_alloc(heap, 0, bytes)
#define ferry_calloc(heap, count, size) ferry_aligned_calloc(heap, 0, count, size)
#define ferry_realloc(heap, old, bytes) ferry_aligned_realloc(heap, 0, old, bytes)

// ---- OpenMP's allocators. All use that heap, so a handle holds only an alignment, above the predefined ones. ----

FERRY_FUNCTION unsigned long ferry_omp_init_allocator(unsigned long space, int count, FERRY_GLOBAL void *traits)
{
    unsigned long alignment = 1;
    for (int i = 0; i < count; i++)
        if (((FERRY_GLOBAL int *)traits)[4 * i] == 2) // omp_atk_alignment
            alignment = ((FERRY_WORDS)traits)[2 * i + 1];
    return alignment << 8;
}
#define FERRY_ALIGNMENT(allocator, least) ferry_max_ulong((unsigned long)(allocator) >> 8, least)
#define ferry_omp_destroy_allocator(allocator) ((void)(allocator))
#define ferry_omp_aligned_alloc(heap, least, bytes, allocator) ferry_aligned_alloc(heap, FERRY_ALIGNMENT(allocator, least), bytes)
#define ferry_omp_aligned_calloc(heap, least, count, size, allocator) ferry_aligned_calloc(heap, FERRY_ALIGNMENT(allocator, least), count, size)
#define ferry_omp_alloc(heap, bytes, allocator) ferry_omp_aligned_alloc(heap, 0, bytes, allocator)
#define ferry_omp_calloc(heap, count, size, allocator) ferry_omp_aligned_calloc(heap, 0, count, size, allocator)
#define ferry_omp_realloc(heap, old, bytes, allocator, old_allocator) ferry_aligned_realloc(heap, FERRY_ALIGNMENT(allocator, 0), old, bytes)
#define ferry_omp_free(heap, data, allocator) ferry_free(heap, data)

// ---- OpenMP's locks. A nestable one holds its owner's number, from 1, and then its count. ----

FERRY_FUNCTION int ferry_try_lock(FERRY_GLOBAL void *lock, unsigned owner)
{
    if (*(volatile FERRY_GLOBAL unsigned *)lock || ferry_swap_4(lock, 0, owner))
        return 0;
    ferry_fence();
    return 1;
}

FERRY_FUNCTION void ferry_omp_unset_lock(FERRY_GLOBAL void *lock)
{
    ferry_fence();
    *(volatile FERRY_GLOBAL unsigned *)lock = 0;
}

FERRY_FUNCTION int ferry_omp_test_nest_lock(FERRY_GLOBAL void *lock)
{
    volatile FERRY_GLOBAL unsigned *words = (volatile FERRY_GLOBAL unsigned *)lock;
    if (words[0] == FERRY_OWN_NUMBER + 1)
        return (int)(words[1] = words[1] + 1);
    return ferry_try_lock(lock, FERRY_OWN_NUMBER + 1) ? (int)(words[1] = 1) : 0;
}

FERRY_FUNCTION void ferry_omp_unset_nest_lock(FERRY_GLOBAL void *lock)
{
    volatile FERRY_GLOBAL unsigned *words = (volatile FERRY_GLOBAL unsigned *)lock;
    unsigned count = words[1] - 1;
    words[1] = count;
    if (!count)
        ferry_omp_unset_lock(lock);
}

FERRY_FUNCTION void ferry_omp_set_lock(FERRY_GLOBAL void *lock) { while (!ferry_try_lock(lock, 1)); }
FERRY_FUNCTION void ferry_omp_set_nest_lock(FERRY_GLOBAL void *lock) { while (!ferry_omp_test_nest_lock(lock)); }
#define ferry_omp_test_lock(lock) ferry_try_lock(lock, 1)
#define ferry_omp_init_lock ferry_omp_unset_lock
#define ferry_omp_init_nest_lock ferry_omp_unset_lock
#define ferry_omp_init_lock_with_hint(lock, hint) ferry_omp_unset_lock(lock)
#define ferry_omp_init_nest_lock_with_hint(lock, hint) ferry_omp_unset_lock(lock)
#define ferry_omp_destroy_lock(lock) ((void)(lock))
#define ferry_omp_destroy_nest_lock(lock) ((void)(lock))
#endif
