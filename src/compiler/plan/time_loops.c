/* time_loops.c: finds the loops whose launches the host may put off, and tile in time (launch/time_tiles.c). Such a
 * loop is a batch (batches.c) that, between its regions, only computes with its own variables.
 *
 *     for (t) { region(u, v); swap(u, v); }    becomes    for (t) { launch later(u, v); swap(u, v); }  launch all;
 *
 * The regions may write only reals, so the host can still load their sizes and pointers from memory. */
#include "analysis/analysis.h"
#include "analysis/launch.h"
#include "ir/library.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "normalise/body.h"
#include "plan/plan.h"
#include "plan/spread.h"

enum { DEEPEST_CALL = 4, LARGEST_KEPT_VARIABLE = 1024, MOST_SLICES = 64 };

struct scan {
    struct module *module;
    struct function *function;
    usage uses; /* of the function at hand */
    int calls;  /* around it */
    bool is_silent;
    LIST(struct kernel *) kernels;
    int device; /* of them all */
};

/* ---- Regions ---- */

static bool is_kept(const struct kernel *kernel, const struct symbol *variable)
{
    return find_capture(kernel->captures, variable)->kind == CAPTURE_REFERENCE && !variable->has_static_storage;
}

static bool is_plain_slice(const struct kernel *kernel, const struct slice *slice)
{
    const struct type *type = slice->variable->type;
    bool can_keep =
        slice->use == FERRY_USE_READ && !type_has_variable_size(type) && type_size(type) <= LARGEST_KEPT_VARIABLE;
    return !slice->row && (slice->use == FERRY_USE_READ || slice->use == FERRY_USE_WRITE) &&
           (slice->stored || can_keep || !is_kept(kernel, slice->variable));
}

/* Null unless the kernel is one loop, whose iterations write their own slices of arrays of reals. */
static struct postponed *postponed_form(struct kernel *kernel)
{
    struct stmt *loop = sole_statement(kernel->body);
    if (!is_construct(loop, CONSTRUCT_LOOP) || kernel->spread || holds_construct(loop->body, ~(1U << CONSTRUCT_LOOP)))
        return NULL;
    struct launch *launch = launch_of(kernel->captures, kernel->body);
    struct postponed *postponed = NEW(struct postponed, loop->construct->nest.items->index,
                                      .count = clone_expr(dimension_count(loop->construct->nest.items)));
    if (obstacle_in_loop(kernel, launch, loop) || find_slices(kernel, launch, loop, &postponed->slices) ||
        postponed->slices.count > MOST_SLICES)
        return NULL;
    LIST_EACH(slice, postponed->slices)
        if (!is_plain_slice(kernel, slice))
            return NULL;
    LIST_EACH(access, accesses_of(loop))
        if (access->is_write && !type_is_floating(access->expr->type))
            return NULL;
    return postponed;
}

static bool is_constant(struct expr *expr, long value)
{
    long actual;
    return expr && constant_integer(expr, &actual) && actual == value;
}

static bool take_region(struct scan *scan, const struct stmt *directive)
{
    LIST_EACH(entry, scan->module->regions) {
        const struct action *action = *entry;
        struct kernel *kernel = action->first == directive->first ? launched_by(action->region->plan) : NULL;
        if (!kernel || action->condition || !is_constant(action->queue, FERRY_QUEUE_SYNC) || action->waits.count ||
            action->task_clauses || action->request || action->region->is_host_loop || action->region->threads ||
            action->region->gangs[0])
            continue;
        LIST_PUSH(scan->kernels, kernel);
        /* Each dialect has its own default device, and a copy to one would not wait for the host. */
        if (scan->kernels.count == 1)
            scan->device = is_constant(action->device, FERRY_DEVICE_ACC) ? FERRY_DEVICE_ACC : FERRY_DEVICE_OMP;
        return is_constant(action->device, scan->device) && postponed_form(kernel);
    }
    return false;
}

/* ---- Host code ---- */

static void scan_code(struct scan *scan, struct stmt *code);

static bool is_own_variable(const struct scan *scan, const struct symbol *holder)
{
    return holder && !holder->has_static_storage && holder->type->kind != TYPE_ARRAY &&
           !usage_find(scan->uses, holder).escapes;
}

