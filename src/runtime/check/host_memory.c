#include "check/host_memory.h"

#include "base/range_map.h"
#include "code/module.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef struct heap_block {
    ferry_range range;
    const void *allocator;
} heap_block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_range_map heap;

static void remove_overlapping(uintptr_t begin, uintptr_t end)
{
    for (ferry_range *old = NULL; (old = ferry_range_map_overlap(&heap, begin, end));) {
        ferry_range_map_remove(&heap, old);
        free(FERRY_OWNER(old, heap_block, range));
    }
}

void ferry_host_memory_add(uintptr_t begin, size_t bytes, const void *allocator)
{
    heap_block *added =
        ferry_duplicate(&(heap_block){{.begin = begin, .end = begin + bytes}, allocator}, sizeof *added);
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
