#include "code/module.h"

#include "base/entry.h"
#include "check/checker.h"

#include <stdlib.h>
#include <string.h>

/* Threads may still read an outgrown table, so each keeps the one before it. */
typedef struct host_table {
    struct host_table *outgrown;
    size_t capacity;
    uintptr_t addresses[];
} host_table;

pthread_mutex_t ferry_modules_lock = PTHREAD_MUTEX_INITIALIZER;
atomic_ulong ferry_modules_generation = 1;
_Atomic(uintptr_t *) ferry_host_globals;

static ferry_module_state *modules;
static ferry_ranges symbols;
static host_table *table;
static size_t global_count;
static atomic_bool prefer_host;
static ferry_ranges moved_globals; /* each begins at a variable, and ends at its place */

/* FNV-1a */
static uintptr_t hash_name(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash;
}

static void add_host_globals(ferry_module *module)
{
    size_t needed = global_count + (size_t)module->global_count;
    if (!table || needed > table->capacity) {
        host_table *larger = ferry_new(sizeof *larger + 2 * needed * sizeof(uintptr_t));
        larger->outgrown = table;
        larger->capacity = 2 * needed;
        if (table)
            memcpy(larger->addresses, table->addresses, global_count * sizeof(uintptr_t));
        table = larger;
    }
    module->first_global = (int)global_count;
    for (int i = 0; i < module->global_count; i++)
        table->addresses[global_count++] = (uintptr_t)module->globals[i].address;
    ferry_host_globals = table->addresses;
}

static void *save_load_value(const ferry_global *global)
{
    unsigned telling = FERRY_GLOBAL_RESIDENT | FERRY_GLOBAL_DEFINED | FERRY_GLOBAL_ZEROED | FERRY_GLOBAL_CONSTANT;
    bool may_change = (global->flags & telling) == (FERRY_GLOBAL_RESIDENT | FERRY_GLOBAL_DEFINED);
    return may_change ? ferry_duplicate(global->address, global->bytes) : NULL;
}

static ferry_range *find_moved(const void *address)
{
    ferry_range *moved = ferry_ranges_at_or_after(&moved_globals, (uintptr_t)address);
    return moved && moved->begin == (uintptr_t)address ? moved : NULL;
}

void ferry_module_move_global(const void *address, void *place)
{
    pthread_mutex_lock(&ferry_modules_lock);
    if (!find_moved(address))
        ferry_ranges_insert(&moved_globals,
                            ferry_duplicate(&(ferry_range){.begin = (uintptr_t)address}, sizeof(ferry_range)));
    find_moved(address)->end = (uintptr_t)place;
    pthread_mutex_unlock(&ferry_modules_lock);
}

void *ferry_module_global_place(const void *address)
{
    pthread_mutex_lock(&ferry_modules_lock);
    const ferry_range *moved = find_moved(address);
    void *place = moved ? (void *)moved->end : NULL;
    pthread_mutex_unlock(&ferry_modules_lock);
    return place;
}

static const ferry_global *locate_globals(const ferry_module *module)
{
    ferry_global *globals = ferry_new((size_t)module->global_count * sizeof *globals);
    for (int i = 0; i < module->global_count; i++) {
        globals[i] = module->globals[i];
        const ferry_range *moved = find_moved(globals[i].address);
        if (moved)
            globals[i].address = (const void *)moved->end;
    }
    return globals;
}

void ferry_module_add(ferry_module *module)
{
    ferry_module_state *state = ferry_new(sizeof *state);
    state->module = module;
    state->listed_globals = module->globals;
    module->globals = locate_globals(module);
    state->symbols = ferry_new((size_t)module->code_count * sizeof *state->symbols);
    for (int i = 0; i < module->code_count; i++) {
        const ferry_code *code = &module->code[i];
        state->symbols[i] = (ferry_symbol){.name_hash.begin = hash_name(code->name), .code = code, .module = module};
        ferry_ranges_insert(&symbols, &state->symbols[i].name_hash);
    }
    state->load_values = ferry_new((size_t)module->global_count * sizeof *state->load_values);
    for (int i = 0; i < module->global_count; i++) {
        const ferry_global *global = &module->globals[i];
        state->load_values[i] = save_load_value(global);
        if (ferry_checking && global->address && global->bytes && (global->flags & FERRY_GLOBAL_RESIDENT))
            ferry_checker_declared(global);
    }
    add_host_globals(module);
    if (module->flags & FERRY_MODULE_PREFERS_HOST)
        prefer_host = true;

    module->state = state;
    state->next = modules;
    modules = state;
    state->generation = ++ferry_modules_generation;
}

void ferry_module_remove(ferry_module *module)
{
    ferry_module_state *state = module->state;
    ferry_module_state **link = &modules;
    while (*link != state)
        link = &(*link)->next;
    *link = state->next;
    ferry_modules_generation++;

    for (int i = 0; i < module->code_count; i++)
        ferry_ranges_remove(&symbols, &state->symbols[i].name_hash);
    for (int i = 0; i < module->global_count; i++)
        free(state->load_values[i]);
    free(state->load_values);
    free((void *)module->globals);
    module->globals = state->listed_globals;
    free(state->symbols);
    free(state);
    module->state = NULL;
}

ferry_module_state *ferry_modules_first(void)
{
    return modules;
}

ferry_symbol *ferry_module_find_code(const ferry_module *caller, const char *name)
{
    uintptr_t hash = hash_name(name);
    ferry_symbol *found = NULL;
    for (ferry_range *range = ferry_ranges_at_or_after(&symbols, hash); range && range->begin == hash;
         range = ferry_ranges_next(&symbols, range)) {
        ferry_symbol *symbol = FERRY_OWNER(range, ferry_symbol, name_hash);
        if (strcmp(symbol->code->name, name) != 0)
            continue;
        if (symbol->module == caller)
            return symbol;
        /* The dynamic linker also takes the definition that was loaded first. */
        if (!found || symbol->module->state->generation < found->module->state->generation)
            found = symbol;
    }
    return found;
}

ferry_size ferry_module_global_bytes(const void *address)
{
    for (const ferry_module_state *state = modules; state; state = state->next) {
        for (int i = 0; i < state->module->global_count; i++) {
            const ferry_global *global = &state->module->globals[i];
            if (global->address == address && global->bytes)
                return global->bytes;
        }
    }
    return 0;
}

bool ferry_modules_prefer_host(void)
{
    return prefer_host;
}
