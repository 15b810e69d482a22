/* callees.c: which calls of regions and routines are inlined. A region takes in every callee that holds parallel
 * constructs, so that a whole gang runs them. Other callees go in while they are small with all that they call, and the
 * caller has room; so a tree of calls grows the code by no more than a constant factor. */
#include "ir/symbol_map.h"
#include "ir/tree.h"
#include "ir/usage.h"
#include "normalise/inline.h"
#include "normalise/normalise.h"

#include <string.h>

#define PARALLEL (1U << CONSTRUCT_LOOP | 1U << CONSTRUCT_FORK | 1U << CONSTRUCT_BARRIER | 1U << CONSTRUCT_SINGLE)

/* Sizes are in nodes of expressions. A caller's room is a fixed part and a multiple of its own size. */
enum {
    LARGEST_CALLEE = 4000,
    REGION_ROOM = 8000,
    ROUTINE_ROOM = 400,
    GROWTH = 4,
    PARALLEL_ROOM = 200000,
    SPREAD_ROOM = 40000, /* a spread loop must see where its callees write */
    MOST_NESTED_CALLS = 200
};

struct callee {
    struct stmt *body; /* as it was before any inlining */
    long own_size, size;
    symbol_list statics;
    bool is_parallel; /* it, or a callee */
    bool must_stay;   /* unless it is parallel */
    bool is_open;     /* its summary is being made */
};

struct summariser {
    symbol_map *callees;
    struct callee *caller;
    int depth;
};

static struct callee *summary_of(symbol_map *callees, struct symbol *function, int depth);

static bool summarise_expr(struct expr *expr, void *context)
{
    const struct summariser *s = context;
    struct symbol *function = called_function(expr);
    const struct callee *callee = function ? summary_of(s->callees, function, s->depth + 1) : NULL;
    s->caller->must_stay |=
        expr->kind == EXPR_VERBATIM || (callee && callee->is_open) ||
        (function && !callee && (strstr(function->name, "alloca") || strstr(function->name, "setjmp")));
    s->caller->is_parallel |= callee && callee->is_parallel;
    if (callee && !callee->must_stay && callee->size <= LARGEST_CALLEE && s->caller->size <= LARGEST_CALLEE)
        s->caller->size += callee->size;
    return true;
}

/* Null unless this unit has the function's device code. */
static struct callee *summary_of(symbol_map *callees, struct symbol *function, int depth)
{
    struct callee *callee = symbol_map_find(callees, function);
    const struct routine *routine = facts_of(function)->code;
    if (callee || !routine || !routine->body)
        return callee;
    struct stmt *body = clone_stmt(routine->body);
    remove_forward_jumps(body);
    callee = NEW(struct callee, .body = body, .is_open = true, .is_parallel = holds_construct(body, PARALLEL));
    symbol_map_set(callees, function, callee);
    callee->size = callee->own_size = tree_size(body) + 1;
    callee->must_stay = depth > MOST_NESTED_CALLS || holds_statement(body, STMT_LABEL) ||
                        holds_construct(body, ~(1U << CONSTRUCT_ATOMIC | 1U << CONSTRUCT_CRITICAL));
    LIST_EACH(used, usage_of(body)) {
        if (!used->symbol->has_static_storage)
            continue;
        LIST_PUSH(callee->statics, used->symbol);
        /* A region's rules for the variables that it writes are not for a callee's globals. */
        callee->must_stay |= used->is_written ||
                             (used->escapes && !(innermost_element(used->symbol->type)->qualifiers & QUALIFIER_CONST));
    }
    if (depth <= MOST_NESTED_CALLS)
        visit_stmt(body,
                   &(struct visitor){.expr = summarise_expr, .context = &(struct summariser){callees, callee, depth}});
    callee->is_open = false;
    return callee;
}

struct caller {
    symbol_map *callees;
    const struct action *action; /* null in a routine */
    usage privatised;
    long room, parallel_room;
};

static const struct capture *capture_of(const struct caller *caller, const struct symbol *variable)
{
    return caller->action ? find_capture(caller->action->region->captures, variable) : NULL;
}

/* A function sees a global's resident copy. The caller may have another by that name. */
static bool sees_same_instance(const struct caller *caller, struct symbol *variable)
{
    const struct capture *capture = capture_of(caller, variable);
    if (usage_find(caller->privatised, variable).symbol)
        return false;
    return !capture || (innermost_element(variable->type)->qualifiers & QUALIFIER_CONST) ||
           (capture->kind == CAPTURE_REFERENCE && capture->rule != FERRY_ADDRESS_SNAPSHOT &&
            facts_of(variable)->is_resident);
}

/* The host may come to run the code around a region's loops, and could not hold every callee's variables. */
static bool may_run_on_host(const struct caller *caller, const struct call_site *site)
{
    const struct action *action = caller->action;
    return action && !site->is_in_construct &&
           (action->request || (action->region->is_splittable && !site->is_in_loop));
}

static bool is_spread(const struct action *action)
{
    return action && action->region->spread_requests.count;
}

