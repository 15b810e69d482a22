/* initializers.c: turns braced initializers and compound literals into assignments. */
#include "ir/tree.h"

/* A balanced tree of commas, so that a long table nests neither deeply here nor in the printed text. */
static struct expr *in_order(struct expr **parts, int count)
{
    if (count == 1)
        return parts[0];
    return build_binary(OP_COMMA, in_order(parts, count / 2), in_order(parts + count / 2, count - count / 2));
}

static void add_stores(expr_list *stores, struct expr *object, const struct initializer *initializer)
{
    const struct expr *value = initializer->value;
    if (value && object->type->kind != TYPE_ARRAY) {
        LIST_PUSH(*stores, build_assign(object, initializer->value));
        return;
    }
    for (long i = 0; value && i < object->type->length && i < value->type->length; i++) {
        struct expr *position = build_long(i, value->first);
        LIST_PUSH(*stores, build_assign(build_index(clone_expr(object), position),
                                        build_index(clone_expr(value), clone_expr(position))));
    }
    LIST_EACH(part, initializer->parts) {
        struct expr *inner = (*part)->member
                                 ? build_member(clone_expr(object), (*part)->member)
                                 : build_index(clone_expr(object), build_long((*part)->index, object->first));
        add_stores(stores, inner, *part);
    }
}

static struct expr *initialisation(struct symbol *variable, const struct initializer *initializer)
{
    expr_list stores = {0};
    if (!initializer->value || variable->type->kind == TYPE_ARRAY)
        LIST_PUSH(stores, build_intrinsic_call(INTRINSIC_ZERO, type_basic(TYPE_VOID), EXPRS(use(variable))));
    add_stores(&stores, use(variable), initializer);
    return in_order(stores.items, stores.count);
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
    *expr = *build_binary(OP_COMMA, stores, clone_expr(expr));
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
