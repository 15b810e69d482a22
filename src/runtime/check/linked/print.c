/* print.c: the strings that the printf family reads, and those that it writes. */
#include "check/linked/linked.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Passes a width or a precision, and gives its value. */
static long read_amount(const char **at, va_list *values)
{
    if (**at == '*') {
        ++*at;
        return va_arg(*values, int);
    }
    char *end = NULL;
    long amount = strtol(*at, &end, 10);
    *at = end;
    return amount;
}

/* `at` follows a '%' (C11 7.21.6.1). Returns the conversion's end, or null for one that is numbered or unknown. */
static const char *follow_conversion(const char *at, va_list *values, const void *code)
{
    at += strspn(at, "-+ #0'I");
    read_amount(&at, values);
    long precision = *at == '.' ? (at++, read_amount(&at, values)) : -1;
    const char *modifier = at;
    at += strspn(at, "hlLqjzt");
    if (!*at || !strchr("%mdiouxXcaAeEfFgGspn", *at))
        return NULL;
    if (*at == 's' && at == modifier) {
        const char *text = va_arg(*values, const char *);
        ferry_checker_access(text, text ? string_bytes(text, precision < 0 ? PTRDIFF_MAX : (size_t)precision) : 0,
                             FERRY_ACCESS_READ, code);
    } else if (strchr("aAeEfFgG", *at)) {
        (void)(*modifier == 'L' ? va_arg(*values, long double) : va_arg(*values, double));
    } else if (!strchr("%m", *at)) {
        (void)va_arg(*values, uintptr_t); /* an integer or a pointer travels as a word */
    }
    return at + 1;
}

static void check_strings(const char *format, va_list values, const void *code)
{
    va_list copy;
    va_copy(copy, values);
    for (const char *at = format; at && (at = strchr(at, '%'));)
        at = follow_conversion(at + 1, &copy, code);
    va_end(copy);
}

static int check_text(char *text, size_t room, int length, const void *code)
{
    if (length >= 0)
        ferry_checker_access(text, (size_t)length < room ? (size_t)length + 1 : room, FERRY_ACCESS_WRITE, code);
    return length;
}

/* `call` passes on `format` and `values`. */
#define WRAP_LISTED(name, parameters, call)             \
    WRAP(name, int, parameters)                         \
    {                                                   \
        const void *code = __builtin_return_address(0); \
        check_strings(format, values, code);            \
        return call;                                    \
    }

#define WRAP_PRINT(name, parameters, call)              \
    WRAP(name, int, parameters)                         \
    {                                                   \
        const void *code = __builtin_return_address(0); \
        va_list values;                                 \
        va_start(values, format);                       \
        check_strings(format, values, code);            \
        int length = call;                              \
        va_end(values);                                 \
        return length;                                  \
    }

#define TO_FILE(file) __real_vfprintf(file, format, values)
#define TO_TEXT check_text(text, SIZE_MAX, __real_vsprintf(text, format, values), code)
#define TO_ROOM check_text(text, room, __real_vsnprintf(text, room, format, values), code)

WRAP_LISTED(vfprintf, (FILE * file, const char *format, va_list values), TO_FILE(file))
WRAP_LISTED(vsprintf, (char *text, const char *format, va_list values), TO_TEXT)
WRAP_LISTED(vsnprintf, (char *text, size_t room, const char *format, va_list values), TO_ROOM)
WRAP_LISTED(vprintf, (const char *format, va_list values), TO_FILE(stdout))
WRAP_PRINT(printf, (const char *format, ...), TO_FILE(stdout))
WRAP_PRINT(fprintf, (FILE * file, const char *format, ...), TO_FILE(file))
WRAP_PRINT(sprintf, (char *text, const char *format, ...), TO_TEXT)
WRAP_PRINT(snprintf, (char *text, size_t room, const char *format, ...), TO_ROOM)
