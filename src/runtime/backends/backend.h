/* backend.h: the mechanisms that a kind of device offers. Counts, pools, placement and caching are the core's.
 * Any thread may call any entry, also on one queue at once. Failures are explained through ferry_fail.
 * A child of fork can use no GPU driver that its parent has called. */
#ifndef FERRY_BACKEND_H
#define FERRY_BACKEND_H

#include "base/status.h"
#include "ferry/abi.h"

#include <stdbool.h>
#include <stddef.h>

/* Each back end has its own structs behind these handles. */
typedef struct ferry_driver ferry_driver; /* an open device */
typedef struct ferry_queue ferry_queue;   /* runs its work in order */
typedef struct ferry_program ferry_program;
typedef struct ferry_entry ferry_entry; /* a kernel of a program, which owns it */
typedef struct ferry_mark ferry_mark;   /* a point in a queue, and the time at which the queue passed it */

typedef struct ferry_device_info {
    char name[128], vendor[64], driver[64];
    bool is_gpu;
    size_t memory_bytes;
    size_t max_block_bytes; /* of one allocation; 0 if only the memory limits it */
    int cores;              /* multiprocessors, compute units or CPU threads */
    int max_threads;        /* in a gang */
    size_t max_argument_bytes;
    bool lacks_compiler;  /* it can only `load` */
    bool compiles_lazily; /* it finishes a kernel at its first launch, so one program may as well hold many */
    bool lacks_doubles;
    bool addresses_host;       /* kernels may follow pointers into any host memory, pageable too */
    bool has_host_memory;      /* all of that is its own, so nothing is copied */
    bool addresses_registered; /* or at least into what `pin` has pinned */
    bool shares_concurrently;  /* the host may use shared memory while kernels do */

    /* What a hand-written kernel may ask for. Only CUDA fills these. */
    int max_block[3], max_grid[3];
    size_t block_shared_bytes, most_block_shared_bytes; /* without and with asking for more */
    size_t core_shared_bytes;
    /* 0 where the driver does not tell. */
    int capability_major, capability_minor, warp_threads, core_threads, block_registers;
    int clock_khz, memory_clock_khz, memory_bus_bits, cache_bytes, copy_engines;
    int pci_domain, pci_bus, pci_device;
} ferry_device_info;

/* Shared memory has one address on the host and the device. It starts in the host's hands; see `hand_over`. */
typedef enum ferry_memory { FERRY_MEMORY_DEVICE, FERRY_MEMORY_PINNED, FERRY_MEMORY_SHARED } ferry_memory;
/* FERRY_WITHIN_DEVICE is for all that the device addresses: its own, a connected device's, and imported memory. */
typedef enum ferry_direction { FERRY_TO_DEVICE, FERRY_FROM_DEVICE, FERRY_WITHIN_DEVICE } ferry_direction;

/* `planes` times `rows` runs of `bytes` each; 0 planes means 1. A pitch counts only if there are several of its kind.
 * The host side is any memory. */
typedef struct ferry_transfer {
    ferry_direction direction;
    void *to;
    const void *from;
    size_t bytes, rows, to_pitch, from_pitch;
    size_t planes, to_plane_pitch, from_plane_pitch;
} ferry_transfer;

static inline size_t ferry_transfer_bytes(const ferry_transfer *transfer)
{
    return transfer->bytes * transfer->rows * (transfer->planes ? transfer->planes : 1);
}

/* Names device memory to the other processes of this machine. Plain bytes, which may be sent as they are. */
typedef struct ferry_export {
    unsigned char handle[64];
    size_t offset; /* of the exported address in its allocation */
} ferry_export;

typedef struct ferry_dispatch {
    ferry_entry *entry;               /* GPU text */
    ferry_cpu_code *cpu, *cpu_finish; /* CPU code */
    const void *arguments;            /* copied before `launch` returns; starts with a filled ferry_frame */
    size_t argument_bytes;
    int gangs;
    int threads;     /* GPU text: in each gang. CPU code: how many run gangs at once; 1 starts no team */
    bool deal_gangs; /* CPU code: a thread that has finished its share helps with the others' */
    bool spins;      /* CPU code: its threads may wait for each other in loops */

    const ferry_site *site; /* CPU code: if not null, a crash is reported with it */

    /* CUDA text: if grid[0] is not 0, these replace `gangs` and `threads`, and no extent is 0. */
    unsigned grid[3], block[3];
    size_t shared_bytes; /* CUDA text: each gang's dynamic shared memory, within `most_block_shared_bytes` */
} ferry_dispatch;

