/* copy.c: copies and fills. Addresses say where memory is, and the direction that the program gives must agree. */
#include "check/checker.h"
#include "code/module.h"
#include "cudart/private.h"
#include "data/address.h"
#include "data/transfer.h"
#include "device/segments.h"
#include "services/lifecycle.h"
#include "services/memory.h"

#include <string.h>

typedef enum claim { SAYS_HOST, SAYS_DEVICE, SAYS_NOTHING } claim;

typedef struct place {
    ferry_device *device; /* the host, for all that the host can address */
    char *address;        /* the host's, for registered memory */
    bool is_pinned, is_shared;
} place;

/* The accelerator to which a directive or another API has given this address, or null. */
static ferry_device *lender_of(uintptr_t address)
{
    const ferry_machine *machine = ferry_machine_get();
    for (int i = 0; i < machine->accelerators; i++) {
        ferry_device *device = machine->devices[i];
        pthread_mutex_lock(&device->lock);
        bool holds = ferry_pool_find(&device->memory, address) ||
                     ferry_present_find_on_device(&device->present, address, address + 1);
        pthread_mutex_unlock(&device->lock);
        if (holds)
            return device;
    }
    return NULL;
}

/* On the host any memory may stand for the device's, and on CUDA the driver knows memory that Ferry does not. */
static cudaError_t locate(ferry_device *current, const void *pointer, size_t bytes, claim said, place *out)
{
    uintptr_t address = (uintptr_t)pointer;
    ferry_cudart_object known = ferry_cudart_find(pointer);
    ferry_device *host = ferry_machine_get()->host;
    CUDA_REQUIRE(pointer && (!known.kind || bytes <= known.begin + known.bytes - address), cudaErrorInvalidValue);
    char *registered = known.kind ? NULL : ferry_cudart_registered_host(pointer);
    *out = (place){host, registered ? registered : (char *)pointer, known.kind == FERRY_CUDART_PINNED, false};
    out->is_shared = ferry_shared_holds(out->address);
    if (out->is_pinned || out->is_shared || registered)
        return cudaSuccess;
    CUDA_REQUIRE(known.kind || !ferry_pool_find_idle(&current->pinned, address), cudaErrorInvalidValue);
    ferry_device *owner = known.kind ? known.device : lender_of(address);
    CUDA_REQUIRE(owner ? said != SAYS_HOST : !ferry_pool_find_idle(&current->memory, address), cudaErrorInvalidValue);
    CUDA_REQUIRE(owner || said != SAYS_DEVICE || current->is_host || current->backend->is_nvidia,
                 cudaErrorInvalidValue);
    out->device = owner ? owner : said == SAYS_DEVICE ? current : host;
    return cudaSuccess;
}

static size_t span(size_t pitch, size_t row_bytes, size_t rows)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(pitch, rows - 1, &bytes) || __builtin_add_overflow(bytes, row_bytes, &bytes)
               ? SIZE_MAX
               : bytes;
}

/* Only pinned memory may change after the call has returned. */
static ferry_status enqueue(ferry_stream *stream, place to, place from, ferry_transfer transfer, bool waits)
{
    ferry_device *device = stream->device;
    transfer.to = to.address;
    transfer.from = from.address;
    bool is_here = (to.device == device && (from.device == device || from.device->is_host)) ||
                   (from.device == device && to.device->is_host);
    if (!is_here || device->is_host || to.is_shared || from.is_shared) {
        FERRY_TRY(ferry_device_finish(device));
        FERRY_TRY(ferry_device_finish(to.device));
        FERRY_TRY(ferry_device_finish(from.device));
        return ferry_memory_copy(to.device, from.device, transfer, FERRY_QUEUE_SYNC);
    }
    bool is_within = to.device == from.device;
    transfer.direction = is_within ? FERRY_WITHIN_DEVICE : to.device == device ? FERRY_TO_DEVICE : FERRY_FROM_DEVICE;
    FERRY_TRY(ferry_copy_rows(stream, &transfer));
    if (!is_within && (waits || !(to.is_pinned || from.is_pinned)))
        return ferry_stream_wait(stream);
    if (ferry_checking)
        ferry_checker_left_running(stream->queue, &transfer);
    return FERRY_OK;
}

static cudaError_t copy(ferry_transfer transfer, cudaMemcpyKind kind, cudaStream_t handle, bool waits)
{
    static const struct {
        claim to, from;
    } claims[] = {[cudaMemcpyHostToHost] = {SAYS_HOST, SAYS_HOST},
                  [cudaMemcpyHostToDevice] = {SAYS_DEVICE, SAYS_HOST},
                  [cudaMemcpyDeviceToHost] = {SAYS_HOST, SAYS_DEVICE},
                  [cudaMemcpyDeviceToDevice] = {SAYS_DEVICE, SAYS_DEVICE},
                  [cudaMemcpyDefault] = {SAYS_NOTHING, SAYS_NOTHING}};
    ferry_stream *stream = NULL;
    place to, from;
    ferry_events_at(FERRY_ROUTINE_SITE("cudaMemcpy"));
    CUDA_REQUIRE((unsigned)kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    CUDA_REQUIRE(transfer.bytes <= transfer.to_pitch && transfer.bytes <= transfer.from_pitch,
                 cudaErrorInvalidPitchValue);
    CUDA_TRY(ferry_cudart_enter(handle, &stream));
    if (!transfer.bytes || !transfer.rows)
        return cudaSuccess;
    ferry_device *device = stream->device;
    CUDA_TRY(locate(device, transfer.to, span(transfer.to_pitch, transfer.bytes, transfer.rows), claims[kind].to, &to));
    CUDA_TRY(locate(device, transfer.from, span(transfer.from_pitch, transfer.bytes, transfer.rows), claims[kind].from,
                    &from));
    return ferry_cudart_outcome(device, enqueue(stream, to, from, transfer, waits));
}

static ferry_transfer rows_of(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes, size_t rows)
{
    return (ferry_transfer){
        .to = to, .from = from, .bytes = bytes, .rows = rows, .to_pitch = to_pitch, .from_pitch = from_pitch};
}

FERRY_API cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind)
{
    return copy(rows_of(to, bytes, from, bytes, bytes, 1), kind, NULL, true);
}

