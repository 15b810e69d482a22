/* The stand-in's memory. Addresses are never used twice, and an unmapped page follows each block, so a stale or
 * overrunning pointer fails. */
#include "driver.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

enum { MAX_GARBAGE_BYTES = 16 << 20 };
#define PREFERRED_BASE ((void *)0x200000000000) /* far from what the device process has mapped */

int standin_memory_file;
char *standin_memory_base;
static char *window; /* the same file, where the driver itself may touch all of it */
static size_t device_end, pinned_end = STANDIN_DEVICE_SPACE;
struct standin_block *standin_blocks;
static int running_kernels;

static struct registration {
    const char *address;
    size_t bytes;
    struct registration *next;
} * registrations;

CUresult standin_memory_start(void)
{
    standin_memory_file = memfd_create("device-memory", MFD_CLOEXEC);
    if (standin_memory_file < 0 || ftruncate(standin_memory_file, STANDIN_SPACE) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    standin_memory_base = mmap(PREFERRED_BASE, STANDIN_SPACE, PROT_NONE, MAP_SHARED, standin_memory_file, 0);
    window = mmap(NULL, STANDIN_SPACE, PROT_READ | PROT_WRITE, MAP_SHARED, standin_memory_file, 0);
    if (standin_memory_base == MAP_FAILED || window == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    madvise(standin_memory_base, STANDIN_SPACE, MADV_DONTDUMP);
    madvise(window, STANDIN_SPACE, MADV_DONTDUMP);
    return CUDA_SUCCESS;
}

char *standin_window(const char *address)
{
    return window + (address - standin_memory_base);
}

struct standin_block *standin_block_at(const void *address)
{
    struct standin_block *block = standin_blocks;
    while (block && (uintptr_t)address - (uintptr_t)block->address >= block->bytes)
        block = block->next;
    return block;
}

/* ---- Allocation ---- */

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static bool host_may_touch(enum standin_kind kind)
{
    return kind == STANDIN_PINNED || kind == STANDIN_MANAGED;
}

struct standin_block *standin_block_create(enum standin_kind kind, size_t bytes)
{
    CUcontext context = standin_current();
    size_t page = (size_t)getpagesize();
    size_t *end = host_may_touch(kind) ? &pinned_end : &device_end;
    if (bytes > STANDIN_MEMORY_BYTES - (kind == STANDIN_DEVICE ? context->allocated_bytes : 0) ||
        *end + bytes + 2 * page > (host_may_touch(kind) ? STANDIN_SPACE : STANDIN_DEVICE_SPACE))
        return NULL;
    struct standin_block *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (struct standin_block){.context = context,
                                    .kind = kind,
                                    .pages = standin_memory_base + *end,
                                    .page_bytes = round_up(bytes, page),
                                    .bytes = bytes};
    block->address = block->pages + block->page_bytes - round_up(bytes, STANDIN_ALIGNMENT);
    DL_PREPEND(standin_blocks, block);
    *end += block->page_bytes + page;
    context->allocated_bytes += kind == STANDIN_DEVICE ? bytes : 0;
    return block;
}

void standin_block_discard(struct standin_block *block)
{
    fallocate(standin_memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block->pages - standin_memory_base,
              (off_t)block->page_bytes);
    block->context->allocated_bytes -= block->kind == STANDIN_DEVICE ? block->bytes : 0;
    DL_DELETE(standin_blocks, block); // NOLINT(clang-analyzer-core.NullDereference): a list that holds it is not empty
    free(block);
}

CUresult standin_block_allow(const struct standin_block *block, CUcontext context, bool allowed)
{
    struct standin_request request = {
        .verb = allowed ? STANDIN_ALLOW : STANDIN_FORBID, .address = block->pages, .bytes = block->page_bytes};
    return standin_ask(context, &request, NULL, NULL);
}

static CUresult set_access(const struct standin_block *block, bool allowed)
{
    if (host_may_touch(block->kind)) {
        allowed &= block->kind != STANDIN_MANAGED || !running_kernels;
        int failed = mprotect(block->pages, block->page_bytes, allowed ? PROT_READ | PROT_WRITE : PROT_NONE);
        return failed ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
    }
    for (int i = 0; i < block->context->reader_count; i++) {
        CUcontext reader = block->context->readers[i];
        if (reader->references > 0 && reader->fault == CUDA_SUCCESS)
            standin_block_allow(block, reader, allowed);
    }
    return standin_block_allow(block, block->context, allowed);
}

void standin_count_kernels(int change)
{
    if (standin_shares_concurrently())
        return;
    running_kernels += change;
    for (const struct standin_block *block = standin_blocks; block; block = block->next)
        if (block->kind == STANDIN_MANAGED)
            set_access(block, true);
}

static CUresult allocate(enum standin_kind kind, size_t bytes, CUdeviceptr *out)
{
    STANDIN_ENTER();
    if (bytes == 0)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "an allocation is empty");
    const struct standin_block *block = standin_block_create(kind, bytes);
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(standin_window(block->address), STANDIN_GARBAGE, bytes < MAX_GARBAGE_BYTES ? bytes : MAX_GARBAGE_BYTES);
    *out = (CUdeviceptr)block->address;
    return set_access(block, true);
}

static CUresult release(bool is_pinned, void *address)
{
    STANDIN_ENTER();
    struct standin_block *block = standin_block_at(address);
    if (!block || block->address != address || block->kind == STANDIN_IMPORTED ||
        (block->kind == STANDIN_PINNED) != is_pinned)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "freeing what is not an allocation of that kind");
    if (block->is_exported)
        STANDIN_TRY(standin_withdraw(block));
    CUresult result = set_access(block, false);
    standin_block_discard(block);
    return result;
}

