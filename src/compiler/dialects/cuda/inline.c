/* inline.c: a call may hold barriers, so a kernel takes in all that it calls. Then the calls that remain get their
 * meaning on the target. */
#include "dialects/cuda/inline.h"

#include "c/diagnostic.h"
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "normalise/inline.h"
#include "normalise/normalise.h"

#include <string.h>

enum { MOST_NESTED_CALLS = 200, MOST_CALLS = 20000 };

struct kernel_inliner {
    struct module *module;
    const struct target *target;
    struct symbol *kernel;
    symbol_map bodies;
    int calls;
    bool may_hold_lock; /* an atomic that can take one has been met */
    bool is_in_switch, has_labels;
};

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
    return !strcmp(callee->name, "__syncthreads") || !strcmp(callee->name, "__syncwarp");
}

static bool is_native(const struct kernel_inliner *in, const struct symbol *callee)
{
    return (callee->spaces & IS_NATIVE) && in->target->kind == TARGET_CUDA;
}

/* ---- Inlining ---- */

static const struct stmt *body_of(struct symbol *callee, void *context)
{
    struct kernel_inliner *in = context;
    if (!callee->function || is_library_symbol(callee) || is_native(in, callee) || (callee->spaces & IS_PRIMITIVE) ||
        is_barrier(callee))
        return NULL;
    if (!symbol_map_find(&in->bodies, callee))
        symbol_map_set(&in->bodies, callee, in->module->lower_function(in->module, callee->function));
    return symbol_map_find(&in->bodies, callee);
}

static enum call_fate choose_fate(const struct call_site *site, void *context)
{
    struct kernel_inliner *in = context;
    if (!is_native(in, site->callee) && (is_barrier(site->callee) || is_failure(site->callee)))
        return CALL_STANDS_ALONE;
    return in->calls <= MOST_CALLS && site->callee != in->kernel && body_of(site->callee, in) ? CALL_INLINED
                                                                                              : CALL_STAYS;
}

struct adaptation {
    struct kernel_inliner *in;
    const struct expr *users_call; /* of the built-in function that is being inlined, or null */
};

/* Whether that function works on memory that no other CPU thread reaches. */
static bool is_alone(const struct adaptation *a)
{
    const struct symbol *root =
        a->users_call && a->users_call->operands.count > 1 ? root_variable(a->users_call->operands.items[1]) : NULL;
    return root && (root->spaces & FOR_BLOCK) && innermost_element(root->type)->kind != TYPE_POINTER &&
           a->in->target->kind == TARGET_CPU && !a->in->module->options->checks_mappings;
}

static void respell_callee(struct expr *call, const char *spelling)
{
    call->operands.items[0] = build_external(spelling, call->operands.items[0]->type, call->first);
}

