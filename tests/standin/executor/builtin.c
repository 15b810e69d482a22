/* The functions that the driver supplies to kernels. */
#include "machine.h"
#include "numbers.h"

#include <stdlib.h>

static const char *string_at(const struct warp *warp, int lane, uint64_t address)
{
    return address ? locate_generic(warp, lane, address, 1) : "(null)";
}

/* Each argument lies at the next multiple of its size. */
static uint64_t take_argument(const struct warp *warp, int lane, uint64_t *address, unsigned bytes)
{
    uint64_t value = 0;
    *address = (*address + bytes - 1) / bytes * bytes;
    memcpy(&value, locate_generic(warp, lane, *address, bytes), bytes);
    *address += bytes;
    return value;
}

static void print_one(const struct warp *warp, int lane, const char *specification, uint64_t *arguments)
{
    char conversion = specification[strlen(specification) - 1];
    if (conversion == 's')
        printf(specification, string_at(warp, lane, take_argument(warp, lane, arguments, 8)));
    else if (strchr("aAeEfFgG", conversion))
        printf(specification, as_double(take_argument(warp, lane, arguments, 8)));
    else if (!strchr("cdiouxXp", conversion))
        fault(CUDA_ERROR_LAUNCH_FAILED, "the executor does not know the format %s", specification);
    else if (strpbrk(specification, "lzp"))
        printf(specification, take_argument(warp, lane, arguments, 8));
    else
        printf(specification, (unsigned)take_argument(warp, lane, arguments, 4));
}

/* vprintf(format, arguments) returns how many arguments it took. */
static uint64_t print(const struct warp *warp, int lane, const uint64_t *arguments)
{
    uint64_t next = arguments[1], count = 0;
    for (const char *at = string_at(warp, lane, arguments[0]); *at; at++) {
        if (*at != '%' || at[1] == '%' || !at[1]) {
            putchar(*at);
            at += *at == '%' && at[1];
            continue;
        }
        char specification[32];
        int length = 2 + (int)strspn(at + 1, "-+ #.0123456789hlz");
        snprintf(specification, sizeof specification, "%.*s", length, at);
        print_one(warp, lane, specification, &next);
        at += length - 1;
        count++;
    }
    return count;
}

/* __assertfail(condition, file, line, function, character size) */
static uint64_t fail_assertion(const struct warp *warp, int lane, const uint64_t *arguments)
{
    fault(STANDIN_ASSERT, "%s:%u: the assertion `%s` failed", string_at(warp, lane, arguments[1]),
          (unsigned)arguments[2], string_at(warp, lane, arguments[0]));
}

static uint64_t allocate_on_heap(const struct warp *warp, int lane, const uint64_t *arguments)
{
    (void)warp, (void)lane;
    return (uint64_t)malloc(arguments[0]);
}

static uint64_t free_on_heap(const struct warp *warp, int lane, const uint64_t *arguments)
{
    (void)warp, (void)lane;
    free(pointer_from(arguments[0]));
    return 0;
}

builtin *find_builtin(const char *name)
{
    static const struct {
        const char *name;
        builtin *run;
    } builtins[] = {
        {"vprintf", print}, {"__assertfail", fail_assertion}, {"malloc", allocate_on_heap}, {"free", free_on_heap}};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strcmp(builtins[i].name, name) == 0)
            return builtins[i].run;
    return NULL;
}
