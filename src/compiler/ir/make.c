/* make.c: the nodes that passes build. */
#include "ir/tree.h"

#include <string.h>

struct symbol_facts *facts_of(struct symbol *symbol)
{
    if (!symbol->facts)
        symbol->facts = arena_allocate(sizeof *symbol->facts);
    return symbol->facts;
}

const char *alias_spelling(const struct device_alias *alias)
{
    return alias->is_pointer ? alias->name : arena_format("(*%s)", alias->name);
}

expr_list exprs_of(struct expr **null_terminated)
{
    expr_list list = {0};
    while (*null_terminated)
        LIST_PUSH(list, *null_terminated++);
    return list;
}

struct symbol *new_variable(const char *name, const struct type *type, const struct token *at)
{
    struct symbol *variable = symbol_create(SYMBOL_VARIABLE, name, type_unqualified(type), at);
    facts_of(variable)->is_generated = true;
    return variable;
}

struct expr *use(struct symbol *variable)
{
    return build_name(variable, variable->token);
}

struct expr *build_long(long value, const struct token *at)
{
    return build_integer(value, LONG_TYPE, at);
}

struct expr *build_text(const char *text, const struct token *at)
{
    long size = (long)strlen(text) + 1;
    return build_decay(NEW(struct expr, .kind = EXPR_STRING, .type = type_array(type_basic(TYPE_CHAR), size),
                           .first = at, .last = at, .string = {text, size}));
}

struct expr *as_long(struct expr *value)
{
    long constant;
    return constant_integer(value, &constant) ? build_long(constant, value->first) : build_conversion(value, LONG_TYPE);
}

static bool is_constant(const struct expr *expr, long value)
{
    return expr->kind == EXPR_INTEGER && expr->integer == value;
}

struct expr *fold(enum operator op, struct expr *left, struct expr *right)
{
    left = as_long(left);
    right = as_long(right);
    bool scales = op == OP_MULTIPLY || op == OP_DIVIDE;
    if ((scales && is_constant(right, 1)) || ((op == OP_ADD || op == OP_SUBTRACT) && is_constant(right, 0)))
        return left;
    if ((op == OP_MULTIPLY && is_constant(left, 1)) || (op == OP_ADD && is_constant(left, 0)))
        return right;
    struct expr *result = build_binary(op, left, right);
    long constant;
    return constant_integer(result, &constant) ? build_integer(constant, result->type, left->first) : result;
}

struct expr *build_both(struct expr *left, struct expr *right)
{
    return left && right ? build_binary(OP_AND, left, right) : left ? left : right;
}

struct expr *build_extreme(enum operator keeps_left_if, struct expr *left, struct expr *right)
{
    const struct type *type = type_common(type_promoted(left->type), type_promoted(right->type));
    if (type_is_integer(type) && type_size(type) <= (long)sizeof(long))
        return build_binary(keeps_left_if <= OP_LESS_EQUAL ? OP_MIN : OP_MAX, left, right);
    return build_choice(build_binary(keeps_left_if, clone_expr(left), clone_expr(right)), left, right);
}

struct expr *build_length(const struct type *array, const struct token *at)
{
    return array->variable_length ? as_long(clone_expr(array->variable_length)) : build_long(array->length, at);
}

struct stmt *new_stmt(enum stmt_kind kind, const struct token *at)
{
    return NEW(struct stmt, .kind = kind, .first = at, .last = at);
}

struct stmt *moved(const struct stmt *stmt)
{
    return arena_copy(stmt, sizeof *stmt);
}

struct stmt *new_construct(enum construct_kind kind, struct stmt *body, const struct token *at)
{
    struct stmt *stmt = new_stmt(STMT_CONSTRUCT, at);
    stmt->construct = NEW(struct construct, .kind = kind);
    stmt->body = body;
    return stmt;
}

struct stmt *new_atomic_addition(struct expr *address, struct expr *amount)
{
    struct symbol *value = new_variable("value", address->type->base, address->first);
    struct stmt *atomic =
        new_construct(CONSTRUCT_ATOMIC, new_expression(build_update(OP_ADD, use(value), amount)), address->first);
    atomic->construct->symbol = value;
    atomic->construct->value = address;
    atomic->construct->operands = EXPRS(clone_expr(amount));
    return atomic;
}

struct stmt *new_hint(const char *text, struct stmt *body, const struct token *at)
{
    struct stmt *hint = new_construct(CONSTRUCT_HINT, body, at);
    hint->construct->text = text;
    return hint;
}

struct stmt *new_expression(struct expr *expr)
{
    struct stmt *stmt = new_stmt(STMT_EXPRESSION, expr->first);
    stmt->expr = expr;
    return stmt;
}

struct stmt *new_declaration(struct symbol *variable, struct expr *value)
{
    struct stmt *stmt = new_stmt(STMT_DECLARATION, variable->token);
    stmt->symbol = variable;
    if (value)
        stmt->initializer = NEW(struct initializer, .value = build_conversion(value, variable->type));
    return stmt;
}

struct stmt *new_if(struct expr *condition, struct stmt *then, struct stmt *otherwise)
{
    struct stmt *stmt = new_stmt(STMT_IF, condition->first);
    stmt->expr = condition;
    stmt->body = then;
    stmt->otherwise = otherwise;
    return stmt;
}

struct stmt *new_counted_loop(struct symbol *index, struct expr *first, struct expr *bound, struct expr *step,
                              struct stmt *body)
{
    struct stmt *loop = new_stmt(STMT_FOR, index->token);
    append(loop, new_declaration(index, first));
    loop->expr = build_binary(OP_LESS, use(index), bound);
    loop->step = build_update(OP_ADD, use(index), step ? step : build_integer(1, INT_TYPE, index->token));
    loop->body = body;
    return loop;
}

void append(struct stmt *block, struct stmt *stmt)
{
    if (stmt)
        LIST_PUSH(block->children, stmt);
}

struct symbol *append_variable(struct stmt *block, const char *name, struct expr *value)
{
    value = build_decay(value);
    struct symbol *variable = new_variable(name, value->type, value->first);
    append(block, new_declaration(variable, value));
    return variable;
}

struct expr *append_value(struct stmt *block, const char *name, struct expr *value)
{
    long constant;
    if (type_is_integer(value->type) && constant_integer(value, &constant))
        return build_integer(constant, value->type, value->first);
    return use(append_variable(block, name, value));
}

struct capture *find_capture(capture_list captures, const struct symbol *variable)
{
    LIST_EACH(capture, captures)
        if (capture->symbol == variable)
            return capture;
    return NULL;
}
