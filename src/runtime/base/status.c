#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { EXPLANATION_BYTES = 4096 };
static _Thread_local char explanation[EXPLANATION_BYTES];

ferry_status ferry_fail(ferry_status status, const char *format, ...)
{
    char text[EXPLANATION_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(explanation, text, strlen(text) + 1);
    return status;
}

const char *ferry_failure(void)
{
    return explanation;
}
