/* scan.c: what the scanf family stores. glibc's header sends each call to a name for the language's version. */
#include "check/linked/linked.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `modifier` runs up to `conversion`. The result is 0 for wide and allocated strings (C11 7.21.6.2). */
static size_t stored_bytes(const char *modifier, const char *conversion, size_t width, const char *target)
{
    bool is_plain = modifier == conversion;
    if (*conversion == 'c')
        return !is_plain ? 0 : width ? width : 1;
    if (*conversion == 's' || *conversion == '[')
        return is_plain ? __real_strlen(target) + 1 : 0;
    if (strchr("aAeEfFgG", *conversion))
        return is_plain                                         ? sizeof(float)
               : conversion - modifier == 1 && *modifier == 'l' ? sizeof(double)
                                                                : sizeof(long double);
    if (*modifier == 'h')
        return modifier[1] == 'h' ? sizeof(char) : sizeof(short);
    return is_plain && *conversion != 'p' ? sizeof(int) : sizeof(long);
}

/* The last character of a conversion. The first member of a set may be ']'. */
static const char *end_of(const char *conversion)
{
    return *conversion == '[' ? strchr(conversion + 2 + (conversion[1] == '^'), ']') : conversion;
}

/* Follows the first `assigned` conversions, which are therefore well formed. Numbered arguments are not followed. */
static void check_stores(const char *format, va_list targets, int assigned, const void *code)
{
    for (const char *at = format; assigned > 0 && (at = strchr(at, '%')); at++) {
        size_t flags = strspn(++at, "*'I");
        bool is_skipped = memchr(at, '*', flags) != NULL;
        char *modifier = NULL;
        size_t width = strtoul(at + flags, &modifier, 10);
        const char *conversion = modifier + strspn(modifier, "hlLjztqm");
        if (!strchr("%diouxXaAeEfFgGcs[pn", *conversion))
            return;
        at = end_of(conversion);
        if (is_skipped || *conversion == '%')
            continue;
        const char *target = va_arg(targets, const char *);
        ferry_checker_access(target, stored_bytes(modifier, conversion, width, target), FERRY_ACCESS_WRITE, code);
        assigned -= *conversion != 'n';
    }
}

/* `call` passes on `format` and `targets`. */
#define WRAP_SCAN(name, parameters, call)                                     \
    WRAP(name, int, parameters)                                               \
    {                                                                         \
        va_list targets;                                                      \
        va_start(targets, format);                                            \
        int assigned = call;                                                  \
        va_end(targets);                                                      \
        va_start(targets, format);                                            \
        check_stores(format, targets, assigned, __builtin_return_address(0)); \
        va_end(targets);                                                      \
        return assigned;                                                      \
    }

int __isoc99_vfscanf(FILE *file, const char *format, va_list targets);
int __isoc99_vsscanf(const char *text, const char *format, va_list targets);
WRAP_SCAN(__isoc99_scanf, (const char *format, ...), __isoc99_vfscanf(stdin, format, targets))
WRAP_SCAN(__isoc99_fscanf, (FILE * file, const char *format, ...), __isoc99_vfscanf(file, format, targets))
WRAP_SCAN(__isoc99_sscanf, (const char *text, const char *format, ...), __isoc99_vsscanf(text, format, targets))

/* Since glibc 2.38. */
__attribute__((weak)) int __isoc23_vfscanf(FILE *file, const char *format, va_list targets);
__attribute__((weak)) int __isoc23_vsscanf(const char *text, const char *format, va_list targets);
WRAP_SCAN(__isoc23_scanf, (const char *format, ...), __isoc23_vfscanf(stdin, format, targets))
WRAP_SCAN(__isoc23_fscanf, (FILE * file, const char *format, ...), __isoc23_vfscanf(file, format, targets))
WRAP_SCAN(__isoc23_sscanf, (const char *text, const char *format, ...), __isoc23_vsscanf(text, format, targets))
