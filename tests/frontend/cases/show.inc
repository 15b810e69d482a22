// The host compiler's side of probe.c.
#include <stddef.h>
#include <stdio.h>

void show(long value)
{
    printf("%ld\n", value);
}

void show_bytes(const void *object, size_t size)
{
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const unsigned char *)object)[i]);
    printf("\n");
}

#define TYPE(x) show(_Generic((x), _Bool: 1, char: 2, signed char: 3, unsigned char: 4, short: 5, unsigned short: 6, \
    int: 7, unsigned: 8, long: 9, unsigned long: 10, long long: 11, unsigned long long: 12, float: 13, double: 14, \
    long double: 15, float _Complex: 16, double _Complex: 17, long double _Complex: 18, void *: 19, \
    const void *: 20, int *: 21, const int *: 22, char *: 23, const char *: 24, __int128: 25, default: 0))
#define EACH2(m, a, ...) m(a); m(__VA_ARGS__)
#define EACH4(m, a, b, ...) EACH2(m, a, b); EACH2(m, __VA_ARGS__)
#define TYPES(...) EACH4(TYPE, __VA_ARGS__)
#define VALUES(...) EACH4(show, __VA_ARGS__)
#define BYTES(object) show_bytes(&object, sizeof object)
#define LAYOUT(type) show(sizeof(type)); show(_Alignof(type))
