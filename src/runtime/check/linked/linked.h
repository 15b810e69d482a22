/* linked.h: how the checker's entry points are defined. Nothing else declares them. */
#ifndef FERRY_CHECK_LINKED_H
#define FERRY_CHECK_LINKED_H

#include "check/state.h"

#include <string.h>

#define ENTRY(result, name, parameters) \
    result name parameters;             \
    result name parameters

/* Starts the function that takes the program's calls of `name`. The original is __real_<name>.
 * The build lists each line that starts with WRAP for the linker. */
#define WRAP(name, result, parameters) \
    result __real_##name parameters;   \
    ENTRY(result, __wrap_##name, parameters)

#define CHECK(address, bytes, how) ferry_checker_access(address, bytes, how, __builtin_return_address(0))
#define CHECK_COPY(to, from, bytes) (CHECK(from, bytes, FERRY_ACCESS_READ), CHECK(to, bytes, FERRY_ACCESS_WRITE))

/* A wrapper's own call of a wrapped function would be checked too. */
size_t __real_strlen(const char *text);

/* With the terminator, if that is within `most` bytes. */
static inline size_t string_bytes(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    return length + (length < most);
}

/* Passes on the arguments of a function that takes up to 14 integers and pointers. */
#define WORDS                                                                                                \
    (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, \
     uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m, uintptr_t n)
#define SAME_WORDS (a, b, c, d, e, f, g, h, i, j, k, l, m, n)

/* A call of the OpenMP runtime after which a task may be complete, or that starts one which may depend on it. */
#define WRAP_TASK_POINT(name)            \
    WRAP(name, uintptr_t, WORDS)         \
    {                                    \
        ferry_checker_tasks_done();      \
        return __real_##name SAME_WORDS; \
    }

#endif
