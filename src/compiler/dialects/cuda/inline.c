/* inline.c: a call may hold barriers, so a kernel takes in all the user's functions that it calls. Only those of other
 * units, and recursive calls, stay. Then each kind of device gets a copy of the result. */
#include "normalise/inline.h"
#include "c/diagnostic.h"
#include "dialects/cuda/kernel.h"
#include "ir/symbol_map.h"
#include "ir/usage.h"
#include "normalise/normalise.h"

enum { MOST_NESTED_CALLS = 200, MOST_CALLS = 20000 };

struct kernel_inliner {
    struct module *module;
    struct symbol *kernel;
    symbol_map bodies;
    int calls;
};

static const struct stmt *body_of(struct symbol *callee, void *context)
{
    struct kernel_inliner *in = context;
    if (!callee->function || is_library_symbol(callee) || is_header_function(callee))
        return NULL;
    if (!symbol_map_find(&in->bodies, callee))
        symbol_map_set(&in->bodies, callee, in->module->lower_function(in->module, callee->function));
    return symbol_map_find(&in->bodies, callee);
}

static enum call_fate choose_fate(const struct call_site *site, void *context)
{
    struct kernel_inliner *in = context;
    bool is_inlined = in->calls <= MOST_CALLS && site->callee != in->kernel && body_of(site->callee, in);
    return is_inlined ? CALL_INLINED : CALL_STAYS;
}

static void count_call(struct stmt *copy, const struct call_site *site, void *context)
{
    (void)copy;
    struct kernel_inliner *in = context;
    int depth = 0;
    for (const struct call_site *outer = site; outer; outer = outer->outer)
        depth++;
    if (depth > MOST_NESTED_CALLS) {
        error_at(site->call->first, "a kernel's calls are nested more than %d levels deep", MOST_NESTED_CALLS);
        in->calls = MOST_CALLS + 1;
    } else if (++in->calls > MOST_CALLS) {
        error_at(in->kernel->token, "'%s' has more than %d calls once its callees are inlined", in->kernel->name,
                 MOST_CALLS);
    }
}

static bool check_stmt(struct stmt *stmt, void *context)
{
    (void)context;
    if (stmt->kind == STMT_CONSTRUCT)
        error_at(stmt->first, "a directive cannot stand in a __global__ function, or in what one calls");
    if (stmt->kind == STMT_DECLARATION && !(stmt->symbol->spaces & FOR_BLOCK) &&
        type_is_variably_modified(stmt->symbol->type))
        error_at(stmt->symbol->token, "an array of variable size is not allowed in a kernel");
    return stmt->kind != STMT_CONSTRUCT;
}

static bool check_recursion(struct expr *call, void *context)
{
    struct kernel_inliner *in = context;
    struct symbol *callee = called_function(call);
    if (callee && in->calls <= MOST_CALLS && body_of(callee, in) && needs_block(in->module, callee))
        error_at(call->first, "'%s' is recursive, so it cannot use threadIdx and its kin, shared variables or barriers",
                 callee->name);
    return true;
}

/* Each thread changes a copy of its own. */
static struct stmt *with_own_parameters(const struct function *kernel, struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    usage uses = usage_of(body);
    LIST_EACH(parameter, kernel->parameters)
        if (may_change(uses, *parameter))
            rename_variable(body, *parameter, append_variable(block, (*parameter)->name, use(*parameter)));
    append(block, body);
    return block->children.count > 1 ? block : body;
}

void inline_into_grids(struct module *module)
{
    LIST_EACH(entry, module->grids) {
        struct grid *grid = *entry;
        struct kernel_inliner in = {.module = module, .kernel = grid->function};
        inline_calls(grid->kernel.body, &(struct inlining){choose_fate, body_of, count_call, &in, false});
        remove_forward_jumps(grid->kernel.body);
        visit_stmt(grid->kernel.body, &(struct visitor){check_stmt, check_recursion, &in});
        grid->kernel.body = with_own_parameters(grid->function->function, grid->kernel.body);
        for (int target = 0; target < GRID_TARGETS; target++) {
            grid->codes[target] = (struct thread_code){.target = target, .body = clone_apart(grid->kernel.body)};
            LIST_PUSH(module->grid_bodies, grid->codes[target].body);
        }
        grid->kernel.body = NULL;
    }
}
