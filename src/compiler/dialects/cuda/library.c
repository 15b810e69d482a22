/* library.c: gives the calls of CUDA's library their meaning on each kind of device. CUDA has most of them itself.
 * Elsewhere they are inlined from Ferry's headers, down to barriers and a few primitives of the preludes.
 *
 *     n = __syncthreads_count(holds);
 * becomes, off CUDA,
 *     count = 0; barrier; if (holds) ferry_add_4(&count, 1); barrier; n = count; barrier;
 */
#include "c/diagnostic.h"
#include "c/parse.h"
#include "c/typing.h"
#include "dialects/cuda/kernel.h"
#include "ir/symbol_map.h"
#include "normalise/inline.h"

#include <string.h>

struct expander {
    struct module *module;
    enum grid_target target;
    symbol_map bodies;
    const struct expr *users_call; /* of the function whose copy is being adapted, or null */
};

bool is_header_function(const struct symbol *function)
{
    return function->spaces && function->token->file->is_system && strstr(function->token->file->name, "ferry_cuda");
}

struct expr *call_of_header_function(struct module *module, const char *name, expr_list arguments,
                                     const struct token *at)
{
    struct symbol *function = unit_lookup(module->unit, name);
    if (function)
        return build_call(build_name(function, at), arguments);
    error_at(at, "this needs '%s' from Ferry's CUDA header", name);
    return build_unknown(at);
}

/* The name without the suffix of its version. */
static const char *native_name(const char *name)
{
    const char *suffix = strstr(name + 1, "__");
    return suffix ? arena_string(name, (size_t)(suffix - name)) : name;
}

static bool is_failure(const struct symbol *callee)
{
    return !strcmp(callee->name, "__assert_fail") || !strcmp(callee->name, "__builtin_trap");
}

static bool is_barrier(const struct symbol *callee)
{
    return callee->spaces && (!strcmp(callee->name, "__syncthreads") || !strcmp(callee->name, "__syncwarp"));
}

static bool is_native(const struct expander *x, const struct symbol *callee)
{
    return (callee->spaces & IS_NATIVE) && x->target == GRID_ON_CUDA;
}

static const struct stmt *body_of(struct symbol *callee, void *context)
{
    struct expander *x = context;
    if (!callee->function || !is_header_function(callee) || is_native(x, callee) || (callee->spaces & IS_PRIMITIVE) ||
        is_barrier(callee))
        return NULL;
    if (!symbol_map_find(&x->bodies, callee))
        symbol_map_set(&x->bodies, callee, x->module->lower_function(x->module, callee->function));
    return symbol_map_find(&x->bodies, callee);
}

static enum call_fate choose_fate(const struct call_site *site, void *context)
{
    if (!is_native(context, site->callee) && (is_barrier(site->callee) || is_failure(site->callee)))
        return CALL_STANDS_ALONE;
    return body_of(site->callee, context) ? CALL_INLINED : CALL_STAYS;
}

/* Whether the user's call works on memory that no other CPU thread reaches. */
static bool is_alone(const struct expander *x)
{
    const struct symbol *root =
        x->users_call && x->users_call->operands.count > 1 ? root_variable(x->users_call->operands.items[1]) : NULL;
    return root && (root->spaces & FOR_BLOCK) && innermost_element(root->type)->kind != TYPE_POINTER &&
           x->target == GRID_ON_CPU && !x->module->options->checks_mappings;
}

static void respell_callee(struct expr *call, const char *spelling)
{
    call->operands.items[0] = build_external(spelling, call->operands.items[0]->type, call->first);
}

/* Kernels are printed with `long` for every 64-bit integer, but CUDA's atomics take pointers to `long long`. */
static void call_native(struct expr *call, const struct symbol *callee)
{
    struct expr **first = &call->operands.items[1];
    if (call->operands.count > 1 && (*first)->type->kind == TYPE_POINTER && (*first)->type->base->kind == TYPE_ULLONG)
        *first = build_external_call("(unsigned long long *)", (*first)->type, EXPRS(*first));
    respell_callee(call, native_name(callee->name));
}

static bool adapt_call(struct expr *call, void *context)
{
    const struct expander *x = context;
    const struct symbol *callee = called_function(call);
    if (!callee)
        return true;
    if (!strcmp(callee->name, "clock") && is_library_symbol(callee))
        *call =
            *build_conversion(call_of_header_function(x->module, "clock64", (expr_list){0}, call->first), call->type);
    else if (is_native(x, callee))
        call_native(call, callee);
    else if (callee->spaces & IS_PRIMITIVE)
        respell_callee(call, arena_format("%s%s", callee->name, is_alone(x) ? "_alone" : ""));
    else if (is_barrier(callee) && x->users_call)
        call->first = call->last = x->users_call->first;
    return true;
}

static void adapt(struct stmt *copy, const struct call_site *site, void *context)
{
    struct expander *x = context;
    while (site->outer)
        site = site->outer;
    x->users_call = site->call;
    visit_stmt(copy, &(struct visitor){.expr = adapt_call, .context = x});
}

/* On a CPU the library's function would end the program, and not just the launch. */
static struct stmt *failure_of_thread(const struct expr *call)
{
    struct stmt *block = new_stmt(STMT_BLOCK, call->first);
    expr_list arguments = EXPRS(build_intrinsic(INTRINSIC_DEVICE, call->first));
    for (int i = 1; i < call->operands.count; i++)
        LIST_PUSH(arguments, call->operands.items[i]);
    const char *report =
        strcmp(called_function(call)->name, "__assert_fail") ? "ferry_grid_trap" : "ferry_grid_assertion";
    append(block, new_expression(build_external_call(report, type_basic(TYPE_VOID), arguments)));
    append(block, new_stmt(STMT_RETURN, call->first));
    return block;
}

static struct stmt *barrier_for(const struct expr *call)
{
    bool is_of_warp = !strcmp(called_function(call)->name, "__syncwarp");
    struct stmt *barrier = new_barrier(is_of_warp ? BARRIER_WARP : BARRIER_BLOCK, call->first);
    barrier->construct->value = call->operands.count > 1 ? call->operands.items[1] : NULL;
    return barrier;
}

static bool replace_call_statement(struct stmt *stmt, void *context)
{
    const struct expander *x = context;
    const struct symbol *callee = stmt->kind == STMT_EXPRESSION ? called_function(stmt->expr) : NULL;
    if (callee && is_barrier(callee))
        *stmt = *barrier_for(stmt->expr);
    else if (callee && is_failure(callee) && x->target == GRID_ON_CPU)
        *stmt = *failure_of_thread(stmt->expr);
    else if (stmt->kind == STMT_EXPRESSION && !has_side_effects(stmt->expr))
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    return true;
}

void expand_library_calls(struct module *module, struct stmt *body, enum grid_target target)
{
    struct expander x = {.module = module, .target = target};
    visit_stmt(body, &(struct visitor){.expr = adapt_call, .context = &x});
    inline_calls(body, &(struct inlining){choose_fate, body_of, adapt, &x, false});
    visit_stmt(body, &(struct visitor){.stmt = replace_call_statement, .context = &x});
}

void expand_cuda_library(struct module *module)
{
    LIST_EACH(grid, module->grids)
        for (int target = 0; target < GRID_TARGETS; target++)
            expand_library_calls(module, (*grid)->codes[target].body, target);
}