static bool is_silent_call(struct scan *scan, const struct symbol *callee)
{
    struct library_function known;
    if (callee && library_lookup(callee, &known))
        return known.kind == LIBRARY_PURE;
    if (!callee || !callee->function || !callee->function->body || scan->calls == DEEPEST_CALL)
        return false;
    usage uses = scan->uses;
    scan->uses = usage_of(callee->function->body);
    scan->calls++;
    scan_code(scan, callee->function->body);
    LIST_EACH(parameter, callee->function->parameters)
        scan->is_silent &= !usage_find(scan->uses, *parameter).escapes;
    scan->calls--;
    scan->uses = uses;
    return true;
}

static bool scan_expr(struct expr *expr, void *context);

/* What it takes to find the place, without loading it. */
static void scan_address(struct scan *scan, struct expr *place)
{
    if (place->kind == EXPR_NAME)
        return;
    if (place->kind == EXPR_MEMBER)
        scan_address(scan, place->operands.items[0]);
    else if (is_memory_place(place))
        LIST_EACH(part, place->operands)
            visit_expr(*part, &(struct visitor){.expr = scan_expr, .context = scan});
    else
        visit_expr(place, &(struct visitor){.expr = scan_expr, .context = scan});
}

static bool is_never_written(const struct type *type)
{
    return type->kind == TYPE_POINTER || (type_is_integer(type) && type_size(type) > 1);
}

static bool scan_expr(struct expr *expr, void *context)
{
    struct scan *scan = context;
    bool is_silent = true;
    if (expr->kind == EXPR_BLOCK || expr->kind == EXPR_COMPOUND)
        is_silent = false;
    else if (expr->kind == EXPR_CALL)
        is_silent &= is_silent_call(scan, called_function(expr));
    else if (is_store(expr))
        is_silent &= is_own_variable(scan, holder_of(expr->operands.items[0]));
    else if (is_memory_place(expr) || (expr->kind == EXPR_NAME && expr->type->kind == TYPE_RECORD))
        is_silent &= is_never_written(expr->type) || is_own_variable(scan, holder_of(expr));
    scan->is_silent &= is_silent;
    bool takes_address = expr->kind == EXPR_ADDRESS || is_decay(expr);
    if (!takes_address && !is_memory_place(expr))
        return scan->is_silent;
    scan_address(scan, takes_address ? expr->operands.items[0] : expr);
    return false;
}

static bool scan_stmt(struct stmt *stmt, void *context)
{
    struct scan *scan = context;
    if (stmt->kind == STMT_DIRECTIVE) {
        scan->is_silent &= take_region(scan, stmt);
        return false;
    }
    return scan->is_silent &= stmt->kind != STMT_DECLARATION || !usage_find(scan->uses, stmt->symbol).escapes;
}

static void scan_code(struct scan *scan, struct stmt *code)
{
    visit_stmt(code, &(struct visitor){scan_stmt, scan_expr, scan});
}

static bool find_time_loop(struct stmt *stmt, void *context)
{
    const struct scan *function = context;
    if (stmt->kind == STMT_DIRECTIVE) {
        LIST_EACH(action, function->module->regions)
            if ((*action)->first == stmt->first)
                return false;
        return true;
    }
    struct scan scan = {function->module, function->function, function->uses, .is_silent = is_plain_loop(stmt)};
    if (scan.is_silent)
        scan_code(&scan, stmt);
    if (!scan.is_silent || !scan.kernels.count || !wrap_batch(scan.module, scan.function, stmt, "time_loop"))
        return true;
    LIST_EACH(kernel, scan.kernels)
        (*kernel)->postponed = postponed_form(*kernel);
    return false;
}

void find_time_loops(struct module *module)
{
    const struct options *options = module->options;
    if (options->optimization < 2 || options->loose_aliasing)
        return;
    LIST_EACH(function, functions_that_may_batch(module))
        visit_stmt(
            (*function)->body,
            &(struct visitor){.stmt = find_time_loop,
                              .context = &(struct scan){module, *function, usage_of((*function)->body), .calls = 0}});
}
