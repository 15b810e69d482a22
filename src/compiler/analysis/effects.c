/* effects.c: interprocedural side-effect (mod/ref) analysis. A routine's summary is what its own accesses and variables
 * show, joined with the summaries of its callees. The library's functions are known by name, and anything else, such as
 * a function of another file, may do anything. Summaries are recomputed until none changes, which covers recursion. */
#include "analysis/effects.h"

#include "analysis/access.h"
#include "analysis/analysis.h"
#include "ir/library.h"
#include "ir/tree.h"

#define SYNCHRONISING (1U << CONSTRUCT_FORK | 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_SINGLE | 1U << CONSTRUCT_TASK)

static void join(struct effects *all, struct effects more)
{
    all->kinds |= more.kinds;
    all->unseen = all->unseen ? all->unseen : more.unseen;
    all->exposed_global = all->exposed_global ? all->exposed_global : more.exposed_global;
}

static struct effects unseen(const char *cause)
{
    return (struct effects){.kinds = EFFECT_READS | EFFECT_WRITES | EFFECT_UNSEEN, .unseen = cause};
}

struct effects effects_of_call(struct expr *call)
{
    static const unsigned of_library[] = {[LIBRARY_MEMORY] = EFFECT_READS | EFFECT_WRITES,
                                          [LIBRARY_WHO] = EFFECT_OBSERVES_THREADS,
                                          [LIBRARY_OUTPUT] = EFFECT_READS | EFFECT_OTHER};
    struct symbol *callee = called_function(call);
    struct library_function known;
    if (!callee)
        return unseen("it calls a function through a pointer");
    const struct routine *routine = facts_of(callee)->code;
    if (routine && routine->effects)
        return *routine->effects;
    if (library_lookup(callee, &known))
        return (struct effects){.kinds = of_library[known.kind]};
    if (facts_of(callee)->spelling)
        return (struct effects){.kinds = facts_of(callee)->only_touches_memory ? EFFECT_READS | EFFECT_WRITES
                                                                               : EFFECT_OTHER};
    return unseen(
        arena_format(routine ? "it calls '%s', which another file defines" : "it calls '%s', whose effects are unknown",
                     callee->name));
}

static bool join_call(struct expr *expr, void *all)
{
    if (expr->kind == EXPR_CALL)
        join(all, effects_of_call(expr));
    else if (expr->kind == EXPR_VERBATIM)
        join(all, unseen("it holds code that only the host compiler understands"));
    return true;
}

struct effects effects_of_calls(struct stmt *stmt)
{
    struct effects all = {0};
    visit_stmt(stmt, &(struct visitor){.expr = join_call, .context = &all});
    return all;
}

bool has_only_pure_calls(struct stmt *stmt)
{
    return !effects_of_calls(stmt).kinds;
}

static bool join_construct(struct stmt *stmt, void *context)
{
    struct effects *all = context;
    const struct construct *construct = stmt->kind == STMT_CONSTRUCT ? stmt->construct : NULL;
    if (construct && ((SYNCHRONISING >> construct->kind & 1) || construct->is_ordered ||
                      ((construct->levels & LEVEL_THREAD) && !construct->forks)))
        all->kinds |= EFFECT_OBSERVES_THREADS;
    return true;
}

bool observes_threads(struct stmt *stmt)
{
    struct effects all = {0};
    visit_stmt(stmt, &(struct visitor){join_construct, join_call, &all});
    return all.kinds & EFFECT_OBSERVES_THREADS;
}

bool may_write_through(struct expr *call, int argument)
{
    const struct symbol *callee = called_function(call);
    const struct type *parameter =
        callee && argument < callee->type->parameters.count ? callee->type->parameters.items[argument] : NULL;
    if (parameter && parameter->kind == TYPE_POINTER &&
        (innermost_element(parameter->base)->qualifiers & QUALIFIER_CONST))
        return false;
    return effects_of_call(call).kinds & EFFECT_WRITES;
}

bool loads_pointer(const struct expr *expr)
{
    return is_memory_place(expr) && expr->type->kind == TYPE_POINTER;
}

static bool find_pointer_load(struct expr *expr, void *found)
{
    *(bool *)found |= loads_pointer(expr);
    return true;
}

static void join_static(struct effects *all, const char *function, const struct use *used)
{
    const struct symbol *variable = used->symbol;
    bool is_constant = innermost_element(variable->type)->qualifiers & QUALIFIER_CONST;
    bool is_exposed = used->escapes && !is_constant;
    all->kinds |= is_constant ? 0 : EFFECT_READS;
    if (is_library_symbol(variable))
        return;
    if (used->is_written || (is_exposed && type_is_scalar(variable->type)))
        join(all, unseen(arena_format("'%s' may write '%s'", function, variable->name)));
    else if (variable->type->kind == TYPE_POINTER)
        join(all, unseen(arena_format("'%s' uses the global pointer '%s'", function, variable->name)));
    else if (is_exposed)
        all->exposed_global = variable;
}

/* What the routine does, apart from its calls. */
static struct effects own_effects(const struct routine *routine)
{
    const char *name = routine->symbol->name;
    struct effects own = {0};
    visit_stmt(routine->body, &(struct visitor){.stmt = join_construct, .context = &own});
    LIST_EACH(used, usage_of(routine->body))
        if (used->symbol->has_static_storage)
            join_static(&own, name, used);
    LIST_EACH(access, accesses_of(routine->body))
        if (!access->is_of_variable)
            own.kinds |= access->is_write ? EFFECT_READS | EFFECT_WRITES : EFFECT_READS;
    bool has_unseen_pointer = routine->symbol->type->base->kind == TYPE_POINTER;
    visit_stmt(routine->body, &(struct visitor){.expr = find_pointer_load, .context = &has_unseen_pointer});
    if (has_unseen_pointer)
        join(&own, unseen(arena_format("'%s' returns a pointer, or reads one from memory", name)));
    return own;
}

/* Each routine counts as recursive until its callees prove not to be. The other kinds only grow, so this ends. */
void summarise_effects(struct module *module)
{
    LIST(struct effects) own = {0};
    LIST_EACH(routine, module->routines) {
        LIST_PUSH(own, (*routine)->body ? own_effects(*routine) : (struct effects){0});
        (*routine)->effects = (*routine)->body ? NEW(struct effects, .kinds = EFFECT_RECURSES) : NULL;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int i = own.count - 1; i >= 0; i--) {
            struct routine *routine = module->routines.items[i];
            if (!routine->body)
                continue;
            struct effects all = own.items[i];
            join(&all, effects_of_calls(routine->body));
            has_changed |=
                all.kinds != routine->effects->kinds || !all.exposed_global != !routine->effects->exposed_global;
            *routine->effects = all;
            routine->is_pure = !all.kinds;
            routine->observes_threads = all.kinds & EFFECT_OBSERVES_THREADS;
        }
    }
}
