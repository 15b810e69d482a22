/* calls.c: what the functions that a spread loop calls may do to memory. */
#include "analysis/access.h"
#include "ir/library.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "spread/request.h"

/* What a walk over the call graph has found. */
struct effects {
    symbol_list seen;
    bool writes; /* through a pointer */
    const struct symbol *exposed_global;
    const char *obstacle;
};

static bool study_call(struct expr *expr, void *context);

static bool find_pointer_load(struct expr *expr, void *found)
{
    *(bool *)found |= loads_pointer(expr);
    return true;
}

static void study_routine(struct effects *effects, const struct routine *routine)
{
    const char *name = routine->symbol->name;
    if (!routine->body) {
        effects->obstacle = arena_format("it calls '%s', which another file defines", name);
        return;
    }
    LIST_EACH(access, accesses_of(routine->body))
        effects->writes |= access->is_write;
    bool has_unseen_pointer = routine->symbol->type->base->kind == TYPE_POINTER;
    visit_stmt(routine->body, &(struct visitor){.expr = find_pointer_load, .context = &has_unseen_pointer});
    if (has_unseen_pointer)
        effects->obstacle = arena_format("'%s' returns a pointer, or reads one from memory", name);
    LIST_EACH(used, usage_of(routine->body)) {
        const struct symbol *variable = used->symbol;
        if (!variable->has_static_storage || is_library_symbol(variable))
            continue;
        bool is_exposed = used->escapes && !(innermost_element(variable->type)->qualifiers & QUALIFIER_CONST);
        if (used->is_written || (is_exposed && type_is_scalar(variable->type)))
            effects->obstacle = arena_format("'%s' may write '%s'", name, variable->name);
        else if (variable->type->kind == TYPE_POINTER)
            effects->obstacle = arena_format("'%s' uses the global pointer '%s'", name, variable->name);
        else if (is_exposed)
            effects->exposed_global = variable;
    }
    visit_stmt(routine->body, &(struct visitor){.expr = study_call, .context = effects});
}

static bool study_call(struct expr *expr, void *context)
{
    struct effects *effects = context;
    if (expr->kind == EXPR_VERBATIM)
        effects->obstacle = "it holds code that only the host compiler understands";
    struct symbol *callee = called_function(expr);
    struct library_function known;
    if (expr->kind != EXPR_CALL || (callee && (symbols_include(effects->seen, callee) || facts_of(callee)->spelling)))
        return true;
    if (!callee) {
        effects->obstacle = "it calls a function through a pointer";
        return true;
    }
    LIST_PUSH(effects->seen, callee);
    if (facts_of(callee)->code)
        study_routine(effects, facts_of(callee)->code);
    else if (library_lookup(callee, &known))
        effects->writes |= known.kind == LIBRARY_MEMORY;
    else
        effects->obstacle = arena_format("it calls '%s', whose effects are unknown", callee->name);
    return true;
}

const char *obstacle_in_calls(struct stmt *body)
{
    struct effects effects = {0};
    visit_stmt(body, &(struct visitor){.expr = study_call, .context = &effects});
    if (!effects.obstacle && effects.writes && effects.exposed_global)
        return arena_format("a function that it calls may write '%s'", effects.exposed_global->name);
    return effects.obstacle;
}

bool may_write_through(struct expr *call, int argument)
{
    const struct symbol *callee = called_function(call);
    const struct type *parameter =
        callee && argument < callee->type->parameters.count ? callee->type->parameters.items[argument] : NULL;
    if (parameter && parameter->kind == TYPE_POINTER &&
        (innermost_element(parameter->base)->qualifiers & QUALIFIER_CONST))
        return false;
    struct effects effects = {0};
    study_call(call, &effects);
    return effects.writes;
}