FERRY_API cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                                      cudaStream_t stream)
{
    return copy(rows_of(to, bytes, from, bytes, bytes, 1), kind, stream, false);
}

FERRY_API cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes,
                                   size_t rows, cudaMemcpyKind kind)
{
    return copy(rows_of(to, to_pitch, from, from_pitch, row_bytes, rows), kind, NULL, true);
}

FERRY_API cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                        size_t row_bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy(rows_of(to, to_pitch, from, from_pitch, row_bytes, rows), kind, stream, false);
}

FERRY_API cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes)
{
    CUDA_REQUIRE(ferry_cudart_device(to_device) && ferry_cudart_device(from_device), cudaErrorInvalidDevice);
    return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

FERRY_API cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes,
                                          cudaStream_t stream)
{
    CUDA_REQUIRE(ferry_cudart_device(to_device) && ferry_cudart_device(from_device), cudaErrorInvalidDevice);
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

/* ---- Fills ---- */

FERRY_API cudaError_t cudaMemsetAsync(void *pointer, int byte, size_t bytes, cudaStream_t stream)
{
    ferry_stream *entered = NULL;
    place at;
    ferry_events_at(FERRY_ROUTINE_SITE("cudaMemset"));
    CUDA_TRY(ferry_cudart_enter(stream, &entered));
    if (!bytes)
        return cudaSuccess;
    CUDA_TRY(locate(entered->device, pointer, bytes, SAYS_DEVICE, &at));
    if (at.device->is_host) {
        CUDA_TRY(ferry_cudart_finish(entered->device));
        memset(at.address, byte, bytes);
        return cudaSuccess;
    }
    if (at.device != entered->device)
        CUDA_TRY(ferry_cudart_enter_default(at.device, &entered));
    return ferry_cudart_outcome(at.device, ferry_stream_fill(entered, (uintptr_t)pointer, (unsigned char)byte, bytes));
}

FERRY_API cudaError_t cudaMemset(void *pointer, int byte, size_t bytes)
{
    return cudaMemsetAsync(pointer, byte, bytes, NULL);
}

FERRY_API cudaError_t cudaMemset2DAsync(void *pointer, size_t pitch, int byte, size_t row_bytes, size_t rows,
                                        cudaStream_t stream)
{
    CUDA_REQUIRE(row_bytes <= pitch, cudaErrorInvalidValue);
    for (size_t row = 0; row < rows; row++)
        CUDA_TRY(cudaMemsetAsync((char *)pointer + row * pitch, byte, row_bytes, stream));
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMemset2D(void *pointer, size_t pitch, int byte, size_t row_bytes, size_t rows)
{
    return cudaMemset2DAsync(pointer, pitch, byte, row_bytes, rows, NULL);
}

/* ---- Symbols ---- */

FERRY_API cudaError_t cudaGetSymbolSize(size_t *bytes, const void *symbol)
{
    CUDA_REQUIRE(bytes, cudaErrorInvalidValue);
    pthread_mutex_lock(&ferry_modules_lock);
    *bytes = ferry_module_global_bytes(symbol);
    pthread_mutex_unlock(&ferry_modules_lock);
    CUDA_REQUIRE(*bytes, cudaErrorInvalidSymbol);
    return cudaSuccess;
}

/* A managed variable is its own address on every device. */
static cudaError_t symbol_part(const void *symbol, size_t offset, size_t bytes, void **out)
{
    size_t size = SIZE_MAX;
    *out = (void *)symbol;
    if (!ferry_shared_holds(symbol)) {
        CUDA_TRY(cudaGetSymbolSize(&size, symbol));
        *out = ferry_memory_lend(FERRY_ROUTINE_SITE("cudaGetSymbolAddress"), ferry_cudart_current(), symbol);
    }
    CUDA_REQUIRE(*out, cudaErrorInvalidSymbol);
    CUDA_REQUIRE(offset <= size && bytes <= size - offset, cudaErrorInvalidValue);
    *out = (char *)*out + offset;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    CUDA_REQUIRE(pointer, cudaErrorInvalidValue);
    return symbol_part(symbol, 0, 0, pointer);
}

FERRY_API cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t bytes, size_t offset,
                                              cudaMemcpyKind kind, cudaStream_t stream)
{
    void *to = NULL;
    CUDA_REQUIRE(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
    CUDA_TRY(symbol_part(symbol, offset, bytes, &to));
    return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

FERRY_API cudaError_t cudaMemcpyFromSymbolAsync(void *to, const void *symbol, size_t bytes, size_t offset,
                                                cudaMemcpyKind kind, cudaStream_t stream)
{
    void *from = NULL;
    CUDA_REQUIRE(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
    CUDA_TRY(symbol_part(symbol, offset, bytes, &from));
    return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

FERRY_API cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *from, size_t bytes, size_t offset,
                                         cudaMemcpyKind kind)
{
    CUDA_TRY(cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, NULL));
    return cudaStreamSynchronize(NULL);
}

FERRY_API cudaError_t cudaMemcpyFromSymbol(void *to, const void *symbol, size_t bytes, size_t offset,
                                           cudaMemcpyKind kind)
{
    CUDA_TRY(cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, NULL));
    return cudaStreamSynchronize(NULL);
}
