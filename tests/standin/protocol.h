/* protocol.h: what the stand-in driver, its NVRTC and its device process agree on.
 *
 * Kernels run in a process of their own, where the host's pointers lead nowhere. Memory is one sparse file, mapped at
 * the same address on both sides: the device may touch its live allocations and pinned or managed memory, the
 * host only the latter. */
#ifndef STANDIN_PROTOCOL_H
#define STANDIN_PROTOCOL_H

#include "backends/cuda/types.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file's first part; the rest is for pinned and managed memory. */
#define STANDIN_DEVICE_SPACE ((size_t)192 << 30)
#define STANDIN_SPACE ((size_t)256 << 30)

enum { STANDIN_MAX_THREADS = 1024, STANDIN_MAX_ARGUMENT_BYTES = 4096, STANDIN_GARBAGE = 0xa5 };
enum { STANDIN_SHARED_BYTES = 48 << 10, STANDIN_OPT_IN_SHARED_BYTES = 163 << 10 };
enum { STANDIN_SOCKET_FD = 3, STANDIN_MEMORY_FD = 4 }; /* in the device process */

enum { STANDIN_MULTIPROCESSORS = 2, STANDIN_MAX_PARAMETERS = 64 };
enum { STANDIN_ASSERT = 710, STANDIN_INVALID_ADDRESS_SPACE = 717 }; /* results that Ferry has no name for */

/* Every image is PTX. One that stands for a cubin starts with this line. */
#define STANDIN_CUBIN_MARK "// cubin\n"

struct standin_dim3 {
    unsigned x, y, z;
};

struct standin_parameter {
    unsigned offset, bytes;
};

struct standin_kernel {
    void *handle; /* in the device process */
    int max_threads;
    unsigned shared_bytes, argument_bytes, parameter_count;
    struct standin_parameter parameters[STANDIN_MAX_PARAMETERS];
};

struct standin_launch {
    void *kernel;
    struct standin_dim3 grid, block;
    unsigned shared_bytes, resident_blocks;
    size_t stack_bytes;
    bool is_counted;
};

/* What a launch did. docs/backends.md says what each counts. */
#define STANDIN_COUNTS(X) \
    X(instructions)       \
    X(load_sectors) X(store_sectors) X(shared_accesses) X(local_bytes) X(global_atomics) X(shared_atomics) X(barriers)

struct standin_counts {
#define STANDIN_COUNT_FIELD(name) uint64_t name;
    STANDIN_COUNTS(STANDIN_COUNT_FIELD)
};

enum standin_verb {
    STANDIN_MAP,
    STANDIN_ALLOW,
    STANDIN_FORBID,
    STANDIN_IMPORT,
    STANDIN_LOAD,
    STANDIN_FIND,
    STANDIN_LAUNCH
};

/* Pages of the memory file of another process. */
struct standin_foreign {
    int process, file;
    size_t offset;
};

/* MAP, ALLOW, FORBID and IMPORT concern `bytes` at `address`. LOAD reads PTX there. FIND is followed by a
 * name of `bytes`, and LAUNCH by an argument. */
struct standin_request {
    enum standin_verb verb;
    void *address;
    size_t bytes;
    void *module;
    struct standin_launch launch;
    struct standin_foreign foreign;
};

struct standin_reply {
    CUresult result;
    void *module;
    struct standin_kernel kernel;
    struct standin_counts counts;
};

static inline bool standin_map_foreign(const struct standin_foreign *foreign, void *address, size_t bytes)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", foreign->process, foreign->file);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return false;
    void *mapped = mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, (off_t)foreign->offset);
    close(file);
    return mapped == address;
}

#endif
