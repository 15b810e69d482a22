/* additions.c: an atomic addition whose result is not used becomes the IR's own, which a CPU's schedule can privatise.
 * Any atomic that turns out to be on shared memory needs no lock there.
 *
 *     ferry_add_4((unsigned *)(counts + bin), 1);
 * becomes
 *     location = &counts[bin]; amount = 1; atomic { *location += amount; }
 */
#include "dialects/cuda/kernel.h"
#include "normalise/normalise.h"

#include <string.h>

static const char *primitive_of(const struct expr *expr, const char *prefix)
{
    struct symbol *callee = called_function(expr);
    const char *name = callee ? facts_of(callee)->spelling : NULL;
    return name && !strncmp(name, prefix, strlen(prefix)) && !strstr(name, "_alone") ? name : NULL;
}

static struct expr *without_casts(struct expr *expr)
{
    while (expr->kind == EXPR_CAST && !is_decay(expr) &&
           (expr->type->kind != TYPE_POINTER || expr->operands.items[0]->type->kind == TYPE_POINTER))
        expr = expr->operands.items[0];
    return expr;
}

static bool drop_lock(struct expr *call, void *context)
{
    (void)context;
    const char *name = primitive_of(call, "ferry_add_") ? primitive_of(call, "") : primitive_of(call, "ferry_swap_");
    if (name && is_block_memory(build_dereference(call->operands.items[1])))
        call->operands.items[0] =
            build_external(arena_format("%s_alone", name), call->operands.items[0]->type, call->first);
    return true;
}

/* As the address of an element, in the user's own type. */
static struct expr *location_of(struct expr *pointer)
{
    struct expr *bare = without_casts(pointer);
    const struct type *own = bare->type->base, *given = pointer->type->base;
    if (own->qualifiers || !type_is_arithmetic(own) || type_size(own) != type_size(given) ||
        type_is_integer(own) != type_is_integer(given))
        return pointer;
    if (bare->kind == EXPR_BINARY && bare->op == OP_ADD)
        return build_address(build_index(bare->operands.items[0], bare->operands.items[1]));
    return bare->kind == EXPR_ADDRESS ? bare
                                      : build_address(build_index(bare, build_integer(0, INT_TYPE, bare->first)));
}

/* The declaration of the pointer, made to show its array, if only the addition uses it; else null. */
static struct stmt *declaration_of(struct stmt *block, stmt_list before, struct expr *pointer)
{
    struct symbol *variable = named_variable(without_casts(pointer));
    LIST_EACH(stmt, before)
        if ((*stmt)->kind == STMT_DECLARATION && (*stmt)->symbol == variable && (*stmt)->initializer &&
            (*stmt)->initializer->value && location_of(pointer) != pointer && count_mentions(block, variable) == 1) {
            struct expr *location = location_of((*stmt)->initializer->value);
            if (type_compatible(location->type->base, variable->type->base))
                (*stmt)->initializer->value = location;
            return *stmt;
        }
    return NULL;
}

static bool lower_in_block(struct stmt *block, void *context)
{
    (void)context;
    struct stmt *lowered = new_stmt(STMT_BLOCK, block->first);
    LIST_EACH(stmt, block->kind == STMT_BLOCK ? block->children : (stmt_list){0}) {
        struct expr *call = (*stmt)->kind == STMT_EXPRESSION ? without_casts((*stmt)->expr) : NULL;
        if (!call || !primitive_of(call, "ferry_add_")) {
            append(lowered, *stmt);
            continue;
        }
        struct stmt *location = declaration_of(block, lowered->children, call->operands.items[1]);
        if (!location) {
            append_variable(lowered, "location", location_of(call->operands.items[1]));
            location = lowered->children.items[lowered->children.count - 1];
        }
        struct expr *address = build_name(location->symbol, location->initializer->value->first);
        struct expr *amount = build_conversion(call->operands.items[2], address->type->base);
        append(lowered, new_atomic_addition(address, append_value(lowered, "amount", amount)));
    }
    if (block->kind == STMT_BLOCK)
        block->children = lowered->children;
    return true;
}

void lower_additions(struct module *module)
{
    LIST_EACH(grid, module->grids) {
        struct stmt *body = (*grid)->usual.body;
        if (!body)
            continue;
        visit_stmt(body, &(struct visitor){.expr = drop_lock});
        *body = *flattened(moved(body));
        visit_stmt(body, &(struct visitor){.stmt = lower_in_block});
    }
}
