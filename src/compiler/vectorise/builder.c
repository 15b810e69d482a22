#include "vectorise/builder.h"

#include "support/text.h"

#define uthash_malloc(bytes) arena_allocate(bytes)
#define uthash_free(pointer, bytes) ((void)0)
#include <uthash.h>

struct definition {
    struct expr *name;
    const struct scope *scope;
    UT_hash_handle hh;
};

struct liveness {
    bool is_read;
};

void open_scope(struct builder *b)
{
    b->scope = NEW(struct scope, new_stmt(STMT_BLOCK, b->at), b->scope, true);
}

struct stmt *close_scope(struct builder *b)
{
    struct scope *scope = b->scope;
    scope->is_open = false;
    b->scope = scope->outer;
    return scope->block;
}

void emit(struct builder *b, struct stmt *stmt)
{
    append(b->scope->block, stmt);
}

void emit_assignment(struct builder *b, struct expr *target, struct expr *value)
{
    emit(b, new_expression(new_node(EXPR_ASSIGN, OP_ADD, target->type, EXPRS(target, cast_to(target->type, value)))));
}

void emit_branch(struct builder *b, struct expr *test, double probability, struct stmt *then, struct stmt *otherwise)
{
    if (probability > 0.9)
        test =
            build_external_call("__builtin_expect", LONG_TYPE, EXPRS(cast_to(type_basic(TYPE_BOOL), test), word(b, 1)));
    struct stmt *branch = new_if(test, then, otherwise);
    branch->frequency = (float)probability;
    emit(b, branch);
}

struct stmt *emit_placeholder(struct builder *b)
{
    struct stmt *block = new_stmt(STMT_BLOCK, b->at);
    emit(b, block);
    return block;
}

struct expr *first_of(expr_list list)
{
    return list.items[0];
}

struct expr *new_node(enum expr_kind kind, enum operator op, const struct type *type, expr_list operands)
{
    const struct token *at = operands.items[0]->first;
    return NEW(struct expr, .kind = kind, .op = op, .type = type, .first = at, .last = at, .operands = operands);
}

static bool is_same_type(const struct type *a, const struct type *b)
{
    return a->kind == b->kind && a->length == b->length && a->record == b->record &&
           (!a->base || is_same_type(a->base, b->base));
}

struct expr *cast_to(const struct type *type, struct expr *value)
{
    if (is_same_type(type, value->type))
        return value;
    struct expr *cast = new_node(EXPR_CAST, OP_ADD, type, EXPRS(value));
    long constant;
    bool is_constant = type_is_integer(type) && value->kind == EXPR_INTEGER && constant_integer(cast, &constant);
    return is_constant ? build_integer(constant, type, value->first) : cast;
}

static struct stmt *new_own(struct builder *b, const char *name, const struct type *type)
{
    struct stmt *declaration = new_declaration(new_variable(name, type, b->at), NULL);
    symbol_map_set(&b->own, declaration->symbol, NEW(struct liveness, false));
    emit(b, declaration);
    return declaration;
}

struct expr *declare(struct builder *b, const char *name, const struct type *type)
{
    return use(new_own(b, name, type)->symbol);
}

struct expr *snapshot(struct builder *b, struct expr *value)
{
    struct stmt *declaration = new_own(b, value->type->kind == TYPE_VECTOR ? "v" : "t", value->type);
    declaration->initializer = NEW(struct initializer, .value = value);
    return use(declaration->symbol);
}

static void spell_key(const struct expr *expr, struct text *key)
{
    const struct type *type = expr->type;
    struct {
        int kind, op, type, base, length, operands;
        long payload;
    } node = {expr->kind,
              expr->op,
              type->kind,
              type->base ? (int)type->base->kind : 0,
              (int)type->length,
              expr->operands.count,
              expr->kind == EXPR_INTEGER ? expr->integer : 0};
    const char *spelling = expr->kind == EXPR_NAME ? facts_of(expr->symbol)->spelling : NULL;
    if (expr->kind == EXPR_NAME && !spelling)
        node.payload = expr->symbol->id;
    text_append(key, (const char *)&node, sizeof node);
    if (spelling)
        text_add(key, spelling);
    if (expr->kind == EXPR_REAL)
        text_format(key, "%La", expr->real);
    if (expr->kind == EXPR_COMPOUND)
        LIST_EACH(part, expr->initializer->parts)
            spell_key((*part)->value, key);
    LIST_EACH(operand, expr->operands)
        spell_key(*operand, key);
}

