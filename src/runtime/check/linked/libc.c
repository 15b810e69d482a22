/* libc.c: the C library's functions that read or write the program's data in bulk, and its heap. */
#include "check/linked/linked.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

WRAP(memcpy, void *, (void *to, const void *from, size_t bytes))
{
    CHECK_COPY(to, from, bytes);
    return __real_memcpy(to, from, bytes);
}

WRAP(memmove, void *, (void *to, const void *from, size_t bytes))
{
    CHECK_COPY(to, from, bytes);
    return __real_memmove(to, from, bytes);
}

WRAP(memset, void *, (void *to, int value, size_t bytes))
{
    CHECK(to, bytes, FERRY_ACCESS_WRITE);
    return __real_memset(to, value, bytes);
}

/* clang 16 and later call these where they would have inlined the function, as to assign a struct. */
ENTRY(void *, __tsan_memcpy, (void *to, const void *from, size_t bytes))
{
    CHECK(from, bytes, FERRY_ACCESS_READ | FERRY_ACCESS_STRUCT);
    CHECK(to, bytes, FERRY_ACCESS_WRITE);
    return __real_memcpy(to, from, bytes);
}

void *__tsan_memmove(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));
void *__tsan_memset(void *, int, size_t) __attribute__((alias("__wrap_memset")));

WRAP(memcmp, int, (const void *left, const void *right, size_t bytes))
{
    CHECK(left, bytes, FERRY_ACCESS_READ);
    CHECK(right, bytes, FERRY_ACCESS_READ);
    return __real_memcmp(left, right, bytes);
}

WRAP(mempcpy, void *, (void *to, const void *from, size_t bytes))
{
    CHECK_COPY(to, from, bytes);
    return __real_mempcpy(to, from, bytes);
}

WRAP(bcopy, void, (const void *from, void *to, size_t bytes))
{
    CHECK_COPY(to, from, bytes);
    __real_bcopy(from, to, bytes);
}

WRAP(bzero, void, (void *to, size_t bytes))
{
    CHECK(to, bytes, FERRY_ACCESS_WRITE);
    __real_bzero(to, bytes);
}

WRAP(qsort, void, (void *items, size_t count, size_t size, int (*compare)(const void *, const void *)))
{
    CHECK(items, count * size, FERRY_ACCESS_READ | FERRY_ACCESS_WRITE | FERRY_ACCESS_STRUCT);
    __real_qsort(items, count, size, compare);
}

WRAP(fwrite, size_t, (const void *data, size_t size, size_t count, FILE *file))
{
    CHECK(data, size * count, FERRY_ACCESS_READ);
    return __real_fwrite(data, size, count, file);
}

WRAP(fread, size_t, (void *data, size_t size, size_t count, FILE *file))
{
    count = __real_fread(data, size, count, file);
    CHECK(data, size * count, FERRY_ACCESS_WRITE);
    return count;
}

#define WRAP_OUTPUT(name, parameters, arguments) \
    WRAP(name, ssize_t, parameters)              \
    {                                            \
        CHECK(data, bytes, FERRY_ACCESS_READ);   \
        return __real_##name arguments;          \
    }

#define WRAP_INPUT(name, parameters, arguments)                         \
    WRAP(name, ssize_t, parameters)                                     \
    {                                                                   \
        ssize_t count = __real_##name arguments;                        \
        CHECK(data, count > 0 ? (size_t)count : 0, FERRY_ACCESS_WRITE); \
        return count;                                                   \
    }

WRAP_OUTPUT(write, (int file, const void *data, size_t bytes), (file, data, bytes))
WRAP_OUTPUT(pwrite, (int file, const void *data, size_t bytes, off_t at), (file, data, bytes, at))
WRAP_OUTPUT(pwrite64, (int file, const void *data, size_t bytes, off64_t at), (file, data, bytes, at))
WRAP_INPUT(read, (int file, void *data, size_t bytes), (file, data, bytes))
WRAP_INPUT(pread, (int file, void *data, size_t bytes, off_t at), (file, data, bytes, at))
WRAP_INPUT(pread64, (int file, void *data, size_t bytes, off64_t at), (file, data, bytes, at))
WRAP_INPUT(getrandom, (void *data, size_t bytes, unsigned flags), (data, bytes, flags))

#define WRAP_SPLIT(name, real, part_type)                       \
    WRAP(name, real, (real value, __typeof__(part_type) *part)) \
    {                                                           \
        CHECK(part, sizeof *part, FERRY_ACCESS_WRITE);          \
        return __real_##name(value, part);                      \
    }

#define WRAP_SINCOS(name, real)                                                      \
    WRAP(name, void, (real angle, __typeof__(real) *sine, __typeof__(real) *cosine)) \
    {                                                                                \
        CHECK(sine, sizeof *sine, FERRY_ACCESS_WRITE);                               \
        CHECK(cosine, sizeof *cosine, FERRY_ACCESS_WRITE);                           \
        __real_##name(angle, sine, cosine);                                          \
    }

WRAP_SPLIT(modf, double, double)
WRAP_SPLIT(modff, float, float)
WRAP_SPLIT(frexp, double, int)
WRAP_SPLIT(frexpf, float, int)
WRAP_SINCOS(sincos, double)
WRAP_SINCOS(sincosf, float)

static void *obtained(void *memory, size_t bytes, const void *code)
{
    ferry_checker_obtained(memory, bytes, code);
    return memory;
}

WRAP(malloc, void *, (size_t bytes))
{
    return obtained(__real_malloc(bytes), bytes, __builtin_return_address(0));
}

WRAP(calloc, void *, (size_t count, size_t size))
{
    return obtained(__real_calloc(count, size), count * size, __builtin_return_address(0));
}

WRAP(aligned_alloc, void *, (size_t alignment, size_t bytes))
{
    return obtained(__real_aligned_alloc(alignment, bytes), bytes, __builtin_return_address(0));
}

WRAP(posix_memalign, int, (void **out, size_t alignment, size_t bytes))
{
    int failure = __real_posix_memalign(out, alignment, bytes);
    obtained(failure ? NULL : *out, bytes, __builtin_return_address(0));
    return failure;
}

WRAP(realloc, void *, (void *memory, size_t bytes))
{
    ferry_checker_freeing(memory, malloc_usable_size(memory), false, __builtin_return_address(0));
    return obtained(__real_realloc(memory, bytes), bytes, __builtin_return_address(0));
}

WRAP(free, void, (void *memory))
{
    if (!ferry_checker_freeing(memory, malloc_usable_size(memory), true, __builtin_return_address(0)))
        __real_free(memory);
}
