/* threads.c: Intel's routines that set and ask about the threads of a device. */
#include "offload/threads.h"

#include "device/device.h"
#include "offload/environment.h"

#include <offload.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 256 };

static atomic_int asked_threads[MOST_DEVICES];

long ferry_offload_threads(int device)
{
    if (asked_threads[device % MOST_DEVICES])
        return asked_threads[device % MOST_DEVICES];
    const char *count = ferry_environment_has_prefix() ? ferry_environment_value(device, "OMP_NUM_THREADS") : NULL;
    long threads = count ? strtol(count, NULL, 10) : 0;
    return threads > 0 ? threads : 0;
}

/* As in `target(mic:N)`. */
static const ferry_device *device_numbered(TARGET_TYPE type, int number)
{
    const ferry_machine *machine = ferry_machine_get();
    int count = machine->host->omp_number;
    return type == TARGET_MIC && count ? machine->devices[number < 0 ? 0 : number % count] : machine->host;
}

FERRY_API void omp_set_num_threads_target(TARGET_TYPE type, int number, int threads)
{
    const ferry_device *device = device_numbered(type, number);
    if (device->is_host)
        omp_set_num_threads(threads);
    else
        asked_threads[device->omp_number % MOST_DEVICES] = threads > 0 ? threads : 0;
}

FERRY_API int omp_get_num_procs_target(TARGET_TYPE type, int number)
{
    const ferry_device *device = device_numbered(type, number);
    return device->is_host ? omp_get_num_procs() : device->info.cores;
}

FERRY_API int omp_get_max_threads_target(TARGET_TYPE type, int number)
{
    const ferry_device *device = device_numbered(type, number);
    if (device->is_host)
        return omp_get_max_threads();
    long threads = ferry_offload_threads(device->omp_number);
    return threads ? (int)threads : omp_get_num_procs_target(type, number);
}

/* The other settings only tune Intel's runtime. */
static int threads_among(const char *settings)
{
    static const char name[] = "OMP_NUM_THREADS=";
    const char *found = strstr(settings, name);
    return found ? (int)strtol(found + strlen(name), NULL, 10) : 0;
}

FERRY_API void kmp_set_defaults_target(TARGET_TYPE type, int number, const char *settings)
{
    if (threads_among(settings) > 0)
        omp_set_num_threads_target(type, number, threads_among(settings));
}

FERRY_API void ferry_kmp_set_defaults(const char *settings)
{
    kmp_set_defaults_target(TARGET_HOST, 0, settings);
}
