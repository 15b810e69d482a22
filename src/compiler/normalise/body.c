#include "normalise/body.h"

#include "analysis/affine.h"
#include "analysis/alias.h"
#include "analysis/effects.h"
#include "analysis/flow.h"
#include "ir/tree.h"
#include "normalise/normalise.h"

/* ---- Variables ---- */

struct symbol *holder_of(struct expr *place)
{
    while (place->kind == EXPR_MEMBER || place->kind == EXPR_UNARY || is_decay(place) ||
           (place->kind == EXPR_INDEX && place->operands.items[0]->type->kind != TYPE_POINTER) ||
           ((place->kind == EXPR_INDEX || place->kind == EXPR_DEREFERENCE) && is_decay(place->operands.items[0])))
        place = place->operands.items[0];
    return place->kind == EXPR_NAME ? place->symbol : NULL;
}

struct role {
    unsigned flags;
    bool may_change;
    int depth; /* how many constructs enclose its declaration */
};

struct census {
    struct body *body;
    int depth;
};

static struct role *role_of(const struct body *body, const struct symbol *variable)
{
    return symbol_map_find(&body->roles, variable);
}

static bool host_exposes(const struct body *body, const struct symbol *variable)
{
    if (!body->host_uses->count)
        *body->host_uses = usage_of(body->action->function->body);
    return variable->has_static_storage || usage_find(*body->host_uses, variable).escapes;
}

static unsigned roles_of_capture(const struct body *body, const struct capture *capture, bool is_changed)
{
    const struct symbol *variable = capture->symbol;
    if (capture->kind == CAPTURE_REFERENCE)
        return ROLE_OUTLIVES | (variable->type->kind != TYPE_RECORD || host_exposes(body, variable) ? ROLE_EXPOSED : 0);
    bool goes_back = capture->shares_when_written || (capture->kind == CAPTURE_POINTER && may_be_split(body));
    if (!is_changed || !goes_back)
        return 0;
    if (host_exposes(body, variable))
        return ROLE_EXPOSED | ROLE_OUTLIVES;
    return is_read_later_in(body->action->function, body->action->first, variable) ? ROLE_OUTLIVES : 0;
}

static void note_privates(const struct body *body, private_list privates)
{
    LIST_EACH(item, privates) {
        struct role *role = role_of(body, root_variable(item->item));
        bool is_same_value = item->flags == PRIVATE_FIRST && item->item->kind == EXPR_NAME &&
                             type_is_scalar(item->item->type) && !item->linear_step && role && !role->may_change;
        if (role && !is_same_value)
            role->flags |= ROLE_PRIVATE;
    }
}

static bool note_store(struct expr *expr, void *context)
{
    const struct census *census = context;
    struct role *role = is_store(expr) ? role_of(census->body, holder_of(expr->operands.items[0])) : NULL;
    if (role && role->depth < census->depth)
        role->flags |= ROLE_SHARED | (census->body->options->checks_mappings ? ROLE_ORDERED : 0);
    return true;
}

static bool note_stmt(struct stmt *stmt, void *context)
{
    struct census census = *(struct census *)context;
    if (stmt->kind == STMT_DECLARATION && role_of(census.body, stmt->symbol))
        role_of(census.body, stmt->symbol)->depth = census.depth;
    if (stmt->kind != STMT_CONSTRUCT)
        return true;
    note_privates(census.body, stmt->construct->privates);
    census.depth += !is_construct(stmt, CONSTRUCT_SCOPE);
    LIST_EACH(dimension, stmt->construct->nest)
        role_of(census.body, dimension->index)->depth = census.depth;
    visit_parts(stmt, &(struct visitor){note_stmt, note_store, &census});
    return false;
}

void find_roles(struct body *body)
{
    usage uses = usage_of(body->tree);
    body->roles = (symbol_map){0};
    LIST_EACH(used, uses) {
        const struct symbol *variable = used->symbol;
        bool is_ordered = innermost_element(variable->type)->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC);
        unsigned flags = (is_ordered || variable->has_cleanup ? ROLE_ORDERED : 0) | (used->escapes ? ROLE_EXPOSED : 0);
        if (variable->has_static_storage || variable->spaces)
            flags |= ROLE_EXPOSED | ROLE_OUTLIVES;
        else if (used->is_declared)
            flags |= ROLE_DECLARED;
        symbol_map_set(&body->roles, variable,
                       NEW(struct role, .flags = flags, .may_change = used->is_written || used->escapes));
    }
    LIST_EACH(capture, body->action ? body->action->region->captures : (capture_list){0}) {
        struct role *role = role_of(body, capture->symbol);
        if (!role)
            continue;
        if (!usage_find(uses, capture->symbol).escapes)
            role->flags &= ROLE_ORDERED; /* a copy of a global is not the global */
        role->flags |= roles_of_capture(body, capture, may_change(uses, capture->symbol));
    }
    if (body->action)
        note_privates(body, body->action->region->privates);
    visit_stmt(body->tree, &(struct visitor){note_stmt, note_store, &(struct census){body, 0}});
}

unsigned roles_of(const struct body *body, const struct symbol *variable)
{
    if (variable->facts && variable->facts->spelling)
        return ROLE_ORDERED;
    const struct role *role = role_of(body, variable);
    return role ? role->flags : ROLE_DECLARED;
}

bool is_plain_scalar(const struct body *body, const struct symbol *variable)
{
    return variable && variable->kind == SYMBOL_VARIABLE && type_is_scalar(variable->type) &&
           !(variable->facts && variable->facts->is_extent) &&
           !(roles_of(body, variable) & (ROLE_EXPOSED | ROLE_PRIVATE | ROLE_ORDERED));
}

bool may_be_split(const struct body *body)
{
    return body->action && (body->action->region->is_splittable || body->action->request);
}

