/* module.h: the translation units that are loaded, and their code by name.
 * The caller holds ferry_modules_lock, except where a comment says "any thread". */
#ifndef FERRY_MODULE_H
#define FERRY_MODULE_H

#include "ferry/abi.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ferry_symbol {
    struct ferry_symbol *next; /* with the same name, in a later module */
    const ferry_code *code;
    ferry_module *module;
    unsigned long visit; /* marks of a walk over calls */
    bool on_path;
} ferry_symbol;

typedef struct ferry_module_state {
    ferry_module *module;
    struct ferry_module_state *next;
    unsigned long generation;           /* that its loading began */
    ferry_symbol *symbols;              /* one for each piece of code */
    void **load_values;                 /* one for each global; null where the variable itself serves */
    const ferry_global *listed_globals; /* as generated; the module's own now lead to where each one lives */
    struct ferry_kernel_state *plans;
    struct ferry_built_program *programs;
} ferry_module_state;

extern pthread_mutex_t ferry_modules_lock;
extern atomic_ulong ferry_modules_generation; /* rises whenever a module comes or goes; never 0 */
/* Any thread. The host's table of globals. An entry never changes, and a table that was outgrown stays valid. */
extern _Atomic(uintptr_t *) ferry_host_globals;

void ferry_module_add(ferry_module *module);
/* Its plans and programs are gone already. */
void ferry_module_remove(ferry_module *module);
ferry_module_state *ferry_modules_first(void);

/* The caller's own module comes first. Null if no module has such code. */
ferry_symbol *ferry_module_find_code(const ferry_module *caller, const char *name);
/* The size that some module knows for the global at `address`, or 0. */
ferry_size ferry_module_global_bytes(const void *address);
/* Any thread, without the lock. Modules that are added later find the global at `place`, which is otherwise null. */
void ferry_module_move_global(const void *address, void *place);
void *ferry_module_global_place(const void *address);
/* Any thread. */
bool ferry_modules_prefer_host(void);

#endif
