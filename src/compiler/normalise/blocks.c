/* blocks.c: blocks of statements, taken apart and walked. */
#include "ir/tree.h"
#include "normalise/body.h"
#include "normalise/normalise.h"

static void flatten_branches(struct stmt *stmt)
{
    stmt->body = flattened(stmt->body);
    if (stmt->otherwise && !(stmt->otherwise = flattened(stmt->otherwise))->children.count)
        stmt->otherwise = NULL;
    if (stmt->otherwise && !stmt->body->children.count)
        *stmt = *new_if(build_unary(OP_NOT, stmt->expr), stmt->otherwise, NULL);
}

static void append_flat(struct stmt *block, struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK) {
        LIST_EACH(child, stmt->children)
            append_flat(block, *child);
    } else if (stmt->kind != STMT_EMPTY) {
        if (stmt->kind == STMT_IF)
            flatten_branches(stmt);
        else if (stmt->body)
            stmt->body = flattened(stmt->body);
        append(block, stmt);
    }
}

struct stmt *flattened(struct stmt *stmt)
{
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first);
    append_flat(block, stmt);
    return block;
}

struct stmt *block_from(const struct stmt *block, int first)
{
    struct stmt *rest = new_stmt(STMT_BLOCK, block->first);
    for (int i = first; i < block->children.count; i++)
        append(rest, block->children.items[i]);
    return rest;
}

void visit_head(struct stmt *stmt, const struct visitor *visitor)
{
    struct stmt head = *stmt;
    if (!is_construct(stmt, CONSTRUCT_ATOMIC))
        head.body = head.otherwise = NULL;
    if (stmt->kind != STMT_BLOCK)
        visit_parts(&head, visitor);
}

struct rewriting {
    void (*rewrite)(struct stmt *out, struct stmt *stmt, void *context);
    void *context;
};

static void rewrite_alone(const struct rewriting *r, struct stmt *stmt);

static void rewrite_into(const struct rewriting *r, struct stmt *out, struct stmt *stmt)
{
    if (stmt->kind == STMT_BLOCK) {
        stmt_list children = stmt->children;
        stmt->children = (stmt_list){0};
        LIST_EACH(child, children)
            rewrite_into(r, stmt, *child);
    } else if (!is_construct(stmt, CONSTRUCT_ATOMIC)) {
        rewrite_alone(r, stmt->body);
        rewrite_alone(r, stmt->otherwise);
    }
    r->rewrite(out, stmt, r->context);
}

static void rewrite_alone(const struct rewriting *r, struct stmt *stmt)
{
    if (!stmt)
        return;
    struct stmt *out = new_stmt(STMT_BLOCK, stmt->first);
    rewrite_into(r, out, moved(stmt));
    struct stmt *only = out->children.count == 1 ? out->children.items[0] : NULL;
    *stmt = only && only->kind != STMT_DECLARATION ? *only : *out;
}

void rewrite_statements(struct stmt *tree, void (*rewrite)(struct stmt *out, struct stmt *stmt, void *context),
                        void *context)
{
    rewrite_alone(&(struct rewriting){rewrite, context}, tree);
}

static bool list_certain(stmt_list *out, struct stmt *stmt)
{
    if (stmt->kind != STMT_BLOCK) {
        LIST_PUSH(*out, stmt);
        return !jumps_from(stmt, STMT_CONTINUE) && !jumps_from(stmt, STMT_BREAK) && !holds_statement(stmt, STMT_GOTO) &&
               !holds_statement(stmt, STMT_RETURN);
    }
    LIST_EACH(child, stmt->children)
        if (!list_certain(out, *child))
            return false;
    return true;
}

stmt_list certain_statements(struct stmt *body)
{
    stmt_list certain = {0};
    if (!has_entries(body))
        list_certain(&certain, body);
    return certain;
}