/* ---- Memory ---- */

enum { MOST_STORES = 200 };

bool stmt_synchronises(const struct stmt *stmt)
{
    if (stmt->kind != STMT_CONSTRUCT || is_construct(stmt, CONSTRUCT_SCOPE))
        return false;
    return !is_construct(stmt, CONSTRUCT_LOOP) || stmt->construct->waits || stmt->construct->is_ordered;
}

bool expr_synchronises(struct expr *expr)
{
    return expr->kind == EXPR_VERBATIM || (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) ||
           (expr->kind == EXPR_CALL && (effects_of_call(expr).kinds & ~(unsigned)(EFFECT_READS | EFFECT_RECURSES)));
}

static bool stores_to_memory(const struct body *body, struct expr *expr)
{
    const struct symbol *holder = is_store(expr) ? holder_of(expr->operands.items[0]) : NULL;
    return is_store(expr) && (!holder || (roles_of(body, holder) & ROLE_EXPOSED));
}

static struct access access_of(struct expr *place)
{
    struct address address = affine_address(NULL, place);
    return (struct access){.expr = place,
                           .base = address.base,
                           .is_of_variable = address.is_of_variable,
                           .is_in_union = address.is_in_union};
}

bool may_store_index(const struct body *body, struct expr *expr)
{
    if (!stores_to_memory(body, expr))
        return false;
    return !type_is_floating(expr->type) || body->options->loose_aliasing ||
           access_of(expr->operands.items[0]).is_in_union;
}

static bool gather_store(struct expr *expr, void *context)
{
    struct loop_changes *changes = context;
    changes->synchronises |= expr_synchronises(expr) || changes->stores.count > MOST_STORES;
    if (changes->synchronises || !stores_to_memory(changes->body, expr))
        return true;
    struct access store = access_of(expr->operands.items[0]);
    LIST_EACH(known, changes->stores)
        if (expr_equal(known->base, store.base) && known->expr->type->kind == store.expr->type->kind &&
            known->is_in_union == store.is_in_union && known->is_of_variable == store.is_of_variable)
            return true;
    LIST_PUSH(changes->stores, store);
    return true;
}

static bool gather_synchronisation(struct stmt *stmt, void *context)
{
    ((struct loop_changes *)context)->synchronises |= stmt_synchronises(stmt);
    return true;
}

struct loop_changes changes_in(const struct body *body, struct stmt *loop)
{
    struct loop_changes changes = {.body = body, .uses = usage_of(loop)};
    visit_stmt(loop, &(struct visitor){gather_synchronisation, gather_store, &changes});
    return changes;
}

static bool may_be_stored(const struct loop_changes *changes, struct expr *place)
{
    const struct symbol *holder = holder_of(place);
    if (holder) {
        struct use used = usage_find(changes->uses, holder);
        unsigned roles = roles_of(changes->body, holder);
        if (used.is_declared || used.is_written || (roles & ROLE_ORDERED))
            return true;
        if (innermost_element(holder->type)->qualifiers & QUALIFIER_CONST)
            return false;
        if (!(roles & ROLE_EXPOSED))
            return changes->synchronises && (roles & ROLE_SHARED);
    }
    struct access load = access_of(place);
    LIST_EACH(store, changes->stores)
        if (may_alias(&load, store, changes->body->options))
            return true;
    return changes->synchronises;
}

static bool keeps_address(const struct loop_changes *changes, struct expr *place)
{
    if (place->kind == EXPR_NAME)
        return !usage_find(changes->uses, place->symbol).is_declared;
    if (place->kind == EXPR_MEMBER)
        return keeps_address(changes, place->operands.items[0]);
    if (!is_memory_place(place) || place->operands.items[0]->type->kind != TYPE_POINTER)
        return false;
    LIST_EACH(operand, place->operands)
        if (!keeps_value(changes, *operand))
            return false;
    return true;
}

bool keeps_value(const struct loop_changes *changes, struct expr *expr)
{
    if (expr->kind == EXPR_INTEGER || expr->kind == EXPR_REAL)
        return true;
    if (expr->kind == EXPR_ADDRESS || is_decay(expr))
        return keeps_address(changes, expr->operands.items[0]);
    if (expr->kind == EXPR_NAME || is_memory_place(expr))
        return type_is_scalar(expr->type) && !(expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) &&
               keeps_address(changes, expr) && !may_be_stored(changes, expr);
    if (expr->kind != EXPR_CAST && expr->kind != EXPR_UNARY && expr->kind != EXPR_BINARY && expr->kind != EXPR_CHOICE)
        return false;
    LIST_EACH(operand, expr->operands)
        if (*operand && !keeps_value(changes, *operand))
            return false;
    return true;
}

/* ---- Bodies ---- */

void for_each_body(struct module *module, void (*pass)(struct body *body))
{
    const struct function *function = NULL;
    usage host_uses = {0};
    struct kernel **kernel = module->kernels.items, **end = kernel ? kernel + module->kernels.count : NULL;
    LIST_EACH(action, module->regions) {
        const struct region *region = (*action)->region;
        if ((*action)->function != function)
            host_uses = (usage){0};
        function = (*action)->function;
        struct body body = {
            .tree = region->body, .options = module->options, .action = *action, .host_uses = &host_uses};
        if (!region->plan)
            pass(&body);
        for (; kernel != end && (*kernel)->region == region; kernel++) {
            body.kernel = *kernel;
            body.tree = (*kernel)->body;
            pass(&body);
        }
    }
    LIST_EACH(routine, module->routines)
        if ((*routine)->body)
            pass(&(struct body){.tree = (*routine)->body, .options = module->options});
    LIST_EACH(tree, module->grid_bodies)
        pass(&(struct body){.tree = *tree, .options = module->options});
}
