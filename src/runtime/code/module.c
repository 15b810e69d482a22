#include "code/module.h"

#include "base/entry.h"
#include "base/range_map.h"
#include "check/checker.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>
#include <utlist.h>

typedef struct code_name {
    ferry_symbol *definitions; /* in order of loading */
    UT_hash_handle hh;
    char text[];
} code_name;

/* Threads may still read an outgrown table, so each keeps the one before it. */
typedef struct host_table {
    struct host_table *outgrown;
    size_t capacity;
    uintptr_t addresses[];
} host_table;

pthread_mutex_t ferry_modules_lock = PTHREAD_MUTEX_INITIALIZER;
atomic_ulong ferry_modules_generation = 1;
FERRY_API _Atomic(uintptr_t *) ferry_host_globals;

static ferry_module_state *modules;
static code_name *names;
static host_table *table;
static size_t global_count;
static atomic_bool prefer_host;
static ferry_range_map moved_globals; /* each begins at a variable, and ends at its place */

// NOLINTBEGIN(readability-function-cognitive-complexity): uthash's macros
static code_name *find_name(const char *text)
{
    code_name *name = NULL;
    HASH_FIND_STR(names, text, name);
    return name;
}

static void add_symbol(ferry_symbol *symbol)
{
    code_name *name = find_name(symbol->code->name);
    if (!name) {
        size_t length = strlen(symbol->code->name);
        name = ferry_new(sizeof *name + length + 1);
        memcpy(name->text, symbol->code->name, length + 1);
        HASH_ADD_KEYPTR(hh, names, name->text, length, name);
    }
    LL_APPEND(name->definitions, symbol);
}

static void remove_symbol(ferry_symbol *symbol)
{
    code_name *name = find_name(symbol->code->name);
    LL_DELETE(name->definitions, symbol);
    if (name->definitions)
        return;
    HASH_DEL(names, name);
    free(name);
}
// NOLINTEND(readability-function-cognitive-complexity)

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
    ferry_range *moved = ferry_range_map_at_or_after(&moved_globals, (uintptr_t)address);
    return moved && moved->begin == (uintptr_t)address ? moved : NULL;
}

void ferry_module_move_global(const void *address, void *place)
{
    pthread_mutex_lock(&ferry_modules_lock);
    if (!find_moved(address))
        ferry_range_map_insert(&moved_globals,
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
        state->symbols[i] = (ferry_symbol){.code = &module->code[i], .module = module};
        add_symbol(&state->symbols[i]);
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
        remove_symbol(&state->symbols[i]);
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
    const code_name *known = find_name(name);
    if (!known)
        return NULL;
    for (ferry_symbol *symbol = known->definitions; symbol; symbol = symbol->next)
        if (symbol->module == caller)
            return symbol;
    return known->definitions; /* the dynamic linker also takes the definition that was loaded first */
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
