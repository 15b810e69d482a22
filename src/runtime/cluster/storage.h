/* storage.h: the memory of a distributed array. It keeps what is worth making only once, so the descriptors that a
 * function makes for its parameters on every call find the caller's plans. */
#ifndef FERRY_STORAGE_H
#define FERRY_STORAGE_H

#include "cluster/geometry/mapping.h"
#include "cluster/location.h"

#include <uthash.h>

typedef struct ferry_storage {
    int holders;
    void *allocation;    /* null for memory that the program brought */
    size_t mapped_bytes; /* 0 if it is from malloc */
    size_t bytes;
    bool awaits_free;  /* it is from xmp_malloc, which counts as a holder */
    ferry_array whole; /* the array that it was made for; it lasts as long as the storage, and is no holder */
    struct ferry_window *window;
    FERRY_LIST(struct ferry_exchange *) exchanges; /* that it takes part in */
    struct ferry_exchange *prepared[2];            /* by reflect_init, for the host and the device */
    UT_hash_handle hh;                             /* by address, if it has an allocation */
} ferry_storage;

/* Fails if the array has none yet. */
ferry_storage *ferry_storage_of(const ferry_site *site, const ferry_array *array);
/* A routine's argument. Fails unless it describes an array that has storage. */
ferry_array *ferry_array_of(const ferry_site *site, void *descriptor);

#endif
