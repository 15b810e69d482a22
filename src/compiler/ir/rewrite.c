/* rewrite.c: copying trees, and replacing their parts. */
#include "ir/tree.h"

#include <math.h>
#include <string.h>

static expr_list clone_exprs(expr_list exprs)
{
    expr_list copy = {0};
    LIST_EACH(expr, exprs)
        LIST_PUSH(copy, clone_expr(*expr));
    return copy;
}

static struct initializer *clone_initializer(const struct initializer *initializer)
{
    if (!initializer)
        return NULL;
    struct initializer *copy = NEW(struct initializer, .value = clone_expr(initializer->value),
                                   .member = initializer->member, .index = initializer->index);
    LIST_EACH(part, initializer->parts)
        LIST_PUSH(copy->parts, clone_initializer(*part));
    return copy;
}

struct expr *clone_expr(const struct expr *expr)
{
    if (!expr)
        return NULL;
    struct expr *copy = arena_copy(expr, sizeof *expr);
    copy->operands = clone_exprs(expr->operands);
    if (expr->kind == EXPR_COMPOUND)
        copy->initializer = clone_initializer(expr->initializer);
    else if (expr->kind == EXPR_BLOCK)
        copy->block = clone_stmt(expr->block);
    return copy;
}

private_list clone_privates(private_list privates)
{
    private_list copy = {0};
    LIST_EACH(item, privates) {
        struct private_item twin = *item;
        twin.item = clone_expr(item->item);
        twin.linear_step = clone_expr(item->linear_step);
        LIST_PUSH(copy, twin);
    }
    return copy;
}

static struct construct *clone_construct(const struct construct *construct)
{
    struct construct *copy = arena_copy(construct, sizeof *construct);
    copy->privates = clone_privates(construct->privates);
    copy->operands = clone_exprs(construct->operands);
    copy->value = clone_expr(construct->value);
    copy->guard = clone_expr(construct->guard);
    copy->chunk = clone_expr(construct->chunk);
    copy->gang_chunk = clone_expr(construct->gang_chunk);
    copy->shared = (symbol_list){0};
    LIST_EACH(symbol, construct->shared)
        LIST_PUSH(copy->shared, *symbol);
    copy->nest = (dimension_list){0};
    LIST_EACH(loop, construct->nest)
        LIST_PUSH(copy->nest, (struct dimension){loop->index, clone_expr(loop->first), clone_expr(loop->bound),
                                                 clone_expr(loop->step), loop->test});
    return copy;
}

struct stmt *clone_stmt(const struct stmt *stmt)
{
    if (!stmt)
        return NULL;
    struct stmt *copy = moved(stmt);
    copy->expr = clone_expr(stmt->expr);
    copy->step = clone_expr(stmt->step);
    copy->body = clone_stmt(stmt->body);
    copy->otherwise = clone_stmt(stmt->otherwise);
    copy->children = (stmt_list){0};
    LIST_EACH(child, stmt->children)
        LIST_PUSH(copy->children, clone_stmt(*child));
    if (stmt->kind == STMT_DECLARATION)
        copy->initializer = clone_initializer(stmt->initializer);
    else if (stmt->kind == STMT_CONSTRUCT)
        copy->construct = clone_construct(stmt->construct);
    return copy;
}

struct renaming {
    struct symbol *from, *to;
};

static bool rename_in_stmt(struct stmt *stmt, void *context)
{
    const struct renaming *renaming = context;
    if (stmt->symbol == renaming->from)
        stmt->symbol = renaming->to;
    if (stmt->kind == STMT_CONSTRUCT)
        LIST_EACH(symbol, stmt->construct->shared)
            if (*symbol == renaming->from)
                *symbol = renaming->to;
    return true;
}

