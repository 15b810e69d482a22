/* memory.c: the memory of a device made of CPU threads, and its export to other processes.
 * An export moves a block's pages into an anonymous file, at the same address. Other processes open that file through
 * /proc. It has no name, so it goes away with the last process that uses it, however that ends. */
#include "backends/cpu/cpu.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

enum {
    ALIGNMENT = 64, /* also the room for the header */
    JUNK = 0x7b,    /* a huge value in every arithmetic type */
    /* The rest of an allocation is left uncommitted. */
    JUNK_BYTES = 1 << 20,
    /* Only a block with pages of its own can be exported. Small ones get them while there are few such blocks. */
    SMALL_BYTES = 16 << 10,
    FEW_BLOCKS = 4096,
    /* Arrays that start at the same place in a page compete for the same cache lines. */
    STAGGER_BYTES = 3 * ALIGNMENT,
    STAGGERS = 16,
    HUGE_BYTES = 4 << 20,
    /* While there are few blocks, each lies between guard pages, so that a kernel that leaves it crashes. */
    GUARD_BYTES = 256 << 10
};

struct header {
    size_t counted_bytes;
    char *pages; /* null if the block is from malloc */
    size_t page_bytes;
    int file; /* negative until it is exported */
    int guard_bytes;
    struct header *prev, *next;
};
_Static_assert(sizeof(struct header) <= ALIGNMENT, "the header fits before the block");

struct handle {
    pid_t process;
    int file;
    ino_t inode; /* tells the file from a later one with its number */
    size_t page_bytes;
};
_Static_assert(sizeof(struct handle) <= sizeof((ferry_export){0}.handle), "the handle fits an export");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct header *paged_blocks;
static atomic_size_t paged_count;

/* ---- Allocation ---- */

static atomic_bool allows_stray_reads;

void ferry_cpu_allow_stray_reads(void)
{
    allows_stray_reads = true;
}

