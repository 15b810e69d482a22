#include "schedule/homes.h"

#include "analysis/affine.h"
#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "ir/extents.h"
#include "ir/grid.h"
#include "ir/tree.h"

static void add_local(struct placer *p, struct stmt *declaration, struct symbol *variable)
{
    struct local *local = symbol_map_find(&p->known, variable);
    if (local) {
        local->declaration = NULL;
        return;
    }
    local = NEW(struct local, .variable = variable, .declaration = declaration, .in_fork = p->in_fork);
    symbol_map_set(&p->known, variable, local);
    LIST_PUSH(p->locals, local);
}

static bool find_locals(struct stmt *stmt, void *context)
{
    struct placer *p = context;
    if (stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_VARIABLE && !stmt->symbol->has_static_storage)
        add_local(p, stmt, stmt->symbol);
    if (is_construct(stmt, CONSTRUCT_ATOMIC))
        add_local(p, stmt, stmt->construct->symbol);
    if (!is_construct(stmt, CONSTRUCT_FORK) || p->in_fork)
        return true;
    p->in_fork = true;
    usage_add_stmt(&p->used_in_forks, stmt->body);
    visit_parts(stmt, &(struct visitor){.stmt = find_locals, .context = p});
    p->in_fork = false;
    return false;
}

/* A partial result must lie at the same offset in each gang's scratch. */
struct home slot_for(struct symbol *variable, enum memory_space space, struct expr *bytes)
{
    const struct token *at = variable->token;
    long natural = type_alignment(fixed_element(variable->type));
    long alignment = variable->alignment > natural ? variable->alignment : natural;
    if (alignment <= SLOT_ALIGNMENT || facts_of(variable)->is_partial)
        alignment = 0;
    bytes = fold(OP_ADD, bytes, build_long(alignment + SLOT_ALIGNMENT - 1, at));
    return (struct home){variable, space, fold(OP_BIT_AND, bytes, build_long(-SLOT_ALIGNMENT, at)), alignment};
}

bool place_in_scratch(struct placer *p, struct symbol *variable, enum memory_space scratch)
{
    const struct token *at = variable->token;
    struct expr *length = flat_length(variable->type, at);
    if (p->kernel && !is_invariant(length, p->uses)) {
        p->definitions = p->definitions ? p->definitions : definitions_of(p->function->body);
        length = written_out(p->definitions, length);
    }
    if (!p->kernel || !is_invariant(length, p->uses))
        return false;
    /* The declaration may not be reached, and then its length can be anything. */
    if (length->kind != EXPR_INTEGER)
        length = fold(OP_MAX, value_or_zero(length), build_long(0, at));
    struct expr *bytes = fold(OP_MULTIPLY, length, build_long(type_size(fixed_element(variable->type)), at));
    LIST_PUSH(p->function->homes, slot_for(variable, scratch, bytes));
    return true;
}

static void place_globals(struct placer *p)
{
    LIST_EACH(used, p->uses) {
        struct symbol *variable = used->symbol;
        if (!variable->has_static_storage || is_library_symbol(variable) ||
            (p->kernel && find_capture(p->kernel->captures, variable)))
            continue;
        if (variable->is_thread_local)
            error_at(used->token, "'%s' is thread-local, so device code cannot use it", variable->name);
        LIST_PUSH(p->function->homes, (struct home){variable, .space = SPACE_GLOBAL});
    }
}

struct placer start_placing(struct device_function *function, const struct kernel *kernel)
{
    struct placer p = {.function = function, .kernel = kernel, .uses = usage_of(function->body)};
    visit_stmt(function->body, &(struct visitor){.stmt = find_locals, .context = &p});
    place_globals(&p);
    /* Partial results come first, so that the finish finds them at the same offsets. */
    int others = 0;
    LIST_EACH(local, p.locals) {
        struct symbol *variable = (*local)->variable;
        if (!facts_of(variable)->is_partial)
            p.locals.items[others++] = *local;
        else if (!place_in_scratch(&p, variable, SPACE_GANG_SCRATCH))
            error_at(variable->token, "the length of this reduction must be known when the region starts");
    }
    p.locals.count = others;
    return p;
}

/* The two GPU languages part ways here, so each gets a copy. */
static struct device_function *function_of(struct device_function **functions, int language, struct stmt *form)
{
    if (!*functions)
        *functions = arena_allocate(DEVICE_LANGUAGES * sizeof **functions);
    struct device_function *function = &(*functions)[language];
    if (!function->body)
        function->body = language == CPU_LANGUAGE ? form : clone_stmt(form);
    return function;
}

void each_function(struct module *module, int language, function_pass *run)
{
    bool for_cpu = language == CPU_LANGUAGE;
    LIST_EACH(entry, module->kernels) {
        struct kernel *kernel = *entry;
        const struct kernel_form *form = for_cpu ? &kernel->cpu : &kernel->gpu;
        if (form->body)
            run(function_of(&kernel->entries, language, form->body), kernel, language);
        if (form->finish)
            run(function_of(&kernel->finishes, language, form->finish), kernel, language);
    }
    LIST_EACH(grid, module->grids) {
        struct kernel *kernel = &(*grid)->kernel;
        run(function_of(&kernel->entries, language, for_cpu ? kernel->cpu.body : (*grid)->gpu[language]), kernel,
            language);
    }
    LIST_EACH(entry, module->routines) {
        struct routine *routine = *entry;
        if (routine->body)
            run(function_of(&routine->functions, language, for_cpu ? routine->cpu_body : routine->gpu_body), NULL,
                language);
    }
}
