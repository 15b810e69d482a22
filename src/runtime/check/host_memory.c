#include "check/host_memory.h"

#include "base/range_map.h"
#include "check/findings.h"
#include "code/module.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <utlist.h>

typedef struct heap_block {
    ferry_range range;
    const void *allocator; /* in quarantine, the code that freed it */
    struct heap_block *prev, *next;
} heap_block;

enum { MOST_QUARANTINED = 16 << 20, BLOCK_OVERHEAD = 128 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range_map heap, quarantine;
static heap_block *quarantined; /* the oldest first */
static size_t quarantined_bytes;

static void remove_overlapping(uintptr_t begin, uintptr_t end)
{
    for (ferry_range *old = NULL; (old = ferry_range_map_overlap(&heap, begin, end));) {
        ferry_range_map_remove(&heap, old);
        free(FERRY_OWNER(old, heap_block, range));
    }
}

void ferry_host_memory_add(uintptr_t begin, size_t bytes, const void *allocator)
{
    heap_block *added = ferry_duplicate(
        &(heap_block){.range = {.begin = begin, .end = begin + bytes}, .allocator = allocator}, sizeof *added);
    pthread_mutex_lock(&lock);
    remove_overlapping(begin, begin + bytes);
    ferry_range_map_insert(&heap, &added->range);
    pthread_mutex_unlock(&lock);
}

void ferry_host_memory_remove(uintptr_t begin)
{
    pthread_mutex_lock(&lock);
    remove_overlapping(begin, begin + 1);
    pthread_mutex_unlock(&lock);
}

static size_t cost_of(const heap_block *block)
{
    return block->range.end - block->range.begin + BLOCK_OVERHEAD;
}

bool ferry_host_memory_quarantine(uintptr_t begin, const void *freer)
{
    pthread_mutex_lock(&lock);
    heap_block *block = FERRY_OWNER(ferry_range_map_overlap(&heap, begin, begin + 1), heap_block, range);
    bool is_kept = block && block->range.begin == begin && cost_of(block) <= MOST_QUARANTINED;
    if (is_kept) {
        block->allocator = freer;
        ferry_range_map_remove(&heap, &block->range);
        ferry_range_map_insert(&quarantine, &block->range);
        DL_APPEND(quarantined, block);
        quarantined_bytes += cost_of(block);
    } else {
        remove_overlapping(begin, begin + 1);
    }
    while (quarantined && quarantined_bytes > MOST_QUARANTINED) {
        heap_block *oldest = quarantined;
        DL_DELETE(quarantined, oldest);
        ferry_range_map_remove(&quarantine, &oldest->range);
        quarantined_bytes -= cost_of(oldest);
        free((void *)oldest->range.begin);
        free(oldest);
    }
    pthread_mutex_unlock(&lock);
    return is_kept;
}

static heap_block block_at(const ferry_range_map *blocks, uintptr_t address)
{
    pthread_mutex_lock(&lock);
    const heap_block *found = FERRY_OWNER(ferry_range_map_overlap(blocks, address, address + 1), heap_block, range);
    heap_block block = found ? *found : (heap_block){0};
    pthread_mutex_unlock(&lock);
    return block;
}

/* The C library may have grown a block itself, as getline does. A large block has whole pages. */
static bool has_its_size(const heap_block *block)
{
    enum { SLACK = 32, LEAST_PAGED = 128 << 10 };
    size_t bytes = block->range.end - block->range.begin;
    return malloc_usable_size((void *)block->range.begin) - bytes <
           SLACK + (bytes < LEAST_PAGED ? 0 : (size_t)getpagesize());
}

void ferry_host_memory_check(const ferry_variable *section, size_t array_bytes)
{
    if (array_bytes && (section->begin < section->base || section->end > section->base + array_bytes))
        ferry_report_too_long(section, (ferry_interval){section->base, section->base + array_bytes}, NULL);
    heap_block freed = block_at(&quarantine, section->begin);
    if (freed.allocator && !ferry_copies_at(section->begin)->count)
        ferry_report_maps_freed(section, freed.allocator);
    heap_block block = block_at(&heap, section->begin);
    if (!block.allocator && section->base > section->begin)
        block = block_at(&heap, section->base);
    if (block.allocator && (section->begin < block.range.begin || section->end > block.range.end) &&
        has_its_size(&block))
        ferry_report_too_long(section, (ferry_interval){block.range.begin, block.range.end}, block.allocator);
}

static int find_program_data(struct dl_phdr_info *program, size_t size, void *context)
{
    (void)size;
    ferry_stretch *data = context;
    uintptr_t constants_end = 0;
    for (const ElfW(Phdr) *part = program->dlpi_phdr; part < program->dlpi_phdr + program->dlpi_phnum; part++) {
        uintptr_t begin = program->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && (part->p_flags & PF_W))
            *data = (ferry_stretch){begin, begin + part->p_memsz, true, NULL};
        if (part->p_type == PT_GNU_RELRO)
            constants_end = begin + part->p_memsz;
    }
    if (data->begin < constants_end)
        data->begin = constants_end;
    return 1; /* the program comes first */
}

