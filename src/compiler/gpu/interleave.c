/* interleave.c: the threads of a warp interleave their private arrays in scratch, as the hardware does with local
 * memory. When all use the same subscript, they then touch neighbouring addresses.
 *
 *     table[k] = x;    becomes    *FERRY_INTERLEAVED(table, &table[k]) = x;
 *
 * Needs: the array is reached only by whole subscripts, of itself or of a pointer that is set once to point into it. */
#include "gpu/interleave.h"

#include "ir/tree.h"

enum { WARP = 32 };

struct search {
    const struct placer *placer;
    struct symbol *array;
    symbol_list names; /* the array, and its pointers */
    expr_list elements;
    int in_initializers;
};

static struct expr *without_offset(struct expr *pointer)
{
    while (pointer->kind == EXPR_CAST || pointer->kind == EXPR_ADDRESS ||
           (pointer->kind == EXPR_BINARY && pointer->op <= OP_SUBTRACT))
        pointer = pointer->operands.items[0];
    return pointer;
}

static bool find_pointer(struct stmt *stmt, void *context)
{
    struct search *search = context;
    struct expr *value = stmt->kind == STMT_DECLARATION && stmt->initializer ? stmt->initializer->value : NULL;
    if (!value || value->type->kind != TYPE_POINTER || named_variable(without_offset(value)) != search->array)
        return true;
    const struct local *local = symbol_map_find(&search->placer->known, stmt->symbol);
    if (local && local->declaration && !may_change(search->placer->uses, stmt->symbol)) {
        LIST_PUSH(search->names, stmt->symbol);
        search->in_initializers++;
    }
    return true;
}

static bool find_element(struct expr *expr, void *context)
{
    struct search *search = context;
    if (expr->kind == EXPR_ADDRESS)
        return false;
    struct expr *part = expr;
    while (part->kind == EXPR_INDEX && is_decay(part->operands.items[0]))
        part = part->operands.items[0]->operands.items[0];
    part = part->kind == EXPR_INDEX ? part->operands.items[0] : part;
    if (expr->kind == EXPR_INDEX && part->kind == EXPR_NAME && symbols_include(search->names, part->symbol) &&
        expr->type->kind == innermost_element(search->array->type)->kind)
        LIST_PUSH(search->elements, expr);
    return true;
}

void interleave(const struct placer *placer, struct home *home)
{
    struct symbol *array = home->variable;
    struct stmt *body = placer->function->body;
    const struct type *element = innermost_element(array->type);
    if (array->type->kind != TYPE_ARRAY || !type_is_arithmetic(element))
        return;
    struct search search = {placer, .array = array};
    LIST_PUSH(search.names, array);
    visit_stmt(body, &(struct visitor){.stmt = find_pointer, .context = &search});
    visit_stmt(body, &(struct visitor){.expr = find_element, .context = &search});
    int mentions = 0;
    LIST_EACH(name, search.names)
        mentions += count_mentions(body, *name);
    if (mentions != search.elements.count + search.in_initializers)
        return;
    LIST_EACH(place, search.elements) {
        struct expr *address = build_address(arena_copy(*place, sizeof **place));
        expr_list operands = EXPRS(build_decay(use(array)), address, build_long(type_size(element), array->token));
        struct expr *moved = build_external_call("FERRY_INTERLEAVED", type_pointer(type_basic(TYPE_CHAR)), operands);
        overwrite(*place, build_dereference(build_conversion(moved, address->type)));
    }
    home->bytes = fold(OP_ADD, home->bytes, build_long(WARP * type_size(element), array->token));
}
