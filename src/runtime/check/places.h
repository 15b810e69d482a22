/* places.h: which memory is a copy of which, and what the program calls it. Any thread may call.
 * The present tables cannot serve: their locks are held during copies, and they forget a mapping when it ends. */
#ifndef FERRY_CHECK_PLACES_H
#define FERRY_CHECK_PLACES_H

#include "check/state.h"

enum { FERRY_MOST_COPIES = 16, FERRY_MOST_DIMENSIONS = 8 };

/* The copies of the data at an address, which are the same for all of [begin, end). */
typedef struct ferry_copies {
    uintptr_t begin, end;
    uintptr_t bias; /* of the address itself; 0 on the host */
    bool has_host;  /* the host's copy can be read */
    int count;      /* of the devices' copies, its own included; 0 if it is not mapped */
    uintptr_t biases[FERRY_MOST_COPIES];
} ferry_copies;

/* Valid until this thread's next call. */
const ferry_copies *ferry_copies_at(uintptr_t address);

/* Data that is or was mapped, or memory that the program allocated on a device. */
typedef struct ferry_variable {
    const char *name, *item; /* null if unknown */
    const char *members;     /* see ferry_description */
    unsigned flags;          /* FERRY_MAP_* of its clause */
    uintptr_t base, begin, end;
    size_t steps[FERRY_MOST_DIMENSIONS + 1];
    ferry_site site;                    /* that mapped or allocated it */
    ferry_site ended_at;                /* its last mapping */
    bool is_distributed;                /* it keeps its name whatever a clause calls it */
    long firsts[FERRY_MOST_DIMENSIONS]; /* the indices at `base` */
} ferry_variable;

typedef enum ferry_place_kind {
    FERRY_ON_HOST,   /* or anywhere else that is not a device's own memory */
    FERRY_ON_DEVICE, /* and open to kernels */
    FERRY_BESIDE,    /* near such memory */
    FERRY_GIVEN_BACK
} ferry_place_kind;

typedef struct ferry_whereabouts {
    ferry_place_kind kind;
    bool is_known, is_mapped; /* `variable` is filled; it has a mapping now */
    ferry_variable variable;
    uintptr_t address;    /* in the variable's terms: the host's address if it is mapped */
    uintptr_t begin, end; /* FERRY_ON_HOST: addresses around it that hold no device memory */
} ferry_whereabouts;

ferry_whereabouts ferry_whereabouts_of(uintptr_t address);
/* The first variable from `address` on that is mapped, and whose host copy can be read. */
bool ferry_places_next_mapped(uintptr_t address, ferry_variable *out);
/* Device memory that the program has allocated or entered, and not given back. Returns the count; free the array. */
size_t ferry_places_leaks(ferry_variable **out);

/* A device's allocation at `address` lies between two guards of `guard` bytes. Forgetting it returns that size. */
void ferry_places_add_allocation(uintptr_t address, size_t bytes, size_t guard);
size_t ferry_places_forget_allocation(uintptr_t address);
/* Widens *begin to the allocation that it is in or beside, if there is one. */
bool ferry_places_allocation(uintptr_t *begin, uintptr_t *end);
/* Host memory is going away. Returns an address in it that is still mapped, or 0. */
uintptr_t ferry_places_lose_host(uintptr_t begin, uintptr_t end);

#endif
