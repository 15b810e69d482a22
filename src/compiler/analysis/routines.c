/* routines.c: the call graph of device code. */
#include "analysis/analysis.h"
#include "analysis/effects.h"
#include "ir/library.h"
#include "ir/tree.h"

static bool is_routine(const struct symbol *function)
{
    struct library_function known;
    return !is_library_symbol(function) && !library_lookup(function, &known) && !function->type->is_variadic &&
           !(function->facts && function->facts->spelling);
}

static bool note_callee(struct expr *expr, void *context)
{
    struct module *module = context;
    struct symbol *callee = called_function(expr);
    if (callee && is_routine(callee) && !facts_of(callee)->code) {
        facts_of(callee)->code = NEW(struct routine, .symbol = callee);
        LIST_PUSH(module->routines, facts_of(callee)->code);
    }
    return true;
}

void find_routines(struct module *module)
{
    const struct visitor finder = {.expr = note_callee, .context = module};
    LIST_EACH(action, module->regions)
        visit_stmt((*action)->region->body, &finder);
    LIST_EACH(body, module->grid_bodies)
        visit_stmt(*body, &finder);
    LIST_EACH(function, module->exports)
        if ((*function)->function && (*function)->linkage == LINKAGE_EXTERNAL && !(*function)->is_inline)
            note_callee(NEW(struct expr, .kind = EXPR_CALL, .operands = EXPRS(use(*function))), module);
    for (int i = 0; i < module->routines.count; i++) {
        struct routine *routine = module->routines.items[i];
        struct symbol *symbol = routine->symbol;
        if (!symbol->function)
            continue;
        routine->body = module->lower_function(module, symbol->function);
        routine->is_exported = symbol->linkage == LINKAGE_EXTERNAL && !symbol->is_inline;
        visit_stmt(routine->body, &finder);
    }
    summarise_effects(module);
}