static struct header *allocate_pages(size_t bytes)
{
    size_t page = (size_t)getpagesize();
    size_t tail = (bytes > SMALL_BYTES ? paged_count % STAGGERS * STAGGER_BYTES : 0) + -bytes % ALIGNMENT;
    size_t page_bytes = (ALIGNMENT + bytes + tail + page - 1) / page * page;
    size_t guard = paged_count < FEW_BLOCKS ? GUARD_BYTES : 0;
    char *pages = mmap(NULL, page_bytes + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    pages += guard;
    /* Programs that work on GPUs may load a neighbouring element and discard it. */
    size_t readable = allows_stray_reads || !guard ? guard : page;
    if (mprotect(pages - readable, page_bytes + 2 * readable, PROT_READ) != 0 ||
        mprotect(pages, page_bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(pages - guard, page_bytes + 2 * guard);
        return NULL;
    }
    if (bytes >= HUGE_BYTES)
        madvise(pages, page_bytes, MADV_HUGEPAGE);
    struct header *header = (struct header *)(pages + page_bytes - tail - bytes - ALIGNMENT);
    *header = (struct header){.pages = pages, .page_bytes = page_bytes, .file = -1, .guard_bytes = (int)guard};
    pthread_mutex_lock(&lock);
    DL_PREPEND(paged_blocks, header);
    paged_count++;
    pthread_mutex_unlock(&lock);
    return header;
}

static struct header *allocate_block(ferry_memory kind, size_t bytes)
{
    if (bytes > PTRDIFF_MAX)
        return NULL;
    if (bytes > SMALL_BYTES || (kind == FERRY_MEMORY_DEVICE && paged_count < FEW_BLOCKS))
        return allocate_pages(bytes);
    void *header = NULL;
    if (posix_memalign(&header, ALIGNMENT, ALIGNMENT + bytes) != 0)
        return NULL;
    return memset(header, 0, sizeof(struct header));
}

static bool reserve(ferry_driver *driver, size_t bytes)
{
    size_t used = driver->used_bytes;
    do {
        if (bytes > driver->options.memory_bytes - used)
            return false;
    } while (!atomic_compare_exchange_weak(&driver->used_bytes, &used, used + bytes));
    return true;
}

ferry_status ferry_cpu_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    FERRY_TRY(ferry_cpu_check(driver, 0));
    size_t counted = kind == FERRY_MEMORY_DEVICE ? bytes : 0;
    if (!reserve(driver, counted))
        return ferry_fail(FERRY_NO_MEMORY, "%zu bytes do not fit the device's memory", bytes);
    struct header *header = allocate_block(kind, bytes);
    if (!header) {
        driver->used_bytes -= counted;
        return ferry_fail(FERRY_NO_MEMORY, "the host has no room for %zu bytes", bytes);
    }
    header->counted_bytes = counted;
    *out = (char *)header + ALIGNMENT;
    if (driver->options.junk)
        memset(*out, JUNK, counted < JUNK_BYTES ? counted : JUNK_BYTES);
    return FERRY_OK;
}

void ferry_cpu_release(ferry_driver *driver, ferry_memory kind, void *address)
{
    (void)kind;
    struct header *header = (struct header *)((char *)address - ALIGNMENT);
    driver->used_bytes -= header->counted_bytes;
    if (!header->pages) {
        free(header);
        return;
    }
    pthread_mutex_lock(&lock);
    DL_DELETE(paged_blocks, header); // NOLINT(clang-analyzer-core.NullDereference): a list that holds it is not empty
    paged_count--;
    pthread_mutex_unlock(&lock);
    if (header->file >= 0)
        close(header->file);
    munmap(header->pages - header->guard_bytes, header->page_bytes + 2 * (size_t)header->guard_bytes);
}

/* ---- Other processes ---- */

static bool write_all(int file, const char *data, size_t bytes)
{
    ssize_t written = 0;
    for (size_t done = 0; done < bytes && written >= 0; done += (size_t)written)
        written = write(file, data + done, bytes - done);
    return written >= 0;
}

static ferry_status move_into_file(struct header *header)
{
    int file = memfd_create("ferry-export", MFD_CLOEXEC);
    if (file >= 0 && write_all(file, header->pages, header->page_bytes) &&
        mmap(header->pages, header->page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) !=
            MAP_FAILED) {
        header->file = file;
        return FERRY_OK;
    }
    ferry_status status = ferry_fail(FERRY_UNAVAILABLE, "cannot export memory: %m");
    close(file);
    return status;
}

static ferry_status export_locked(const void *address, ferry_export *out)
{
    struct header *header = paged_blocks;
    while (header && (uintptr_t)address - (uintptr_t)header->pages >= header->page_bytes)
        header = header->next;
    if (!header)
        return ferry_fail(FERRY_UNAVAILABLE, "cannot export %p: it is not in a device block with pages of its own",
                          address);
    if (header->file < 0)
        FERRY_TRY(move_into_file(header));
    struct stat facts = {0};
    fstat(header->file, &facts);
    struct handle handle = {getpid(), header->file, facts.st_ino, header->page_bytes};
    *out = (ferry_export){.offset = (size_t)((const char *)address - header->pages)};
    memcpy(out->handle, &handle, sizeof handle);
    return FERRY_OK;
}

ferry_status ferry_cpu_export(ferry_driver *driver, const void *address, ferry_export *out)
{
    FERRY_TRY(ferry_cpu_check(driver, 0));
    pthread_mutex_lock(&lock);
    ferry_status status = export_locked(address, out);
    pthread_mutex_unlock(&lock);
    return status;
}

static struct handle handle_of(const ferry_export *exported)
{
    struct handle handle;
    memcpy(&handle, exported->handle, sizeof handle);
    return handle;
}

ferry_status ferry_cpu_import(ferry_driver *driver, const ferry_export *exported, void **out)
{
    FERRY_TRY(ferry_cpu_check(driver, 0));
    struct handle handle = handle_of(exported);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle.process, handle.file);
    struct stat facts;
    if (stat(path, &facts) != 0 || facts.st_ino != handle.inode || (size_t)facts.st_size != handle.page_bytes)
        return ferry_fail(FERRY_UNAVAILABLE, "cannot import memory: it is gone, or its process is out of reach");
    int file = open(path, O_RDWR | O_CLOEXEC);
    char *pages = file < 0 ? MAP_FAILED : mmap(NULL, handle.page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ferry_status status = pages == MAP_FAILED ? ferry_fail(FERRY_UNAVAILABLE, "cannot import memory: %m") : FERRY_OK;
    close(file);
    if (status == FERRY_OK)
        *out = pages + exported->offset;
    return status;
}

void ferry_cpu_forget_import(ferry_driver *driver, const ferry_export *exported, void *address)
{
    (void)driver;
    munmap((char *)address - exported->offset, handle_of(exported).page_bytes);
}