static bool adapt_call(struct expr *call, void *context)
{
    const struct adaptation *a = context;
    const struct symbol *callee = called_function(call);
    if (!callee)
        return true;
    const char *name = native_name(callee->name);
    a->in->may_hold_lock |= !strcmp(name, "atomicCAS") || !strcmp(name, "atomicExch");
    if (is_native(a->in, callee))
        respell_callee(call, name);
    else if (callee->spaces & IS_PRIMITIVE)
        respell_callee(call, arena_format("%s%s", callee->name, is_alone(a) ? "_alone" : ""));
    else if (is_barrier(callee) && a->users_call)
        call->first = call->last = a->users_call->first;
    return true;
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

static void adapt(struct stmt *copy, const struct call_site *site, void *context)
{
    struct kernel_inliner *in = context;
    struct adaptation a = {.in = in};
    int depth = 0;
    for (const struct call_site *outer = site; outer; outer = outer->outer, depth++)
        if (outer->callee->function->first->file->is_system)
            a.users_call = outer->call;
    if (depth > MOST_NESTED_CALLS) {
        error_at(site->call->first, "a kernel's calls are nested more than %d levels deep", MOST_NESTED_CALLS);
        in->calls = MOST_CALLS + 1;
    } else if (++in->calls > MOST_CALLS) {
        error_at(in->kernel->token, "'%s' has more than %d calls once its callees are inlined", in->kernel->name,
                 MOST_CALLS);
    }
    visit_stmt(copy, &(struct visitor){.expr = adapt_call, .context = &a});
}

/* ---- What remains ---- */

/* On a CPU the library's function would end the program, and not just the launch. */
static void fail_thread(struct stmt *out, const struct expr *call)
{
    expr_list arguments = EXPRS(build_intrinsic(INTRINSIC_DEVICE, call->first));
    for (int i = 1; i < call->operands.count; i++)
        LIST_PUSH(arguments, call->operands.items[i]);
    const char *report =
        strcmp(called_function(call)->name, "__assert_fail") ? "ferry_grid_trap" : "ferry_grid_assertion";
    append(out, new_expression(build_external_call(report, type_basic(TYPE_VOID), arguments)));
    append(out, new_stmt(STMT_RETURN, call->first));
}

static bool is_common_volatile(struct expr *place)
{
    const struct symbol *root = root_variable(place);
    if (!(place->type->qualifiers & QUALIFIER_VOLATILE) || place->type->kind == TYPE_ARRAY)
        return false;
    return (root && (root->spaces & FOR_BLOCK)) ||
           (is_memory_place(place) && (!root || root->spaces || root->type->kind == TYPE_POINTER));
}

struct neighbour_search {
    struct expr *target;
    bool found;
};

static bool find_neighbour(struct expr *expr, void *context)
{
    struct neighbour_search *search = context;
    search->found |= expr->kind == EXPR_INDEX && is_common_volatile(expr) && !expr_equal(expr, search->target) &&
                     root_variable(expr) == root_variable(search->target);
    return true;
}

/* Older code has a warp pass values through volatile memory with no barrier. So all read, then write, then go on.
 * Where a barrier could do harm, that is kept for statements like `v[i] += v[i + 16]`. */
static bool keeps_warp_in_step(const struct kernel_inliner *in, struct expr *expr)
{
    if (in->target->kind == TARGET_CUDA || (expr->kind != EXPR_ASSIGN && expr->kind != EXPR_UPDATE) ||
        !is_common_volatile(expr->operands.items[0]))
        return false;
    struct neighbour_search search = {expr->operands.items[0], false};
    visit_expr(expr->operands.items[1], &(struct visitor){.expr = find_neighbour, .context = &search});
    return search.found || !(in->may_hold_lock || in->is_in_switch || in->has_labels);
}

static void finish_expression(const struct kernel_inliner *in, struct stmt *out, struct stmt *stmt)
{
    struct expr *expr = stmt->expr;
    const struct symbol *callee = called_function(expr);
    if (callee && callee->spaces && is_barrier(callee)) {
        append(out, new_barrier(strcmp(callee->name, "__syncwarp") ? LEVEL_THREAD : LEVEL_VECTOR, expr->first));
    } else if (callee && is_failure(callee) && in->target->kind == TARGET_CPU) {
        fail_thread(out, expr);
    } else if (keeps_warp_in_step(in, expr)) {
        expr->operands.items[1] = append_value(out, "read", expr->operands.items[1]);
        append(out, new_barrier(LEVEL_VECTOR, expr->first));
        append(out, stmt);
        append(out, new_barrier(LEVEL_VECTOR, expr->first));
    } else if (has_side_effects(expr)) {
        append(out, stmt);
    }
}

/* Always a block. */
static struct stmt *finished(const struct kernel_inliner *in, struct stmt *stmt)
{
    struct stmt *out = new_stmt(STMT_BLOCK, stmt->first);
    out->last = stmt->last;
    stmt_list children = stmt->kind == STMT_BLOCK ? stmt->children : (stmt_list){&stmt, 1, 1};
    LIST_EACH(entry, children) {
        struct stmt *child = *entry;
        struct kernel_inliner inner = *in;
        inner.is_in_switch |= child->kind == STMT_SWITCH;
        if (child->body && child->body->kind != STMT_EMPTY)
            child->body = finished(&inner, child->body);
        if (child->otherwise)
            child->otherwise = finished(in, child->otherwise);
        if (child->kind == STMT_EXPRESSION)
            finish_expression(in, out, child);
        else
            append(out, child->kind == STMT_BLOCK ? finished(in, child) : child);
    }
    return out;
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

struct thread_code inline_kernel(struct module *module, struct function *kernel, const struct target *target)
{
    struct kernel_inliner in = {.module = module, .target = target, .kernel = kernel->symbol};
    struct stmt *body = module->lower_function(module, kernel);
    rename_apart(body);
    visit_stmt(body, &(struct visitor){.expr = adapt_call, .context = &(struct adaptation){.in = &in}});
    inline_calls(body, &(struct inlining){choose_fate, body_of, adapt, &in, false});
    remove_forward_jumps(body);
    visit_stmt(body, &(struct visitor){check_stmt, check_recursion, &in});
    in.has_labels = holds_statement(body, STMT_LABEL);
    struct thread_code code = {.body = finished(&in, body), .has_labels = in.has_labels};
    resolve_names(&code, target);
    return code;
}
