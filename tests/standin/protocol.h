/* protocol.h: what the stand-in driver, its NVRTC and its device process agree on.
 *
 * Kernels run in a process of their own, where the host's pointers lead nowhere. Memory is one sparse file, mapped at
 * the same address on both sides: the device may touch its live allocations and pinned memory, the host only the
 * latter. */
#ifndef STANDIN_PROTOCOL_H
#define STANDIN_PROTOCOL_H

#include "backends/cuda_types.h"
#include "kernel.h"

#include <stdbool.h>

#define STANDIN_DEVICE_SPACE ((size_t)192 << 30) /* the file's first part; the rest is for pinned memory */
#define STANDIN_SPACE ((size_t)256 << 30)

enum { STANDIN_MAX_THREADS = 1024, STANDIN_MAX_ARGUMENT_BYTES = 4096, STANDIN_GARBAGE = 0xa5 };
enum { STANDIN_SOCKET_FD = 3, STANDIN_MEMORY_FD = 4 }; /* in the device process */

/* Stands for a cubin or PTX. A shared object follows it. */
struct standin_image {
    char stamp[72]; /* STANDIN_STAMP, so that images cached by another build are refused */
    int architecture;
    bool is_virtual;
    size_t bytes;
};

enum standin_verb { STANDIN_MAP, STANDIN_ALLOW, STANDIN_FORBID, STANDIN_LOAD, STANDIN_FIND, STANDIN_LAUNCH };

/* MAP, ALLOW and FORBID concern `bytes` at `address`. LOAD reads a shared object there. FIND is followed by a name of
 * `bytes`, and LAUNCH by an argument. */
struct standin_request {
    enum standin_verb verb;
    void *address;
    size_t bytes;
    void *module;
    struct standin_kernel kernel;
    struct standin_dim3 grid, block;
};

struct standin_reply {
    CUresult result;
    void *module;
    struct standin_kernel kernel;
};

#endif
