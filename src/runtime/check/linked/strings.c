/* strings.c: the C library's functions that read or write strings. */
#include "check/linked/linked.h"

#include <stdio.h>
#include <string.h>

static size_t compared_bytes(const char *left, const char *right, size_t most)
{
    size_t same = 0;
    while (same < most && left[same] && left[same] == right[same])
        same++;
    return same + (same < most);
}

#define READS(text, bytes) CHECK(text, bytes, FERRY_ACCESS_READ)
#define WRITES(text, bytes) CHECK(text, bytes, FERRY_ACCESS_WRITE)
#define WHOLE(text) (__real_strlen(text) + 1)

#define WRAP_STRING(name, result, parameters, arguments, ...) \
    WRAP(name, result, parameters)                            \
    {                                                         \
        __VA_ARGS__;                                          \
        return __real_##name arguments;                       \
    }

WRAP_STRING(strlen, size_t, (const char *text), (text), READS(text, WHOLE(text)))
WRAP_STRING(strdup, char *, (const char *text), (text), READS(text, WHOLE(text)))
WRAP_STRING(puts, int, (const char *text), (text), READS(text, WHOLE(text)))
WRAP_STRING(fputs, int, (const char *text, FILE *file), (text, file), READS(text, WHOLE(text)))
WRAP_STRING(strcmp, int, (const char *left, const char *right), (left, right),
            size_t bytes = compared_bytes(left, right, SIZE_MAX);
            READS(left, bytes), READS(right, bytes))
WRAP_STRING(strncmp, int, (const char *left, const char *right, size_t most), (left, right, most),
            size_t bytes = compared_bytes(left, right, most);
            READS(left, bytes), READS(right, bytes))
WRAP_STRING(strcpy, char *, (char *to, const char *from), (to, from), CHECK_COPY(to, from, WHOLE(from)))
WRAP_STRING(stpcpy, char *, (char *to, const char *from), (to, from), CHECK_COPY(to, from, WHOLE(from)))
WRAP_STRING(strncpy, char *, (char *to, const char *from, size_t bytes), (to, from, bytes),
            READS(from, string_bytes(from, bytes)), WRITES(to, bytes))
WRAP_STRING(strcat, char *, (char *to, const char *from), (to, from), READS(to, WHOLE(to)),
            CHECK_COPY(to + WHOLE(to) - 1, from, WHOLE(from)))
WRAP_STRING(strncat, char *, (char *to, const char *from, size_t most), (to, from, most), READS(to, WHOLE(to)),
            READS(from, string_bytes(from, most)), WRITES(to + WHOLE(to) - 1, strnlen(from, most) + 1))

WRAP(fgets, char *, (char *line, int bytes, FILE *file))
{
    line = __real_fgets(line, bytes, file);
    WRITES(line, line ? WHOLE(line) : 0);
    return line;
}
