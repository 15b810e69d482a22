/* register_lists.c: a value that is wider than a register has a list of them. */
#include "vectorise/registers.h"

expr_list registers_selected(struct builder *b, expr_list masks, expr_list then, expr_list otherwise)
{
    expr_list chosen = {0};
    for (int i = 0; i < masks.count; i++)
        LIST_PUSH(chosen, register_select(b, masks.items[i], then.items[i], otherwise.items[i]));
    return chosen;
}

expr_list registers_declared(struct builder *b, const char *name, expr_list values)
{
    expr_list variables = {0};
    LIST_EACH(value, values)
        LIST_PUSH(variables, declare(b, name, (*value)->type));
    registers_assigned(b, variables, values);
    return variables;
}

void registers_assigned(struct builder *b, expr_list variables, expr_list values)
{
    for (int i = 0; i < variables.count; i++)
        emit_assignment(b, variables.items[i], values.items[i]);
}

expr_list registers_read(struct builder *b, expr_list variables)
{
    expr_list values = {0};
    LIST_EACH(variable, variables)
        LIST_PUSH(values, snapshot(b, *variable));
    return values;
}

struct expr *registers_bits(struct builder *b, expr_list masks, enum operator op)
{
    struct expr *combined = first_of(masks);
    for (int i = 1; i < masks.count; i++)
        combined = register_binary(b, op, combined, masks.items[i]);
    return register_bits(b, combined);
}

struct expr *registers_are_full(struct builder *b, expr_list masks)
{
    struct expr *all = word(b, (1L << first_of(masks)->type->length) - 1);
    return define(b, build_binary(OP_EQUAL, registers_bits(b, masks, OP_BIT_AND), all));
}

void emit_unless_all(struct builder *b, expr_list masks, struct stmt *rare)
{
    emit_branch(b, registers_are_full(b, masks), 0.999, new_stmt(STMT_BLOCK, b->at), rare);
}
