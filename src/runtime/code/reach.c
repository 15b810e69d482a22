#include "code/reach.h"

#include "base/entry.h"

#include <stdio.h>
#include <string.h>

static unsigned long walks;

/* It follows "ferry_fn_", or for a static function "ferry_" and its module's id. */
const char *ferry_users_name(const char *name)
{
    static const char prefix[] = "ferry_";
    const char *rest = strncmp(name, prefix, strlen(prefix)) == 0 ? strchr(name + strlen(prefix), '_') : NULL;
    return rest ? rest + 1 : name;
}

static void note_obstacle(ferry_reach *reach, const char *before, const char *name, const char *after)
{
    if (!reach->backend->runs_cpu_code && !*reach->obstacle)
        snprintf(reach->obstacle, sizeof reach->obstacle, "%s%s%s", before, name, after);
}

static void add_symbol(ferry_reach *reach, ferry_symbol *symbol)
{
    const ferry_code *code = symbol->code;
    reach->symbols = ferry_grow(reach->symbols, reach->count, sizeof(ferry_symbol *));
    reach->symbols[reach->count++] = symbol;
    reach->flags |= code->flags;
    if (reach->backend->runs_cpu_code)
        return;
    int language = reach->backend->language;
    reach->arena_bytes += code->arena_bytes[language];
    if (reach->lacks_doubles && (code->flags & FERRY_CODE_USES_DOUBLES))
        note_obstacle(reach, "it computes in double precision, which the device lacks", "", "");
    if (code->text[language])
        return;
    if (code->obstacle[language])
        note_obstacle(reach, code->obstacle[language], "", "");
    else
        note_obstacle(reach, "'", ferry_users_name(code->name), "' has no device code");
}

static void visit(ferry_reach *reach, ferry_symbol *symbol)
{
    reach->recurses |= symbol->on_path;
    if (symbol->on_path && !reach->backend->allows_recursion)
        note_obstacle(reach, "recursion through '", ferry_users_name(symbol->code->name), "'");
    if (symbol->visit == walks)
        return;
    symbol->visit = walks;
    symbol->on_path = true;
    for (const char *const *name = symbol->code->calls; name && *name; name++) {
        ferry_symbol *callee = ferry_module_find_code(symbol->module, *name);
        if (callee)
            visit(reach, callee);
        else
            note_obstacle(reach, "a call to '", ferry_users_name(*name), "', which has no device code");
    }
    symbol->on_path = false;
    add_symbol(reach, symbol);
}

ferry_reach ferry_reach_from(ferry_symbol *const *roots, size_t root_count, const ferry_device *device)
{
    ferry_reach reach = {.backend = device->backend, .lacks_doubles = device->info.lacks_doubles};
    walks++;
    for (size_t i = 0; i < root_count; i++)
        visit(&reach, roots[i]);
    return reach;
}
