/* escape.c: a thread can hand the address of its variable to another only by storing it where the other can read, and
 * then staying until the other is done with it. So the code must both store a pointer outside the thread's own
 * variables, and synchronise:
 *
 *     fork { int mine[4]; if (@thread == 0) published = mine; barrier; use(published); barrier; }
 */
#include "gpu/escape.h"

#include "ir/library.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct search {
    usage own; /* what this declares belongs to one thread */
    symbol_list visited;
    bool stores_pointer, takes_bits, synchronises; /* `takes_bits`: it converts a pointer to an integer */
};

static bool holds_pointer(const struct type *type)
{
    type = innermost_element(type);
    if (type->kind == TYPE_RECORD)
        LIST_EACH(member, type->record->members)
            if (holds_pointer(member->type))
                return true;
    return type->kind == TYPE_POINTER;
}

static bool is_own(const struct search *search, struct expr *place)
{
    while (place->kind == EXPR_MEMBER || is_decay(place) ||
           (place->kind == EXPR_INDEX && is_decay(place->operands.items[0])))
        place = place->operands.items[0];
    return place->kind == EXPR_NAME && !place->symbol->has_static_storage &&
           usage_find(search->own, place->symbol).is_declared;
}

static void search_in(struct search *search, struct stmt *stmt);

static void note_call(struct search *search, const struct expr *call)
{
    struct symbol *callee = called_function(call);
    const struct routine *routine = callee ? facts_of(callee)->code : NULL;
    struct library_function known;
    if (routine && routine->body && !symbols_include(search->visited, callee)) {
        LIST_PUSH(search->visited, callee);
        search_in(search, routine->body);
    }
    search->synchronises |= intrinsic_of(call) == INTRINSIC_FENCE;
    bool is_opaque =
        routine ? !routine->body : callee && library_lookup(callee, &known) && known.kind == LIBRARY_MEMORY;
    for (int i = 1; is_opaque && i < call->operands.count; i++)
        search->stores_pointer |= holds_pointer(call->operands.items[i]->type);
}

static bool note_expr(struct expr *expr, void *context)
{
    struct search *search = context;
    if (expr->kind == EXPR_ASSIGN && holds_pointer(expr->type) && !is_own(search, expr->operands.items[0]))
        search->stores_pointer = true;
    if (expr->kind == EXPR_CAST && type_is_integer(expr->type) && expr->type->kind != TYPE_BOOL &&
        !type_is_arithmetic(expr->operands.items[0]->type))
        search->takes_bits = true;
    if (expr->kind == EXPR_CALL)
        note_call(search, expr);
    return true;
}

static bool note_stmt(struct stmt *stmt, void *context)
{
    struct search *search = context;
    if (is_construct(stmt, CONSTRUCT_FORK)) {
        search_in(search, stmt->body);
        return false;
    }
    bool is_atomic = is_construct(stmt, CONSTRUCT_ATOMIC);
    search->stores_pointer |= is_atomic && holds_pointer(stmt->construct->symbol->type);
    search->synchronises |=
        is_atomic || is_construct(stmt, CONSTRUCT_BARRIER) || is_construct(stmt, CONSTRUCT_CRITICAL);
    return true;
}

static void search_in(struct search *search, struct stmt *stmt)
{
    usage outer = search->own;
    search->own = usage_of(stmt);
    visit_stmt(stmt, &(struct visitor){note_stmt, note_expr, search});
    search->own = outer;
}

bool may_store_pointers(struct stmt *body)
{
    struct search search = {0};
    search_in(&search, body);
    return search.stores_pointer;
}

bool may_publish_addresses(struct stmt *body)
{
    struct search search = {0};
    search_in(&search, body);
    return (search.stores_pointer || search.takes_bits) && search.synchronises;
}
