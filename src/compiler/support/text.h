/* text.h: a growing string in the arena; all zero is empty. */
#ifndef FERRY_TEXT_H
#define FERRY_TEXT_H

#include <stdarg.h>
#include <stddef.h>

struct text {
    char *data;
    size_t length, capacity;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_format_list(struct text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
/* Adds a C string literal that stands for exactly these bytes. */
void text_add_literal(struct text *text, const char *bytes, size_t length);
/* Never null. */
const char *text_string(const struct text *text);
/* `string` as a C string literal. */
const char *text_quoted(const char *string);

#endif
