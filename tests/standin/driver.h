/* driver.h: what the files of the stand-in for libcuda share. One lock covers all of its state. */
#ifndef STANDIN_DRIVER_H
#define STANDIN_DRIVER_H

#include "backends/cuda_functions.h"
#include "protocol.h"

#include <sys/types.h>

#define STANDIN_DECLARE(result, symbol, ...) __attribute__((visibility("default"))) result symbol(__VA_ARGS__);
FERRY_CUDA_FUNCTIONS(STANDIN_DECLARE)
STANDIN_DECLARE(CUresult, cuGetExportTable, const void **, const void *)

#define STANDIN_MEMORY_BYTES ((size_t)8 << 30)
enum { STANDIN_MAX_PITCH = 1 << 20 }; /* far below a real GPU's, so that tests can exceed it */

struct CUctx_st {
    int references;
    pid_t process;
    int socket;
    CUresult fault; /* once set, the result of every call */
    size_t allocated_bytes;
};

#define STANDIN_TRY(call)           \
    do {                            \
        CUresult tried_ = (call);   \
        if (tried_ != CUDA_SUCCESS) \
            return tried_;          \
    } while (0)

/* ---- cuda_context.c ---- */

/* Holds the lock until the function returns. */
#define STANDIN_LOCK() __attribute__((cleanup(standin_unlock), unused)) int locked_ = standin_lock()
int standin_lock(void);
void standin_unlock(const int *locked);

/* Starts a function that needs a current context. */
#define STANDIN_ENTER() \
    STANDIN_LOCK();     \
    STANDIN_TRY(standin_check_context())
CUresult standin_check_context(void);
CUcontext standin_current(void);
int standin_architecture(void);
/* Prints which rule the caller broke, and returns `result`. */
CUresult standin_refuse(CUresult result, const char *reason);
/* Has the context's device process serve a request. `reply` may be null. */
CUresult standin_ask(CUcontext context, const struct standin_request *request, const void *payload,
                     struct standin_reply *reply);

/* ---- cuda_memory.c ---- */

extern int standin_memory_file;
extern char *standin_memory_base;
CUresult standin_memory_start(void);
void standin_memory_forget(CUcontext context);

/* ---- cuda_stream.c ---- */

/* Queues `run`, which gets a copy of the `bytes` at `data`. Its failure becomes the context's fault. */
CUresult standin_enqueue(CUstream stream, CUresult (*run)(CUcontext context, void *data), const void *data,
                         size_t bytes);

#endif