static ferry_stretch program_data;

static void find_statics(void)
{
    dl_iterate_phdr(find_program_data, &program_data);
}

/* The linker copies libraries' variables, such as stdout, into the program's data. Only they have dynamic symbols that
 * a later object defines as well. */
static bool is_librarys(uintptr_t address, ferry_stretch *out)
{
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    if (!dladdr1((void *)address, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol || !info.dli_sname)
        return false;
    *out = (ferry_stretch){.begin = (uintptr_t)info.dli_saddr, .end = (uintptr_t)info.dli_saddr + symbol->st_size};
    return dlsym(RTLD_NEXT, info.dli_sname) != NULL;
}

/* Device code reads its module's record to find its globals. */
static bool is_modules(uintptr_t address, ferry_stretch *out)
{
    pthread_mutex_lock(&ferry_modules_lock);
    const ferry_module_state *state = ferry_modules_first();
    while (state && address - (uintptr_t)state->module >= sizeof *state->module)
        state = state->next;
    if (state)
        *out = (ferry_stretch){.begin = (uintptr_t)state->module, .end = (uintptr_t)(state->module + 1)};
    pthread_mutex_unlock(&ferry_modules_lock);
    return state != NULL;
}

/* Narrows `stretch` by one that is the host's. Returns whether the address is in that one. */
static bool narrow(ferry_stretch *stretch, uintptr_t address, ferry_stretch hosts)
{
    if (address >= hosts.begin && address < hosts.end)
        *stretch = hosts;
    else if (hosts.end <= address && hosts.end > stretch->begin)
        stretch->begin = hosts.end;
    else if (hosts.begin > address && hosts.begin < stretch->end)
        stretch->end = hosts.begin;
    return stretch->is_hosts;
}

ferry_stretch ferry_host_memory_at(uintptr_t address, uintptr_t launcher)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_statics);
    ferry_stretch stretch = {.end = UINTPTR_MAX};
    ferry_stretch exception;
    if (narrow(&stretch, address, program_data))
        return is_modules(address, &exception) || is_librarys(address, &exception) ? exception : stretch;
    /* The kernel leaves these random bytes just above the first frame. */
    if (launcher && narrow(&stretch, address, (ferry_stretch){launcher, getauxval(AT_RANDOM), true, NULL}))
        return stretch;
    pthread_mutex_lock(&lock);
    ferry_range *sides[] = {ferry_range_map_at_or_before(&heap, address), ferry_range_map_at_or_after(&heap, address)};
    for (int i = 0; i < 2 && !stretch.is_hosts; i++)
        if (sides[i])
            narrow(&stretch, address,
                   (ferry_stretch){sides[i]->begin, sides[i]->end, true,
                                   FERRY_OWNER(sides[i], heap_block, range)->allocator});
    pthread_mutex_unlock(&lock);
    return stretch;
}
