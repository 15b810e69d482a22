#include "support/text.h"

#include "support/arena.h"

#include <stdio.h>
#include <string.h>

static char *reserve(struct text *text, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 32;
        text->data = memcpy(arena_allocate(text->capacity), text_string(text), text->length);
    }
    char *place = text->data + text->length;
    text->length += length;
    place[length] = '\0';
    return place;
}

void text_append(struct text *text, const char *bytes, size_t length)
{
    memcpy(reserve(text, length), bytes, length);
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_format_list(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, again);
    va_end(again);
    vsnprintf(reserve(text, length), length + 1, format, arguments);
}

void text_format(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

void text_add_literal(struct text *text, const char *bytes, size_t length)
{
    text_add(text, "\"");
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte == '\n')
            text_add(text, "\\n");
        else if (byte == '"' || byte == '\\' || (byte == '?' && i > 0 && bytes[i - 1] == '?'))
            text_format(text, "\\%c", byte);
        else if (byte < ' ' || byte > '~')
            text_format(text, "\\%03o", byte);
        else
            text_append(text, &bytes[i], 1);
    }
    text_add(text, "\"");
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

const char *text_quoted(const char *string)
{
    struct text quoted = {0};
    text_add_literal(&quoted, string, strlen(string));
    return quoted.data;
}
