/* indirect_calls.c: devirtualisation. A pointer to a function holds the host's address on every device, so a call
 * through it is compared with the device functions of that type:
 *
 *     f(x)    becomes    f == twice ? twice(x) : f == square ? square(x) : f(x)
 *
 * On a CPU the last call reaches the host's function. A GPU stops there, unless the file takes the address of some
 * other function of that type, or has none that fits: the region then falls back. */
#include "c/parser.h"
#include "directives/reader.h"
#include "ir/tree.h"

static bool may_be_called(const struct symbol *function, const struct type *type)
{
    return function->kind == SYMBOL_FUNCTION && !function->type->is_variadic && type_compatible(function->type, type);
}

static bool is_named_as_value(const struct symbol *function)
{
    for (const struct token *token = function->token; token->kind != TOKEN_END; token++)
        if (token->kind == TOKEN_PRAGMA)
            token = pragma_end(token);
        else if (token->name == function->token->name && !token_is(token + 1, "(") && !token->file->is_system &&
                 !token_is(token - 1, ".") && !token_is(token - 1, "->"))
            return true;
    return false;
}

static bool note_address(struct expr *expr, void *context)
{
    (void)context;
    bool is_address = expr->kind == EXPR_ADDRESS || expr->kind == EXPR_CAST;
    struct symbol *function =
        is_address && expr->operands.items[0]->kind == EXPR_NAME ? expr->operands.items[0]->symbol : NULL;
    if (function && function->kind == SYMBOL_FUNCTION && !facts_of(function)->routine)
        facts_of(function)->routine = ROUTINE_SEQUENTIAL;
    return true;
}

void mark_addressed_functions(struct stmt *code, struct initializer *initializer)
{
    const struct visitor visitor = {.expr = note_address};
    visit_stmt(code, &visitor);
    visit_initializer(initializer, &visitor);
}

void resolve_indirect_call(const struct reader *reader, struct expr *call)
{
    const struct unit *unit = reader->module->unit;
    struct expr *pointer = call->operands.items[0];
    if (called_function(call) || pointer->type->kind != TYPE_POINTER || has_side_effects(pointer))
        return;
    while (pointer->kind == EXPR_CAST && pointer->operands.items[0]->kind == EXPR_DEREFERENCE &&
           pointer->operands.items[0]->type->kind == TYPE_FUNCTION)
        call->operands.items[0] = pointer = pointer->operands.items[0]->operands.items[0];
    struct expr *rest = clone_expr(call), *chosen = rest;
    bool has_others = false;
    LIST_EACH(declaration, unit->declarations) {
        struct symbol *function = declaration->symbol;
        if (declaration->name != function->token || !may_be_called(function, pointer->type->base))
            continue;
        bool is_named = is_named_as_value(function);
        bool is_for_devices = facts_of(function)->routine || facts_of(function)->is_offloaded ||
                              ((function->spaces & FOR_DEVICE) && !function->token->file->is_system);
        has_others |= is_named && !is_for_devices;
        if (!is_for_devices || !(is_named || (function->function && !function->is_inline) ||
                                 symbols_include(reader->indirect_functions, function)))
            continue;
        struct expr *direct = clone_expr(call);
        direct->operands.items[0] = build_name(function, call->first);
        chosen = build_choice(build_binary(OP_EQUAL, clone_expr(pointer), build_name(function, call->first)), direct,
                              chosen);
    }
    rest->is_implicit = chosen != rest && !has_others;
    *call = *chosen;
}
