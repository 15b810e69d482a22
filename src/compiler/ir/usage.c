#include "ir/usage.h"

#include "ir/symbol_map.h"
#include "ir/tree.h"

enum { MOST_SCANNED = 32 };

/* The positions of the first `count` uses. Copies of a list share it, until one of them grows apart. */
struct use_index {
    symbol_map positions;
    int count;
};

static struct use *search(const usage *uses, const struct symbol *symbol)
{
    const int *position = uses->index ? symbol_map_find(&uses->index->positions, symbol) : NULL;
    if (position && *position < uses->count && uses->items[*position].symbol == symbol)
        return &uses->items[*position];
    for (int i = uses->index ? uses->index->count : 0; i < uses->count; i++)
        if (uses->items[i].symbol == symbol)
            return &uses->items[i];
    return NULL;
}

static struct use *entry(usage *uses, struct symbol *symbol, const struct token *at)
{
    struct use *known = search(uses, symbol);
    if (known)
        return known;
    if (uses->count >= MOST_SCANNED && (!uses->index || uses->index->count > uses->count))
        uses->index = NEW(struct use_index, .count = 0);
    LIST_PUSH(*uses, (struct use){.symbol = symbol, .token = at});
    for (struct use_index *index = uses->index; index && index->count < uses->count; index->count++)
        symbol_map_set(&index->positions, uses->items[index->count].symbol, NEW(int, index->count));
    return &uses->items[uses->count - 1];
}

static bool is_subscript(const struct expr *expr)
{
    return expr->kind == EXPR_INDEX || expr->kind == EXPR_SECTION || expr->kind == EXPR_DEREFERENCE;
}

/* Visits an lvalue, and returns the variable whose own storage holds it, or null. */
static struct symbol *note_place(usage *uses, struct expr *place)
{
    if (place->kind == EXPR_NAME) {
        usage_add_expr(uses, place);
        return facts_of(place->symbol)->spelling ? NULL : named_variable(place);
    }
    if (place->kind == EXPR_MEMBER || (place->kind == EXPR_UNARY && place->op >= OP_REAL))
        return note_place(uses, place->operands.items[0]);
    if (!is_subscript(place)) {
        usage_add_expr(uses, place);
        return NULL;
    }
    for (int i = 1; i < place->operands.count; i++)
        usage_add_expr(uses, place->operands.items[i]);
    struct expr *base = place->operands.items[0];
    if (is_decay(base))
        return note_place(uses, base->operands.items[0]);
    if (base->type->kind != TYPE_POINTER)
        return note_place(uses, base);
    usage_add_expr(uses, base);
    struct symbol *pointer = root_variable(base);
    if (pointer && !facts_of(pointer)->spelling)
        entry(uses, pointer, base->first)->is_followed = true;
    return NULL;
}

static bool note_expr(struct expr *expr, void *uses)
{
    bool writes = is_store(expr);
    if (expr->kind == EXPR_NAME) {
        if (expr->symbol->kind == SYMBOL_VARIABLE && !facts_of(expr->symbol)->spelling)
            entry(uses, expr->symbol, expr->first);
    } else if (is_subscript(expr)) {
        note_place(uses, expr);
        return false;
    } else if (writes || expr->kind == EXPR_ADDRESS || is_decay(expr)) {
        struct symbol *holder = note_place(uses, expr->operands.items[0]);
        if (holder) {
            struct use *noted = entry(uses, holder, expr->first);
            *(writes ? &noted->is_written : &noted->escapes) = true;
        }
        if (expr->operands.count > 1)
            usage_add_expr(uses, expr->operands.items[1]);
        return false;
    } else if (expr->kind == EXPR_VERBATIM) {
        LIST_EACH(operand, expr->operands) {
            struct symbol *holder = note_place(uses, *operand);
            if (holder)
                entry(uses, holder, expr->first)->is_written = true;
        }
        return false;
    }
    return true;
}

