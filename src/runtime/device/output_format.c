/* output_format.c: printf over a record from a GPU. Each conversion is rebuilt and given to the C library with an
 * argument of the type that it expects, whatever the kernel passed. */
#include "device/output.h"

#include <stdlib.h>
#include <string.h>

typedef struct reader {
    const uint64_t *at, *end;
} reader;

typedef struct item {
    const char *text; /* null for a value */
    uint64_t bits;
} item;

typedef struct conversion {
    char flags[8];
    int width, precision; /* a negative precision is none */
    const char *length;   /* the modifier, as the user wrote it */
    size_t length_chars;
} conversion;

/* A missing or malformed item reads as the value 0. */
static item next_item(reader *items)
{
    if (items->end - items->at < 2)
        return (item){0};
    uint64_t words = *items->at++;
    if (words == 0)
        return (item){.bits = *items->at++};
    const char *text = (const char *)items->at;
    if (words > (size_t)(items->end - items->at) || !memchr(text, 0, words * sizeof(uint64_t))) {
        items->at = items->end;
        return (item){0};
    }
    items->at += words;
    return (item){.text = text};
}

static int parse_number(const char **format, reader *items)
{
    if (**format == '*') {
        ++*format;
        return (int)next_item(items).bits;
    }
    size_t digits = strspn(*format, "0123456789");
    int number = digits ? (int)strtol(*format, NULL, 10) : 0;
    *format += digits;
    return number;
}

/* conversion: "%" flags [width] ["." precision] [length] letter. Leaves `format` at the letter. */
static conversion parse_conversion(const char **format, reader *items)
{
    conversion parsed = {.precision = -1};
    for (; **format && strchr("-+ #0'", **format); ++*format)
        if (!strchr(parsed.flags, **format))
            parsed.flags[strlen(parsed.flags)] = **format;
    parsed.width = parse_number(format, items);
    if (**format == '.') {
        ++*format;
        parsed.precision = parse_number(format, items);
    }
    parsed.length = *format;
    parsed.length_chars = strspn(*format, "hljztLq");
    *format += parsed.length_chars;
    return parsed;
}

/* Cuts a widened integer to the size that the length modifier names. */
static long long narrow(const conversion *parsed, uint64_t bits, bool is_signed)
{
    if (parsed->length_chars == 0)
        return is_signed ? (long long)(int32_t)bits : (long long)(uint32_t)bits;
    if (*parsed->length != 'h')
        return (long long)bits;
    if (parsed->length_chars == 1)
        return is_signed ? (int16_t)bits : (uint16_t)bits;
    return is_signed ? (int8_t)bits : (uint8_t)bits;
}

static void print_conversion(FILE *file, const conversion *parsed, char letter, item argument)
{
    bool is_integer = strchr("diouxX", letter) != NULL;
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*%s%c", parsed->flags, is_integer ? "ll" : "", letter);
    int width = parsed->width;
    int precision = parsed->precision;
    if (is_integer) {
        fprintf(file, format, width, precision, narrow(parsed, argument.bits, letter == 'd' || letter == 'i'));
    } else if (letter == 'c') {
        fprintf(file, format, width, -1, (int)argument.bits);
    } else if (letter == 's') {
        fprintf(file, format, width, precision, argument.text ? argument.text : "(null)");
    } else if (letter == 'p') {
        fprintf(file, format, width, precision, (void *)argument.bits);
    } else {
        double real = 0;
        memcpy(&real, &argument.bits, sizeof real);
        fprintf(file, format, width, precision, real);
    }
}

void ferry_output_format(FILE *file, const uint64_t *items, size_t words)
{
    reader rest = {items, items + words};
    const char *format = next_item(&rest).text;
    flockfile(file);
    while (format && *format) {
        const char *start = format++;
        if (*start != '%') {
            fputc(*start, file);
            continue;
        }
        conversion parsed = parse_conversion(&format, &rest);
        char letter = *format;
        format += letter != '\0';
        if (letter == '%')
            fputc('%', file);
        else if (letter == 'n')
            next_item(&rest);
        else if (letter && strchr("diouxXcspfFeEgGaA", letter))
            print_conversion(file, &parsed, letter, next_item(&rest));
        else
            fwrite(start, 1, (size_t)(format - start), file);
    }
    funlockfile(file);
}
