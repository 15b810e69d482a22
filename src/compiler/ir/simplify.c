/* simplify.c: turns braced initializers and compound literals into assignments. */
#include "ir/tree.h"

static struct expr *then(struct expr *first, struct expr *second)
{
    return first ? build_binary(OP_COMMA, first, second) : second;
}

static struct expr *add_stores(struct expr *all, struct expr *object, const struct initializer *initializer)
{
    const struct expr *value = initializer->value;
    if (value && object->type->kind != TYPE_ARRAY)
        return then(all, build_assign(object, initializer->value));
    for (long i = 0; value && i < object->type->length && i < value->type->length; i++) {
        struct expr *position = build_long(i, value->first);
        all = then(all, build_assign(build_index(clone_expr(object), position),
                                     build_index(clone_expr(value), clone_expr(position))));
    }
    LIST_EACH(part, initializer->parts) {
        struct expr *inner = (*part)->member
                                 ? build_member(clone_expr(object), (*part)->member)
                                 : build_index(clone_expr(object), build_long((*part)->index, object->first));
        all = add_stores(all, inner, *part);
    }
    return all;
}

static struct expr *initialisation(struct symbol *variable, const struct initializer *initializer)
{
    bool is_whole = initializer->value && variable->type->kind != TYPE_ARRAY;
    struct expr *zero =
        is_whole ? NULL : build_intrinsic_call("ferry_zero", type_basic(TYPE_VOID), EXPRS(use(variable)));
    return add_stores(zero, use(variable), initializer);
}

static bool simplify_expr(struct expr *expr, void *declarations)
{
    bool takes_address = expr->kind == EXPR_ADDRESS || is_decay(expr);
    struct expr *literal = takes_address ? expr->operands.items[0] : expr;
    if (literal->kind != EXPR_COMPOUND)
        return true;
    struct symbol *variable = new_variable("literal", literal->type, literal->first);
    append(declarations, new_declaration(variable, NULL));
    struct expr *stores = initialisation(variable, literal->initializer);
    *literal = *use(variable);
    *expr = *then(stores, clone_expr(expr));
    return true;
}

static bool simplify_stmt(struct stmt *stmt, void *declarations)
{
    const struct initializer *initializer = stmt->kind == STMT_DECLARATION ? stmt->initializer : NULL;
    if (initializer && (!initializer->value || stmt->symbol->type->kind == TYPE_ARRAY)) {
        struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
        append(block, new_declaration(stmt->symbol, NULL));
        append(block, new_expression(initialisation(stmt->symbol, initializer)));
        *stmt = *block;
    }
    if (!is_construct(stmt, CONSTRUCT_FORK) || stmt->body == declarations)
        return true;
    simplify_for_gpu(stmt->body); /* each thread has its own literals */
    return false;
}

void simplify_for_gpu(struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    visit_stmt(body, &(struct visitor){simplify_stmt, simplify_expr, block});
    if (block->children.count) {
        append(block, moved(body));
        *body = *block;
    }
}
