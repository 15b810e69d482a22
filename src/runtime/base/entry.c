#include "base/entry.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_failure(const char *severity, const ferry_site *site, const char *subject)
{
    flockfile(stderr);
    fputs("ferry: ", stderr);
    if (site && site->file)
        fprintf(stderr, "%s:%d: ", site->file, site->line);
    else if (site)
        fprintf(stderr, "%s: ", site->function);
    fprintf(stderr, "%s: ", severity);
    if (subject)
        fprintf(stderr, "%s: ", subject);
    fprintf(stderr, "%s\n", ferry_failure());
    funlockfile(stderr);
}

void ferry_print_warning(const ferry_site *site, const char *subject)
{
    print_failure("warning", site, subject);
}

/* Exit handlers are skipped: they would wait for locks and queues that the failed operation may hold. */
void ferry_exit_with_error(const ferry_site *site, const char *subject)
{
    static pthread_mutex_t first_to_stop = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_to_stop);
    fflush(NULL);
    print_failure("error", site, subject);
    fflush(stderr);
    _exit(1);
}

static void *or_stop(void *memory)
{
    if (memory)
        return memory;
    ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    ferry_exit_with_error(NULL, NULL);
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