void standin_memory_forget(CUcontext context)
{
    for (struct standin_block *block = standin_blocks, *next = NULL; block; block = next) {
        next = block->next;
        if (block->context == context)
            standin_block_discard(block);
    }
}

CUresult cuMemGetInfo_v2(size_t *unused, size_t *total)
{
    STANDIN_ENTER();
    *total = STANDIN_MEMORY_BYTES;
    *unused = *total - standin_current()->allocated_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *out, size_t bytes)
{
    return allocate(STANDIN_DEVICE, bytes, out);
}

CUresult cuMemAllocManaged(CUdeviceptr *out, size_t bytes, unsigned flags)
{
    return flags == CU_MEM_ATTACH_GLOBAL ? allocate(STANDIN_MANAGED, bytes, out) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return release(false, ferry_cuda_pointer(address));
}

CUresult cuMemHostAlloc(void **out, size_t bytes, unsigned flags)
{
    CUdeviceptr address = 0;
    STANDIN_TRY(flags > CU_MEMHOSTALLOC_PORTABLE ? CUDA_ERROR_INVALID_VALUE
                                                 : allocate(STANDIN_PINNED, bytes, &address));
    *out = ferry_cuda_pointer(address);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address)
{
    return release(true, address);
}

static struct registration *registration_within(const char *address, size_t bytes)
{
    struct registration *known = registrations;
    while (known && (known->address >= address + bytes || address >= known->address + known->bytes))
        known = known->next;
    return known;
}

bool standin_is_registered(const void *address)
{
    return registration_within(address, 1) != NULL;
}

/* Copies treat such memory as pinned. Kernels cannot reach it. */
CUresult cuMemHostRegister_v2(void *address, size_t bytes, unsigned flags)
{
    STANDIN_ENTER();
    if (!bytes || flags > (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP) || standin_block_at(address))
        return CUDA_ERROR_INVALID_VALUE;
    if (registration_within(address, bytes))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    struct registration *added = malloc(sizeof *added);
    if (!added)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *added = (struct registration){address, bytes, registrations};
    registrations = added;
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *address)
{
    STANDIN_ENTER();
    struct registration *known = registration_within(address, 1);
    if (!known || known->address != address)
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    LL_DELETE(registrations, known);
    free(known);
    return CUDA_SUCCESS;
}

static CUresult check_migration(CUdeviceptr address, size_t bytes, CUdevice place)
{
    const struct standin_block *block = standin_block_at(ferry_cuda_pointer(address));
    if (!block || block->kind != STANDIN_MANAGED || !bytes ||
        bytes > block->bytes - (address - (CUdeviceptr)block->address))
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a range is not within managed memory");
    if (place < FERRY_CU_DEVICE_CPU || !standin_shares_concurrently())
        return standin_refuse(CUDA_ERROR_INVALID_DEVICE, "managed memory cannot migrate to this device on request");
    return CUDA_SUCCESS;
}

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t bytes, CUdevice place, CUstream stream)
{
    STANDIN_ENTER();
    (void)stream;
    return check_migration(address, bytes, place);
}

CUresult cuMemAdvise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice place)
{
    STANDIN_ENTER();
    if (advice < CU_MEM_ADVISE_SET_READ_MOSTLY || advice > CU_MEM_ADVISE_UNSET_ACCESSED_BY)
        return CUDA_ERROR_INVALID_VALUE;
    return check_migration(address, bytes, place);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver declares it so
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **out, CUdeviceptr address)
{
    STANDIN_ENTER();
    if (count != 1 || *attributes != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "this pointer attribute is not modelled");
    const struct standin_block *block = standin_block_at(ferry_cuda_pointer(address));
    bool is_pinned = block ? block->kind == STANDIN_PINNED : standin_is_registered(ferry_cuda_pointer(address));
    *(CUmemorytype *)*out = is_pinned ? CU_MEMORYTYPE_HOST : block ? CU_MEMORYTYPE_DEVICE : 0;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes, CUdeviceptr address)
{
    STANDIN_ENTER();
    const struct standin_block *block = standin_block_at(ferry_cuda_pointer(address));
    if (!block || block->kind == STANDIN_PINNED)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = (CUdeviceptr)block->address;
    if (bytes)
        *bytes = block->bytes;
    return CUDA_SUCCESS;
}
