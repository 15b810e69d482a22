/* routines.c: the call graph of device code. */
#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "ir/library.h"
#include "ir/tree.h"
#include "ir/usage.h"

#define SYNCHRONISING (1U << CONSTRUCT_FORK | 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_SINGLE | 1U << CONSTRUCT_TASK)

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

struct question {
    bool found;
};

static bool find_who_in_expr(struct expr *expr, void *context)
{
    struct symbol *callee = called_function(expr);
    struct library_function known;
    if (callee && facts_of(callee)->code)
        ((struct question *)context)->found |= facts_of(callee)->code->asks_who;
    else if (callee && library_lookup(callee, &known))
        ((struct question *)context)->found |= known.kind == LIBRARY_WHO;
    return true;
}

static bool find_who_in_stmt(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_CONSTRUCT) {
        const struct construct *construct = stmt->construct;
        bool joins_a_fork = (construct->levels & LEVEL_THREAD) && !construct->forks;
        ((struct question *)context)->found |=
            (SYNCHRONISING >> construct->kind & 1) || joins_a_fork || construct->is_ordered;
    }
    return true;
}

bool asks_who(struct stmt *stmt)
{
    struct question question = {0};
    visit_stmt(stmt, &(struct visitor){find_who_in_stmt, find_who_in_expr, &question});
    return question.found;
}

static bool find_impure_call(struct expr *expr, void *context)
{
    struct symbol *callee = called_function(expr);
    struct library_function known;
    bool is_pure = expr->kind != EXPR_CALL && expr->kind != EXPR_VERBATIM;
    if (callee && facts_of(callee)->code)
        is_pure = facts_of(callee)->code->is_pure;
    else if (callee && library_lookup(callee, &known))
        is_pure = known.kind == LIBRARY_PURE || known.kind == LIBRARY_QUERY;
    ((struct question *)context)->found |= !is_pure;
    return true;
}

bool has_only_pure_calls(struct stmt *stmt)
{
    struct question question = {0};
    visit_stmt(stmt, &(struct visitor){.expr = find_impure_call, .context = &question});
    return !question.found;
}

static bool is_pure(const struct routine *routine)
{
    LIST_EACH(used, usage_of(routine->body)) {
        const struct symbol *variable = used->symbol;
        bool is_constant = innermost_element(variable->type)->qualifiers & QUALIFIER_CONST;
        bool holds_pointers = variable->type->kind == TYPE_POINTER || used->is_followed;
        if (holds_pointers || (variable->has_static_storage && !is_constant))
            return false;
    }
    return has_only_pure_calls(routine->body);
}

/* Both properties only ever turn true, so this ends. */
static void summarise(struct module *module)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int i = module->routines.count - 1; i >= 0; i--) {
            struct routine *routine = module->routines.items[i];
            if (!routine->body)
                continue;
            bool pure = routine->is_pure || is_pure(routine), asks = routine->asks_who || asks_who(routine->body);
            has_changed |= pure != routine->is_pure || asks != routine->asks_who;
            routine->is_pure = pure;
            routine->asks_who = asks;
        }
    }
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
    summarise(module);
}