struct expr *define(struct builder *b, struct expr *value)
{
    long constant;
    if (type_is_integer(value->type) && constant_integer(value, &constant))
        return build_integer(constant, value->type, b->at);
    if (value->kind == EXPR_NAME || value->kind == EXPR_REAL)
        return value;
    struct text key = {0};
    spell_key(value, &key);
    struct definition *known;
    HASH_FIND(hh, b->definitions, key.data, key.length, known);
    if (!known) {
        known = NEW(struct definition, .name = NULL);
        HASH_ADD_KEYPTR(hh, b->definitions, key.data, key.length, known);
    }
    if (!known->name || !known->scope->is_open) {
        known->name = snapshot(b, value);
        known->scope = b->scope;
    }
    return known->name;
}

struct expr *word(const struct builder *b, long value)
{
    return build_integer(value, type_basic(TYPE_ULONG), b->at);
}

struct expr *as_word(struct builder *b, struct expr *value)
{
    return define(b, cast_to(type_basic(TYPE_ULONG), value));
}

bool is_word(const struct expr *expr, long value)
{
    return expr->kind == EXPR_INTEGER && expr->integer == value;
}

struct expr *word_binary(struct builder *b, enum operator op, struct expr *left, struct expr *right)
{
    long neutral = op == OP_MULTIPLY;
    if (op == OP_MULTIPLY && (is_word(left, 0) || is_word(right, 0)))
        return word(b, 0);
    if (is_word(right, neutral) || (op != OP_SUBTRACT && is_word(left, neutral)))
        return is_word(right, neutral) ? left : right;
    return define(b, new_node(EXPR_BINARY, op, left->type, EXPRS(left, right)));
}

/* ---- Dead-code elimination ---- */

struct sweep {
    const struct builder *b;
    bool has_changed, removes;
};

static bool mark_read(struct expr *expr, void *context)
{
    struct sweep *sweep = context;
    struct liveness *liveness = expr->kind == EXPR_NAME ? symbol_map_find(&sweep->b->own, expr->symbol) : NULL;
    if (liveness && !liveness->is_read)
        sweep->has_changed = liveness->is_read = true;
    return true;
}

static bool is_dead(const struct sweep *sweep, const struct stmt *stmt)
{
    const struct expr *target =
        stmt->kind == STMT_EXPRESSION && stmt->expr->kind == EXPR_ASSIGN ? stmt->expr->operands.items[0] : NULL;
    const struct symbol *written = stmt->kind == STMT_DECLARATION        ? stmt->symbol
                                   : target && target->kind == EXPR_NAME ? target->symbol
                                                                         : NULL;
    const struct liveness *liveness = written ? symbol_map_find(&sweep->b->own, written) : NULL;
    return liveness && !liveness->is_read;
}

/* Marks what a live statement reads, and returns whether it is one. Going backwards, only loops need another sweep. */
static bool sweep_stmt(struct sweep *sweep, struct stmt *stmt)
{
    const struct visitor marker = {.expr = mark_read, .context = sweep};
    if (!stmt || is_dead(sweep, stmt))
        return false;
    if (stmt->kind == STMT_BLOCK) {
        stmt_list kept = {0};
        for (int i = stmt->children.count - 1; i >= 0; i--)
            if (sweep_stmt(sweep, stmt->children.items[i]))
                LIST_PUSH(kept, stmt->children.items[i]);
        if (sweep->removes) {
            stmt->children = (stmt_list){0};
            for (int i = kept.count - 1; i >= 0; i--)
                if (kept.items[i]->kind != STMT_BLOCK)
                    append(stmt, kept.items[i]);
                else
                    LIST_EACH(child, kept.items[i]->children)
                        append(stmt, *child);
        }
        return kept.count;
    }
    if (stmt->kind == STMT_IF) {
        bool has_then = sweep_stmt(sweep, stmt->body), has_else = sweep_stmt(sweep, stmt->otherwise);
        if (has_then || has_else || has_side_effects(stmt->expr))
            visit_expr(stmt->expr, &marker);
        return has_then || has_else || has_side_effects(stmt->expr);
    }
    if (!is_plain_loop(stmt)) {
        visit_stmt(stmt, &marker);
        return true;
    }
    struct stmt header = *stmt;
    header.body = NULL;
    visit_stmt(&header, &marker);
    sweep_stmt(sweep, stmt->body);
    return true;
}

struct stmt *finish_code(struct builder *b, struct stmt *code)
{
    struct sweep sweep = {b, true, false};
    while (sweep.has_changed) {
        sweep.has_changed = false;
        sweep_stmt(&sweep, code);
    }
    sweep.removes = true;
    sweep_stmt(&sweep, code);
    return clone_stmt(code);
}
