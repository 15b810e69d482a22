/* driver.h: what the files of the stand-in for libcuda share. One lock covers all of its state. */
#ifndef STANDIN_DRIVER_H
#define STANDIN_DRIVER_H

#include "backends/cuda/functions.h"
#include "protocol.h"

#include <sys/types.h>

#define STANDIN_DECLARE(result, symbol, ...) __attribute__((visibility("default"))) result symbol(__VA_ARGS__);
FERRY_CUDA_FUNCTIONS(STANDIN_DECLARE)
STANDIN_DECLARE(CUresult, cuGetExportTable, const void **, const void *)

#define STANDIN_MEMORY_BYTES ((size_t)8 << 30)
enum {
    STANDIN_CONTEXT_BYTES = 256 << 20,
    STANDIN_STACK_BYTES = 64 << 20
}; /* taken at the start, and by the first launch */
enum { STANDIN_MAX_DEVICES = 8, STANDIN_CORE_THREADS = 2048 };
enum { STANDIN_MAX_PITCH = 1 << 20 }; /* far below a real GPU's, so that tests can exceed it */

struct CUctx_st {
    int references;
    pid_t process;
    int socket;
    CUresult fault; /* once set, the result of every call */
    size_t allocated_bytes;
    CUstream legacy_stream;                 /* made on first use */
    CUcontext readers[STANDIN_MAX_DEVICES]; /* the contexts that have enabled access to this one */
    int reader_count;
    bool has_stacks;
    size_t stack_bytes; /* of each thread */
};

#define STANDIN_TRY(call)           \
    do {                            \
        CUresult tried_ = (call);   \
        if (tried_ != CUDA_SUCCESS) \
            return tried_;          \
    } while (0)

/* ---- cuda_context.c ---- */

/* Holds the lock until the function returns. */
#define STANDIN_LOCK() __attribute__((cleanup(standin_unlock), unused)) int locked_ = standin_lock(__func__)
int standin_lock(const char *function);
void standin_unlock(const int *locked);

/* Starts a function that needs a current context. */
#define STANDIN_ENTER() \
    STANDIN_LOCK();     \
    STANDIN_TRY(standin_check_context())
CUresult standin_check_context(void);
CUcontext standin_current(void);
int standin_architecture(void);
bool standin_has_peer_access(void);
bool standin_shares_concurrently(void);
/* Prints which rule the caller broke, and returns `result`. */
CUresult standin_refuse(CUresult result, const char *reason);
/* Has the context's device process serve a request. `reply` may be null. */
CUresult standin_ask(CUcontext context, const struct standin_request *request, const void *payload,
                     struct standin_reply *reply);

/* ---- cuda_memory.c ---- */

enum standin_kind { STANDIN_DEVICE, STANDIN_PINNED, STANDIN_MANAGED, STANDIN_IMPORTED };

struct standin_block {
    CUcontext context;
    enum standin_kind kind;
    char *pages, *address;
    size_t page_bytes, bytes;
    bool is_exported;
    struct standin_foreign origin; /* if imported */
    int openings;
    struct standin_block *prev, *next;
};

enum { STANDIN_ALIGNMENT = 256 };
extern int standin_memory_file;
extern char *standin_memory_base;
extern struct standin_block *standin_blocks;
CUresult standin_memory_start(void);
void standin_memory_forget(CUcontext context);
/* Where the driver itself may touch any address of the file. */
char *standin_window(const char *address);
struct standin_block *standin_block_at(const void *address);
bool standin_is_registered(const void *address);
/* Lists a block of the current context, which nothing may touch yet. Null if there is no room. */
struct standin_block *standin_block_create(enum standin_kind kind, size_t bytes);
void standin_block_discard(struct standin_block *block);
CUresult standin_block_allow(const struct standin_block *block, CUcontext context, bool allowed);
/* Notes that a kernel was launched (1) or has ended (-1), which may shut the host out of managed memory. */
void standin_count_kernels(int change);

/* ---- cuda_sharing.c ---- */

/* Ends an exported block's life for importers. Fails if one of them still has it open. */
CUresult standin_withdraw(const struct standin_block *block);

/* ---- cuda_stream.c ---- */

/* Queues `run`, which gets a copy of the `bytes` at `data`. Its failure becomes the context's fault. */
CUresult standin_enqueue(CUstream stream, CUresult (*run)(CUcontext context, void *data), const void *data,
                         size_t bytes);

#endif
