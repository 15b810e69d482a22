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

static bool has_braces(const struct stmt *stmt)
{
    const struct initializer *initializer = stmt->kind == STMT_DECLARATION ? stmt->initializer : NULL;
    return initializer && (!initializer->value || stmt->symbol->type->kind == TYPE_ARRAY);
}

/* The stores follow the declaration in its own block, which keeps the variable in scope. */
static void split_declarations(struct stmt *stmt)
{
    stmt_list children = stmt->children;
    bool has_any = false;
    LIST_EACH(child, children)
        has_any |= has_braces(*child);
    if (!has_any)
        return;
    stmt->children = (stmt_list){0};
    struct stmt *loop = stmt->kind == STMT_FOR ? moved(stmt) : NULL;
    if (loop)
        *stmt = *new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(child, children) {
        bool is_split = has_braces(*child);
        append(stmt, is_split ? new_declaration((*child)->symbol, NULL) : *child);
        append(stmt, is_split ? new_expression(initialisation((*child)->symbol, (*child)->initializer)) : NULL);
    }
    append(stmt, loop);
}

static bool simplify_stmt(struct stmt *stmt, void *declarations)
{
    if (has_braces(stmt)) { /* after a label */
        struct stmt *declaration = moved(stmt);
        *stmt = *new_stmt(STMT_BLOCK, declaration->first);
        append(stmt, declaration);
    }
    split_declarations(stmt);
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
