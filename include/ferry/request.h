/* request.h: the part of the ABI for constructs that say when to allocate, copy and free, as Intel's offload pragmas
 * do, and for variables in shared memory. It follows abi.h, and keeps its rules. */
#ifndef FERRY_REQUEST_H
#define FERRY_REQUEST_H

enum {
    FERRY_REQUEST_MANDATORY = 1 << 0, /* the host does not stand in for a missing device */
    FERRY_REQUEST_COMPUTES = 1 << 1,
    FERRY_REQUEST_ONLY_WAITS = 1 << 2,
    FERRY_REQUEST_SIGNALS = 1 << 3, /* `signal` counts */
    FERRY_REQUEST_IN_STREAM = 1 << 4
};

/* One execution of such a directive. Generated code fills all but `state`. */
typedef struct ferry_request {
    ferry_construct *construct;
    const ferry_site *site;
    unsigned flags;
    int device;    /* any number is taken modulo the count of devices; -1 is the first */
    int is_wanted; /* if 0, the host runs the body and no other clause counts */
    ferry_size signal, stream;
    void *status;        /* an _Offload_status, which then gets the failures that would stop the program; or null */
    ferry_size *spawned; /* if not null, the work is asynchronous, and ferry_sync_spawned waits for it */
    struct ferry_request_state *state;
} ferry_request;

enum {
    FERRY_MOVE_ALLOCATES = 1 << 0,
    FERRY_MOVE_FREES = 1 << 1,
    FERRY_MOVE_DEVICE_ONLY = 1 << 2,  /* the host's pointer holds the device's address, which allocation stores there */
    FERRY_MOVE_PREALLOCATED = 1 << 3, /* with DEVICE_ONLY: device code has allocated the memory, and frees it */
    FERRY_MOVE_ONLY_CHECKS = 1 << 4,  /* the item has only a `base`, which must be null or lead to the device's data */
    FERRY_MOVE_SHARED = 1 << 5        /* with ONLY_CHECKS: that must be shared memory */
};

/* The item names the device's data. Its FERRY_MAP_TO and FERRY_MAP_FROM copies happen even if that was present. */
typedef struct ferry_move {
    const ferry_item *item;
    unsigned flags;
    const ferry_item *host; /* the host's end of the copies, if that is other data; or null */
    const ferry_item *room; /* what to allocate, if that is more than the item; or null */
    long alignment;         /* or 0 */
    const char *lasting;    /* or null. It names a variable whose device storage keeps its value between requests */
} ferry_move;

/* In this order. If `begin` gives 0, `await` and `move` are skipped; if `start` does, the body is. */
int ferry_request_begin(ferry_request *request);
void ferry_request_await(ferry_request *request, const char *name, ferry_size tag);
void ferry_request_move(ferry_request *request, const ferry_move *move);
int ferry_request_start(ferry_request *request);
long ferry_request_threads(const ferry_request *request); /* an upper limit, or 0 */
void ferry_request_end(ferry_request *request);

/* `spawned` starts as 0. */
void ferry_sync_spawned(ferry_size *spawned);

/* What the CPU's device code calls in place of the C library's functions of these names. */
void *ferry_device_malloc(const ferry_frame *frame, ferry_size bytes);
void *ferry_device_calloc(const ferry_frame *frame, ferry_size count, ferry_size bytes);
void *ferry_device_realloc(const ferry_frame *frame, void *block, ferry_size bytes);
void *ferry_device_aligned_alloc(const ferry_frame *frame, ferry_size alignment, ferry_size bytes);
int ferry_device_posix_memalign(const ferry_frame *frame, void **out, ferry_size alignment, ferry_size bytes);
void ferry_device_free(const ferry_frame *frame, void *block);
char *ferry_device_getenv(const ferry_frame *frame, const char *name);
void ferry_device_exit(const ferry_frame *frame, const ferry_site *site, int status) __attribute__((noreturn));

/* Where the variable lives in shared memory. A unit that defines it gives its size, and calls before any other does;
 * the first such call copies its value. All calls precede the unit's ferry_register. */
void *ferry_share_variable(const char *name, const void *variable, ferry_size bytes, ferry_size alignment);

#endif