static bool same_payload(const struct expr *a, const struct expr *b)
{
    switch (a->kind) {
    case EXPR_INTEGER:
        return a->integer == b->integer;
    case EXPR_REAL:
        return a->real == b->real && !signbit(a->real) == !signbit(b->real) && a->type->kind == b->type->kind;
    case EXPR_NAME:
        return a->symbol == b->symbol;
    case EXPR_MEMBER:
        return a->member == b->member;
    case EXPR_CAST:
        return type_compatible(a->type, b->type);
    case EXPR_UNARY:
    case EXPR_BINARY:
    case EXPR_UPDATE:
    case EXPR_STEP:
        return a->op == b->op && a->is_postfix == b->is_postfix && a->type->kind == b->type->kind;
    case EXPR_STRING:
    case EXPR_SIZEOF:
    case EXPR_COMPOUND:
    case EXPR_BLOCK:
    case EXPR_VERBATIM:
        return a->first == b->first;
    default:
        return true;
    }
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->operands.count != b->operands.count || !same_payload(a, b))
        return false;
    for (int i = 0; i < a->operands.count; i++)
        if (!expr_equal(a->operands.items[i], b->operands.items[i]))
            return false;
    return true;
}

/* Some nodes are printed from their tokens, with each operand in place of its own. */
void overwrite(struct expr *expr, const struct expr *value)
{
    struct expr node = *value;
    if (node.kind == EXPR_CAST && !node.is_implicit && !type_is_arithmetic(node.type))
        node = (struct expr){.kind = EXPR_CAST,
                             .type = node.type,
                             .is_implicit = true,
                             .operands = EXPRS(arena_copy(value, sizeof *value))};
    if (node.kind != EXPR_VERBATIM && node.kind != EXPR_SIZEOF && node.kind != EXPR_STRING) {
        node.first = expr->first;
        node.last = expr->last;
    }
    *expr = node;
}

bool conversion_is_exact(const struct type *from, const struct type *to)
{
    if (!type_is_integer(from) || !type_is_integer(to))
        return from->kind == to->kind || (from->kind == TYPE_FLOAT && to->kind == TYPE_DOUBLE);
    if (from->kind == TYPE_BOOL || to->kind == TYPE_BOOL)
        return from->kind == TYPE_BOOL;
    if (type_is_signed(from) == type_is_signed(to))
        return type_size(to) >= type_size(from);
    return type_is_signed(to) && type_size(to) > type_size(from);
}

struct expr *as_operand(struct expr *value, const struct type *type)
{
    value = build_conversion(value, type);
    for (struct expr *cast = value; cast->kind == EXPR_CAST && cast->is_implicit; cast = cast->operands.items[0])
        if (type_is_arithmetic(cast->type) && !conversion_is_exact(cast->operands.items[0]->type, cast->type))
            cast->is_implicit = false;
    return value;
}

const struct type *with_own_lengths(const struct type *type)
{
    if (!type_is_variably_modified(type))
        return type;
    struct type *copy = arena_copy(type, sizeof *type);
    copy->base = with_own_lengths(type->base);
    copy->variable_length = clone_expr(type->variable_length);
    return copy;
}

struct replacement {
    struct renaming renaming; /* first, so that rename_in_stmt can take the whole */
    const struct expr *from, *to;
};

static bool replace(struct expr *expr, void *context)
{
    const struct replacement *replacement = context;
    if (expr->kind == EXPR_CAST && !expr->is_implicit)
        expr->type = with_own_lengths(expr->type);
    if (!expr_equal(expr, replacement->from))
        return true;
    /* Every copy of a type shares the node that names its length. */
    if (expr->kind == EXPR_NAME && facts_of(expr->symbol)->is_extent && replacement->to->kind != EXPR_NAME)
        return false;
    overwrite(expr, clone_expr(replacement->to));
    return false;
}

void replace_in_stmt(struct stmt *stmt, const struct expr *from, const struct expr *to)
{
    struct replacement replacement = {.from = clone_expr(from), .to = to};
    struct visitor visitor = {.expr = replace, .context = &replacement};
    if (from->kind == EXPR_NAME && to->kind == EXPR_NAME) {
        replacement.renaming = (struct renaming){from->symbol, to->symbol};
        visitor.stmt = rename_in_stmt;
    }
    visit_stmt(stmt, &visitor);
}

void replace_in_expr(struct expr *expr, const struct expr *from, const struct expr *to)
{
    visit_expr(expr, &(struct visitor){.expr = replace, .context = &(struct replacement){.from = from, .to = to}});
}

void rename_variable(struct stmt *stmt, struct symbol *from, struct symbol *to)
{
    replace_in_stmt(stmt, use(from), use(to));
}
