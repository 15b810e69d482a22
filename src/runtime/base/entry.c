#include "base/entry.h"

#include "device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_failure(const char *severity, const ferry_site *site, const ferry_device *device)
{
    flockfile(stderr);
    fputs("ferry: ", stderr);
    if (site && site->file)
        fprintf(stderr, "%s:%d: ", site->file, site->line);
    else if (site)
        fprintf(stderr, "%s: ", site->function);
    fprintf(stderr, "%s: ", severity);
    if (device)
        fprintf(stderr, "%s: ", device->label);
    fprintf(stderr, "%s\n", ferry_failure());
    funlockfile(stderr);
}

void ferry_warn(const ferry_site *site, const ferry_device *device)
{
    print_failure("warning", site, device);
}

/* Exit handlers are skipped: they would wait for locks and queues that the failed operation may hold. */
void ferry_stop(const ferry_site *site, const ferry_device *device)
{
    static pthread_mutex_t first_to_stop = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_to_stop);
    fflush(NULL);
    print_failure("error", site, device);
    fflush(stderr);
    _exit(1);
}

static void *or_stop(void *memory)
{
    if (memory)
        return memory;
    ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    ferry_stop(NULL, NULL);
}

FERRY_API void *ferry_new(size_t bytes)
{
    return or_stop(calloc(1, bytes ? bytes : 1));
}

FERRY_API void *ferry_duplicate(const void *data, size_t bytes)
{
    return memcpy(ferry_new(bytes), data, bytes);
}

/* The capacity is the next power of two. */
FERRY_API void *ferry_grow(void *array, size_t count, size_t element_bytes)
{
    enum { LEAST = 8 };
    bool full = count >= LEAST && (count & (count - 1)) == 0;
    if (array && !full)
        return array;
    return or_stop(reallocarray(array, full ? 2 * count : LEAST, element_bytes));
}
