/* routines.c: aligned arrays in the functions that a compute region calls. A function finds an array through its
 * layout, so the device gets a copy of that, whose pointer is attached to the device's storage for the region. */
#include "dialects/xcalable/spell.h"

struct routine_search {
    struct expander *x;
    symbol_list visited;
    LIST(struct mapped_array *) arrays;
    int depth;
    bool leaves_unit;
};

static void add_array(struct routine_search *search, struct mapped_array *array)
{
    LIST_EACH(known, search->arrays)
        if (*known == array)
            return;
    LIST_PUSH(search->arrays, array);
}

static bool find_in_routines(struct expr *expr, void *context)
{
    struct routine_search *search = context;
    struct mapped_array *array = search->depth ? array_named(search->x, expr) : NULL;
    if (array && (array->path || !array->symbol->at_file_scope)) {
        error_at(expr->first, "a function that device code calls can use only aligned arrays of file scope");
    } else if (array) {
        require_view(search->x, array);
        add_array(search, array);
    }
    struct symbol *callee = called_function(expr);
    if (!callee || !is_outside_call(expr) || symbols_include(search->visited, callee))
        return true;
    symbols_add(&search->visited, callee);
    search->leaves_unit |= !callee->function;
    search->depth++;
    visit_stmt(callee->function ? callee->function->body : NULL,
               &(struct visitor){.expr = find_in_routines, .context = search});
    search->depth--;
    return true;
}

static bool add_callees(struct expr *expr, void *context)
{
    symbol_list *callees = context;
    struct symbol *callee = called_function(expr);
    if (callee && callee->function && !symbols_include(*callees, callee)) {
        symbols_add(callees, callee);
        visit_stmt(callee->function->body, &(struct visitor){.expr = add_callees, .context = callees});
    }
    return true;
}

bool note_device_functions(struct stmt *stmt, void *context)
{
    struct expander *x = context;
    const struct foreign_directive *directive = place_at(x, stmt->first)->foreign;
    if (directive && (directive->leaves & (ACC_COMPUTE | OMP_TARGET)))
        visit_stmt(stmt, &(struct visitor){.expr = add_callees, .context = &x->device_functions});
    return true;
}

bool is_in_host_function(struct expander *x)
{
    for (const struct token *token = x->function->open_brace; token < x->function->last; token++)
        if (place_at(x, token)->xmp)
            return true;
    return !x->has_routines && !x->offloads && !symbols_include(x->device_functions, x->function->symbol);
}

const char *spell_routine_clauses(struct expander *x, struct scope *region)
{
    struct routine_search search = {.x = x};
    visit_stmt(region->stmt, &(struct visitor){.expr = find_in_routines, .context = &search});
    /* Another unit's function may name any external array that is present. */
    LIST_EACH(array, x->arrays)
        if (search.leaves_unit && (*array)->symbol && !(*array)->path && (*array)->symbol->linkage == LINKAGE_EXTERNAL)
            add_array(&search, *array);
    struct text clauses = {0};
    bool is_openmp = scope_has_leaves(region, OMP_TARGET);
    LIST_EACH(array, search.arrays) {
        const char *layout = (*array)->layout;
        (*array)->is_used_by_routine = true;
        text_add(&region->prologue, generated(region->first, "#pragma %s(%s.axes)\n",
                                              is_openmp ? "omp target update to" : "acc update device", layout));
        text_format(&clauses, is_openmp ? " map(to: %s.storage[0:0])" : " attach(%s.storage)", layout);
    }
    return text_string(&clauses);
}
