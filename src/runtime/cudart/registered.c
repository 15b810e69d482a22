/* registered.c: the program's own memory, pinned and mapped. A device that cannot reach it works on a mirror in the
 * shared heap. The mirror is filled before each launch, which is waited for, and the bytes that changed go back. */
#include "check/checker.h"
#include "cudart/private.h"
#include "device/segments.h"
#include "services/lifecycle.h"
#include "shared/heap.h"

#include <stdlib.h>
#include <string.h>

typedef struct registration {
    struct registration *next;
    char *host;
    size_t bytes;
    ferry_device *pinned_by;      /* or null */
    char *mirror, *mirror_before; /* null until a device needs them */
} registration;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static registration *registrations;
static atomic_int mirror_count;

/* The caller holds the lock. */
static registration **overlap(const void *pointer, size_t bytes)
{
    registration **link = &registrations;
    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->host >= (*link)->bytes &&
           (uintptr_t)(*link)->host - (uintptr_t)pointer >= bytes)
        link = &(*link)->next;
    return link;
}

/* Under -fmanaged the program's own memory is the driver's already. */
static cudaError_t add(char *host, size_t bytes)
{
    ferry_device *device = ferry_cudart_current();
    bool pins = device->backend->pin && !ferry_shared_holds(host);
    CUDA_REQUIRE(!*overlap(host, bytes), cudaErrorHostMemoryAlreadyRegistered);
    if (pins) {
        CUDA_TRY(ferry_cudart_outcome(device, ferry_device_prepare(device)));
        ferry_status status = device->backend->pin(device->driver, host, bytes);
        CUDA_REQUIRE(status != FERRY_INVALID, cudaErrorHostMemoryAlreadyRegistered);
        CUDA_TRY(ferry_cudart_outcome(device, status));
    }
    registration added = {.next = registrations, .host = host, .bytes = bytes, .pinned_by = pins ? device : NULL};
    registrations = ferry_duplicate(&added, sizeof added);
    return cudaSuccess;
}

FERRY_API cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    CUDA_REQUIRE(pointer && bytes && flags <= (cudaHostRegisterPortable | cudaHostRegisterMapped),
                 cudaErrorInvalidValue);
    pthread_mutex_lock(&lock);
    cudaError_t error = add(pointer, bytes);
    pthread_mutex_unlock(&lock);
    return error;
}

FERRY_API cudaError_t cudaHostUnregister(void *pointer)
{
    pthread_mutex_lock(&lock);
    registration **link = overlap(pointer, 1), *ended = *link && (*link)->host == pointer ? *link : NULL;
    if (ended)
        *link = ended->next;
    pthread_mutex_unlock(&lock);
    CUDA_REQUIRE(ended, cudaErrorHostMemoryNotRegistered);
    ferry_device *device = ended->pinned_by;
    cudaError_t error = ferry_cudart_finish(device ? device : ferry_cudart_current());
    if (device && error == cudaSuccess)
        error = ferry_cudart_outcome(device, device->backend->unpin(device->driver, pointer));
    mirror_count -= ended->mirror != NULL;
    if (ended->mirror)
        ferry_heap_free(ended->mirror - (uintptr_t)pointer % FERRY_SHARED_PAGE, "cudaHostUnregister");
    free(ended->mirror_before);
    free(ended);
    return error;
}

/* It keeps the alignment of the host's memory. */
static bool provide_mirror(registration *memory)
{
    size_t lead = (uintptr_t)memory->host % FERRY_SHARED_PAGE;
    char *room = memory->mirror ? NULL : ferry_heap_allocate(lead + memory->bytes, FERRY_SHARED_PAGE);
    if (room) {
        memory->mirror = room + lead;
        memory->mirror_before = ferry_new(memory->bytes);
        mirror_count++;
    }
    return memory->mirror;
}

/* The checker keeps a device out of the host's memory, so it gets a mirror. */
bool ferry_cudart_reaches_registered(const ferry_device *device)
{
    if (ferry_checking && !ferry_memory_is_unified)
        return false;
    return device->info.addresses_host || device->info.addresses_registered;
}

void *ferry_cudart_map_registered(const void *host)
{
    char *mapped = NULL;
    pthread_mutex_lock(&lock);
    registration *memory = *overlap(host, 1);
    if (memory && (ferry_cudart_reaches_registered(ferry_cudart_current()) || ferry_shared_holds(host)))
        mapped = (char *)host;
    else if (memory && provide_mirror(memory))
        mapped = memory->mirror + ((const char *)host - memory->host);
    pthread_mutex_unlock(&lock);
    return mapped;
}

void *ferry_cudart_registered_host(const void *pointer)
{
    char *host = NULL;
    pthread_mutex_lock(&lock);
    for (const registration *each = registrations; each && !host; each = each->next) {
        uintptr_t offset = (uintptr_t)pointer - (uintptr_t)each->mirror;
        if (each->mirror && offset < each->bytes)
            host = each->host + offset;
    }
    if (*overlap(pointer, 1))
        host = (char *)pointer;
    pthread_mutex_unlock(&lock);
    return host;
}

bool ferry_cudart_fill_mirrors(const ferry_device *device)
{
    if (!mirror_count || ferry_cudart_reaches_registered(device))
        return false;
    pthread_mutex_lock(&lock);
    for (const registration *each = registrations; each; each = each->next)
        if (each->mirror)
            memcpy(each->mirror, memcpy(each->mirror_before, each->host, each->bytes), each->bytes);
    return true;
}

/* Other threads may have written the rest meanwhile. */
cudaError_t ferry_cudart_drain_mirrors(ferry_device *device)
{
    cudaError_t error = ferry_cudart_finish(device);
    for (const registration *each = registrations; each; each = each->next)
        for (size_t i = 0; each->mirror && i < each->bytes; i++)
            if (each->mirror[i] != each->mirror_before[i])
                each->host[i] = each->mirror[i];
    pthread_mutex_unlock(&lock);
    return error;
}