static enum call_fate choose_fate(const struct call_site *site, void *context)
{
    const struct caller *caller = context;
    const struct callee *callee = summary_of(caller->callees, site->callee, 0);
    if (!callee)
        return CALL_STAYS;
    if (callee->is_parallel)
        return caller->action && callee->own_size <= caller->parallel_room ? CALL_INLINED : CALL_STAYS;
    if (callee->must_stay || (callee->size > LARGEST_CALLEE && !is_spread(caller->action)) ||
        callee->size > caller->room)
        return CALL_STAYS;
    LIST_EACH(variable, callee->statics)
        if (!sees_same_instance(caller, *variable))
            return CALL_STAYS;
    return may_run_on_host(caller, site) ? CALL_AS_FORMULA : CALL_INLINED;
}

static const struct stmt *body_of(struct symbol *function, void *context)
{
    const struct callee *callee = summary_of(((struct caller *)context)->callees, function, 0);
    return callee ? callee->body : NULL;
}

static bool note_privates(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_CONSTRUCT)
        usage_add_privates(&((struct caller *)context)->privatised, stmt->construct->privates);
    return true;
}

/* A static variable belongs to no copy of the callee. A sequential routine's loops stay so under `kernels`. */
static bool adapt_stmt(struct stmt *stmt, void *context)
{
    const struct caller *caller = context;
    if (stmt->kind == STMT_DECLARATION && stmt->symbol->has_static_storage)
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    stmt->is_sequential |= is_plain_loop(stmt) && caller->action && caller->action->region->is_splittable;
    return note_privates(stmt, context);
}

/* The host cannot name a global that only a callee uses. Read through its address, it is the device's to compute. */
static bool adapt_expr(struct expr *expr, void *context)
{
    const struct caller *caller = context;
    if (expr->kind != EXPR_NAME || !expr->symbol->has_static_storage || !type_is_scalar(expr->type) ||
        !caller->action || capture_of(caller, expr->symbol) || is_library_symbol(expr->symbol))
        return true;
    overwrite(expr, build_dereference(build_address(clone_expr(expr))));
    return false;
}

static void adapt(struct stmt *copy, const struct call_site *site, void *context)
{
    struct caller *caller = context;
    const struct callee *callee = summary_of(caller->callees, site->callee, 0);
    *(callee->is_parallel ? &caller->parallel_room : &caller->room) -= callee->own_size;
    visit_stmt(copy, &(struct visitor){adapt_stmt, adapt_expr, caller});
}

struct reach {
    symbol_map *callees;
    symbol_map is_reached;
    LIST(struct routine *) routines;
};

static void reach(struct reach *r, struct routine *routine)
{
    if (!routine || symbol_map_find(&r->is_reached, routine->symbol))
        return;
    symbol_map_set(&r->is_reached, routine->symbol, routine);
    LIST_PUSH(r->routines, routine);
}

static bool reach_callee(struct expr *expr, void *context)
{
    if (called_function(expr))
        reach(context, facts_of(called_function(expr))->code);
    return true;
}

static void reach_combiners(struct reach *r, private_list privates)
{
    const struct visitor visitor = {.expr = reach_callee, .context = r};
    LIST_EACH(item, privates) {
        visit_expr(item->declared ? item->declared->combiner : NULL, &visitor);
        visit_stmt(item->declared ? item->declared->initializer : NULL, &visitor);
    }
}

static bool reach_from_construct(struct stmt *stmt, void *context)
{
    if (stmt->kind == STMT_CONSTRUCT)
        reach_combiners(context, stmt->construct->privates);
    return true;
}

static void inline_into(struct reach *r, struct stmt *body, const struct action *action)
{
    struct caller caller = {.callees = r->callees,
                            .action = action,
                            .room = (is_spread(action) ? SPREAD_ROOM
                                     : action          ? REGION_ROOM
                                                       : ROUTINE_ROOM) +
                                    GROWTH * tree_size(body),
                            .parallel_room = PARALLEL_ROOM};
    visit_stmt(body, &(struct visitor){.stmt = note_privates, .context = &caller});
    if (action)
        usage_add_privates(&caller.privatised, action->region->privates);
    inline_calls(body,
                 &(struct inlining){choose_fate, body_of, adapt, &caller,
                                    .opens_blocks_only_in_loops = may_run_on_host(&caller, &(struct call_site){0})});
    visit_stmt(body, &(struct visitor){reach_from_construct, reach_callee, r});
    if (action)
        reach_combiners(r, action->region->privates);
}

void inline_routines(struct module *module)
{
    struct reach r = {.callees = &(symbol_map){0}};
    LIST_EACH(action, module->regions)
        inline_into(&r, (*action)->region->body, *action);
    LIST_EACH(body, module->grid_bodies)
        visit_stmt(*body, &(struct visitor){.expr = reach_callee, .context = &r});
    LIST_EACH(routine, module->routines)
        if ((*routine)->is_exported)
            reach(&r, *routine);
    for (int i = 0; i < r.routines.count; i++)
        if (summary_of(r.callees, r.routines.items[i]->symbol, 0))
            inline_into(&r, r.routines.items[i]->body, NULL);
    int kept = 0;
    LIST_EACH(routine, module->routines)
        if (symbol_map_find(&r.is_reached, (*routine)->symbol))
            module->routines.items[kept++] = *routine;
        else
            LIST_PUSH(module->inlined, (*routine)->symbol);
    module->routines.count = kept;
}