void usage_add_privates(usage *uses, private_list privates)
{
    LIST_EACH(item, privates) {
        struct symbol *holder = note_place(uses, item->item);
        if (holder && (item->flags & (PRIVATE_LAST | PRIVATE_REDUCTION))) {
            struct use *noted = entry(uses, holder, item->item->first);
            noted->is_written = true;
            noted->is_reduced |= (item->flags & PRIVATE_REDUCTION) != 0;
        }
    }
}

static bool note_stmt(struct stmt *stmt, void *uses)
{
    if (stmt->kind == STMT_DECLARATION && stmt->symbol->kind == SYMBOL_VARIABLE &&
        stmt->symbol->linkage == LINKAGE_NONE)
        entry(uses, stmt->symbol, stmt->first)->is_declared = true;
    if (stmt->kind != STMT_CONSTRUCT)
        return true;
    usage_add_privates(uses, stmt->construct->privates);
    LIST_EACH(dimension, stmt->construct->nest)
        entry(uses, dimension->index, stmt->first)->is_declared = true;
    if (stmt->construct->symbol)
        entry(uses, stmt->construct->symbol, stmt->first)->is_declared = true;
    return true;
}

void usage_add_stmt(usage *uses, struct stmt *stmt)
{
    visit_stmt(stmt, &(struct visitor){note_stmt, note_expr, uses});
}

void usage_add_expr(usage *uses, struct expr *expr)
{
    visit_expr(expr, &(struct visitor){note_stmt, note_expr, uses});
}

usage usage_of(struct stmt *stmt)
{
    usage uses = {0};
    usage_add_stmt(&uses, stmt);
    return uses;
}

struct use usage_find(usage uses, const struct symbol *symbol)
{
    const struct use *known = search(&uses, symbol);
    return known ? *known : (struct use){0};
}

bool may_change(usage uses, const struct symbol *symbol)
{
    struct use found = usage_find(uses, symbol);
    return found.is_written || found.escapes;
}

struct steadiness {
    usage uses;
    bool fails;
};

static bool find_unsteady(struct expr *expr, void *context)
{
    struct steadiness *s = context;
    struct use used = expr->kind == EXPR_NAME ? usage_find(s->uses, expr->symbol) : (struct use){0};
    s->fails |= used.is_declared || used.is_written || (used.escapes && type_is_scalar(expr->type)) ||
                (expr->type->qualifiers & (QUALIFIER_VOLATILE | QUALIFIER_ATOMIC)) || expr->kind == EXPR_COMPOUND;
    /* Where an array lies does not depend on what it holds. */
    bool is_address = (expr->kind == EXPR_ADDRESS || is_decay(expr)) && expr->operands.items[0]->kind == EXPR_NAME;
    if (is_address)
        s->fails |= usage_find(s->uses, expr->operands.items[0]->symbol).is_declared;
    const struct symbol *array = is_memory_place(expr) && type_is_scalar(expr->type) ? root_variable(expr) : NULL;
    s->fails |= array && usage_find(s->uses, array).is_written;
    return !s->fails && !is_address;
}

bool is_steady(struct expr *expr, usage uses)
{
    struct steadiness s = {uses, has_side_effects(expr)};
    visit_expr(expr, &(struct visitor){.expr = find_unsteady, .context = &s});
    return !s.fails;
}

static bool is_scalar_arithmetic(struct expr *expr)
{
    if (expr->kind == EXPR_NAME)
        return type_is_scalar(expr->type) && !facts_of(expr->symbol)->spelling;
    if (expr->kind != EXPR_CAST && expr->kind != EXPR_UNARY && expr->kind != EXPR_BINARY && expr->kind != EXPR_CHOICE)
        return expr->kind == EXPR_INTEGER || expr->kind == EXPR_REAL;
    LIST_EACH(operand, expr->operands)
        if (*operand && !is_scalar_arithmetic(*operand))
            return false;
    return true;
}

bool is_invariant(struct expr *expr, usage uses)
{
    return is_scalar_arithmetic(expr) && is_steady(expr, uses);
}