/* Compiled text, in a form that `load` takes in a later process. Freed with free(). */
typedef struct ferry_binary {
    void *data;
    size_t bytes;
} ferry_binary;

/* Makes a program of text, through the back end's `compile` or `load`. */
struct ferry_backend;
typedef ferry_status ferry_builder(const struct ferry_backend *backend, ferry_driver *driver, const char *text,
                                   unsigned flags, ferry_program **out, bool *was_cached);

typedef struct ferry_backend {
    const char *name;
    int language; /* which of a module's GPU texts it compiles; only an index */

    /* Capabilities. Policy asks for these, and never which back end it has. */
    bool runs_cpu_code; /* on threads of this process; it has no language, and none of the next six */
    bool allows_recursion;
    bool finishes_in_one_launch; /* see FERRY_KERNEL_SELF_FINISH */
    bool has_warps;              /* its text can share an iteration among a warp's threads */
    bool specialises_pointers;   /* its variants gain from knowing that pointers are aligned or constant */
    bool loads_images;           /* those that ferrycc embeds */
    bool emulates_grids;         /* a hand-written kernel's blocks need not fit its own */
    bool reaches_pinned_memory;  /* kernels may follow pointers into FERRY_MEMORY_PINNED */
    bool is_nvidia; /* it has OpenACC's type of that name, CUDA's own limits, and libraries that allocate */

    /* Cheap: neither starts a context. `count` fails, with the reason, where it would give 0: with FERRY_ABSENT if
     * the machine has no such driver or device, and otherwise because the driver is broken. `describe` fails for a
     * device that cannot be used. */
    ferry_status (*count)(int *out);
    ferry_status (*describe)(int ordinal, const char *options, ferry_device_info *out);
    /* `options` is the "key=value:key=value" part of the device's name, or "". */
    ferry_status (*open)(int ordinal, const char *options, ferry_driver **out);
    void (*close)(ferry_driver *driver);

    /* Addresses are aligned to 64 bytes, and a kernel may follow any device address, however it got it.
     * The caller releases only memory that no queued work uses. */
    ferry_status (*allocate)(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out);
    void (*release)(ferry_driver *driver, ferry_memory kind, void *address);
    /* The device memory that nobody holds, in any process. Null where the driver does not tell. */
    ferry_status (*free_bytes)(ferry_driver *driver, size_t *out);
    /* Enqueues the passing of one whole shared allocation to the device or back. Only the side that has it may touch
     * it; passing it to that side does nothing. Null where the memory moves by itself. */
    ferry_status (*hand_over)(ferry_queue *queue, void *allocation, ferry_direction direction);

    /* Hints that change no result; each is null where it would do nothing. Pinning the program's own memory makes
     * copies direct, and fails with FERRY_INVALID if a part is pinned already. The other two are for shared memory,
     * and `advice` has a value of CUDA's. */
    ferry_status (*pin)(ferry_driver *driver, void *address, size_t bytes);
    ferry_status (*unpin)(ferry_driver *driver, void *address);
    ferry_status (*prefetch)(ferry_queue *queue, const void *address, size_t bytes, ferry_direction direction);
    ferry_status (*advise)(ferry_driver *driver, const void *address, size_t bytes, int advice, bool is_about_host);

    /* Lets this device's copies and kernels use the memory of `peer`, which is of the same back end. It may be called
     * again. Fails with FERRY_UNAVAILABLE if there is no direct path; null if there never is. */
    ferry_status (*connect)(ferry_driver *driver, ferry_driver *peer);
    /* `address` is anywhere in an allocation of device memory that no queued work uses. Another process, on a device
     * of the same back end, imports the whole allocation and gets its own address for that byte. It forgets that
     * address before the owner releases the memory. Either step may fail with FERRY_UNAVAILABLE, and then the data
     * must go through the host. All three are null where they always would. */
    ferry_status (*export_memory)(ferry_driver *driver, const void *address, ferry_export *out);
    ferry_status (*import_memory)(ferry_driver *driver, const ferry_export *exported, void **out);
    void (*forget_import)(ferry_driver *driver, const ferry_export *exported, void *address);

    /* A queue that is not `concurrent` is always waited for at once, so it may work on the caller's thread. */
    ferry_status (*queue_create)(ferry_driver *driver, bool concurrent, ferry_queue **out);
    void (*queue_destroy)(ferry_queue *queue);

    /* These only enqueue: host memory is read and written in queue order, and effects are certain once `wait` or
     * `poll` succeeds. */
    ferry_status (*copy)(ferry_queue *queue, const ferry_transfer *transfer);
    ferry_status (*fill)(ferry_queue *queue, void *address, unsigned char value, size_t bytes);
    ferry_status (*launch)(ferry_queue *queue, const ferry_dispatch *dispatch);
    ferry_status (*follow)(ferry_queue *queue, ferry_queue *earlier); /* of the same device */
    ferry_status (*wait)(ferry_queue *queue);
    ferry_status (*poll)(ferry_queue *queue); /* FERRY_BUSY while work remains */

    /* Marks the present end of the queue. A mark may be destroyed at any time before its queue is. */
    ferry_status (*mark)(ferry_queue *queue, ferry_mark **out);
    ferry_status (*mark_follow)(ferry_queue *queue, ferry_mark *mark); /* of the same device */
    /* Sleeps, where `wait` may spin. If it does not `block`, it gives FERRY_BUSY instead. */
    ferry_status (*mark_wait)(ferry_mark *mark, bool block);
    /* Both are of one device, and have been passed. */
    ferry_status (*mark_seconds)(ferry_mark *from, ferry_mark *to, double *out);
    void (*mark_destroy)(ferry_mark *mark);

    /* GPU text only. `toolchain` names everything besides the text and FERRY_MODULE_* flags that a binary depends on.
     * `compile` gives a program, and a binary if it can; `load` may refuse a stale binary. */
    ferry_status (*toolchain)(ferry_driver *driver, const char **out);
    ferry_status (*compile)(ferry_driver *driver, const char *text, unsigned flags, ferry_program **out,
                            ferry_binary *binary);
    ferry_status (*load)(ferry_driver *driver, const ferry_binary *binary, unsigned flags, ferry_program **out);
    /* `max_threads` is this kernel's own limit for a gang. */
    ferry_status (*find)(ferry_program *program, const char *name, ferry_entry **out, int *max_threads);
    /* How many gangs of `threads` one core holds at once. Null, or 0, where the driver does not tell. */
    int (*occupancy)(ferry_driver *driver, ferry_entry *entry, int threads);
    void (*unload)(ferry_program *program);
    /* Sets each thread's stack, which bounds recursion, unless `*bytes` is 0; then gives its size. It takes memory for
     * all the threads that the device holds at once. Null where there is no such setting. */
    ferry_status (*size_stacks)(ferry_driver *driver, size_t *bytes);

    /* Tells a back end that has kernels of its own how to build them; null for any other. */
    void (*set_builder)(ferry_driver *driver, ferry_builder *builder);

    /* For programs that also use the device through the vendor's libraries. Each is null where there are none. */
    void *(*native_queue)(ferry_queue *queue); /* such as a CUstream */
    /* Makes the device the one that those libraries use on this thread, if it has none yet or if this `replaces`. */
    void (*make_current)(ferry_driver *driver, bool replaces);
    /* Waits for all of this process's work on the device, whoever enqueued it. */
    ferry_status (*wait_for_all)(ferry_driver *driver);
} ferry_backend;

extern const ferry_backend ferry_host_backend, ferry_cores_backend, ferry_sim_backend, ferry_opencl_backend,
    ferry_cuda_backend;

/* From now on a CUDA device is usable without NVRTC, since the program brings finished kernels. */
void ferry_cuda_expect_images(void);

#endif
