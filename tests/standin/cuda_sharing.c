/* The stand-in's access to the memory of other devices and of other processes. */
#include "driver.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

struct handle {
    struct standin_foreign pages;
    size_t bytes;
};

/* In the page after an exported block, where no kernel reaches. Its owner and its importers all see it. */
struct ledger {
    bool is_live;
    atomic_int importers;
    pid_t last_importer;
};

static struct ledger *ledger_of(const struct standin_block *block)
{
    return (struct ledger *)standin_window(block->pages + block->page_bytes);
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    STANDIN_ENTER();
    CUcontext context = standin_current();
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (peer == context || peer->references == 0)
        return standin_refuse(CUDA_ERROR_INVALID_CONTEXT, "a peer is the current context, or is not live");
    if (!standin_has_peer_access())
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    for (int i = 0; i < peer->reader_count; i++) {
        if (peer->readers[i] == context)
            return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    }
    peer->readers[peer->reader_count++] = context;
    for (const struct standin_block *block = standin_blocks; block; block = block->next) {
        if (block->context == peer && block->kind == STANDIN_DEVICE)
            STANDIN_TRY(standin_block_allow(block, context, true));
    }
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *out, CUdeviceptr address)
{
    STANDIN_ENTER();
    struct standin_block *block = standin_block_at(ferry_cuda_pointer(address));
    if (!block || block->kind != STANDIN_DEVICE || (CUdeviceptr)block->address != address)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "exporting what is not the base of a device allocation");
    block->is_exported = ledger_of(block)->is_live = true;
    struct handle handle = {{getpid(), standin_memory_file, (size_t)(block->pages - standin_memory_base)},
                            block->bytes};
    *out = (CUipcMemHandle){0};
    memcpy(out, &handle, sizeof handle);
    return CUDA_SUCCESS;
}

CUresult standin_withdraw(const struct standin_block *block)
{
    struct ledger *ledger = ledger_of(block);
    if (ledger->importers > 0 && kill(ledger->last_importer, 0) == 0)
        return block->context->fault =
                   standin_refuse(CUDA_ERROR_ILLEGAL_ADDRESS, "freeing memory that another process still has open");
    ledger->is_live = false;
    return CUDA_SUCCESS;
}

static struct standin_block *find_open(const struct standin_foreign *origin)
{
    struct standin_block *block = standin_blocks;
    while (block && (block->kind != STANDIN_IMPORTED || block->context != standin_current() ||
                     memcmp(&block->origin, origin, sizeof *origin) != 0))
        block = block->next;
    return block;
}

static CUresult attach(struct standin_block *block)
{
    struct standin_request request = {
        .verb = STANDIN_IMPORT, .address = block->pages, .bytes = block->page_bytes, .foreign = block->origin};
    if (!standin_map_foreign(&block->origin, standin_window(block->pages), block->page_bytes + sizeof(struct ledger)) ||
        !ledger_of(block)->is_live)
        return standin_refuse(CUDA_ERROR_INVALID_HANDLE, "importing memory that was freed, or whose process is gone");
    STANDIN_TRY(standin_ask(block->context, &request, NULL, NULL));
    ledger_of(block)->importers++;
    ledger_of(block)->last_importer = getpid();
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *out, CUipcMemHandle given, unsigned flags)
{
    STANDIN_ENTER();
    struct handle handle;
    memcpy(&handle, &given, sizeof handle);
    if (flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
        return CUDA_ERROR_INVALID_VALUE;
    if (handle.pages.process == getpid())
        return standin_refuse(CUDA_ERROR_INVALID_CONTEXT, "a process imports its own memory");
    struct standin_block *block = find_open(&handle.pages);
    if (!block) {
        block = standin_block_create(STANDIN_IMPORTED, handle.bytes);
        if (!block)
            return CUDA_ERROR_MAP_FAILED;
        block->origin = handle.pages;
        CUresult result = attach(block);
        if (result != CUDA_SUCCESS) {
            standin_block_discard(block);
            return result;
        }
    }
    block->openings++;
    *out = (CUdeviceptr)block->address;
    return CUDA_SUCCESS;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    STANDIN_ENTER();
    struct standin_block *block = standin_block_at(ferry_cuda_pointer(address));
    if (!block || block->kind != STANDIN_IMPORTED || (CUdeviceptr)block->address != address)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "closing what is not an open handle");
    if (--block->openings > 0)
        return CUDA_SUCCESS;
    ledger_of(block)->importers--;
    CUresult result = standin_block_allow(block, block->context, false);
    standin_block_discard(block);
    return result;
}
