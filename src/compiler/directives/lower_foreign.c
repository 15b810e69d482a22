/* lower_foreign.c: `dispatch` and `interop`, with which a program hands a device's data and queues to other code. Both
 * become plain host code. */
#include "c/diagnostic.h"
#include "directives/reader.h"
#include "ir/tree.h"

#include <string.h>

static struct expr *runtime_call(const char *name, const struct type *result, struct expr *argument)
{
    return build_external_call(name, result, EXPRS(argument));
}

static const struct type *address_type(void)
{
    return type_pointer(type_basic(TYPE_VOID));
}

static bool is_device_pointer(const struct directive *directive, struct expr *argument)
{
    LIST_EACH(item, clause_items(directive, CLAUSE_DEVICE_POINTER))
        if (root_variable(*item) == named_variable(argument))
            return true;
    return false;
}

struct expr *dispatched_call(const struct directive *directive, const struct variant *variant, struct expr *call)
{
    if (variant->appends_arguments)
        error_at(directive->words, "the variant '%s' has 'append_args', which is not implemented",
                 variant->replacement->name);
    for (int i = 1; i < call->operands.count; i++) {
        struct expr **argument = &call->operands.items[i];
        if (i <= 64 && (variant->device_pointers >> (i - 1) & 1) && !is_device_pointer(directive, *argument))
            *argument = runtime_call("ferry_default_device_pointer", address_type(), *argument);
    }
    return call;
}

struct stmt *lower_dispatch(const struct reader *reader, struct stmt *stmt)
{
    const struct directive *directive = stmt->directive;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first), *body = clone_stmt(stmt->body);
    struct expr *call = body->kind == STMT_EXPRESSION ? body->expr : NULL;
    if (call && call->kind == EXPR_ASSIGN)
        call = call->operands.items[1];
    while (call && call->kind == EXPR_CAST)
        call = call->operands.items[0];
    if (!call || !called_function(call)) {
        error_at(body->first, "'dispatch' must be followed by a call, or by an assignment of one");
        return block;
    }
    select_dispatched_variant(reader, directive, call);
    struct expr *device = clause_value(directive, CLAUSE_DEVICE);
    struct symbol *earlier =
        device ? append_variable(block, "device", runtime_call("ferry_swap_default_device", INT_TYPE, device)) : NULL;
    append(block, body);
    if (earlier)
        append(block, new_expression(runtime_call("ferry_swap_default_device", INT_TYPE, use(earlier))));
    return block;
}

struct stmt *lower_interop(const struct directive *directive)
{
    const struct token *at = directive->words;
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct expr *device = clause_value(directive, CLAUSE_DEVICE);
    LIST_EACH(clause, directive->clauses) {
        if (clause->spec->id != CLAUSE_INTEROP || !clause->arguments.count)
            continue;
        struct expr *object = clause->arguments.items[0].expr,
                    *handle = build_conversion(clone_expr(object), address_type());
        struct expr *value;
        if (!strcmp(clause->spec->name, "init"))
            value =
                build_external_call("ferry_interop_create", address_type(),
                                    EXPRS(device ? clone_expr(device) : build_integer(FERRY_DEVICE_OMP, INT_TYPE, at),
                                          build_integer(has_modifier(clause, "targetsync"), INT_TYPE, at)));
        else
            value = runtime_call(arena_format("ferry_interop_%s", clause->spec->name), address_type(), handle);
        append(block,
               new_expression(strcmp(clause->spec->name, "use") ? build_assign(clone_expr(object), value) : value));
    }
    if (!block->children.count)
        error_at(at, "'interop' needs 'init', 'use' or 'destroy'");
    return block;
}
