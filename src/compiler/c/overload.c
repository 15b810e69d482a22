/* overload.c: the two ways in which <tgmath.h> picks a function: clang's overloads and gcc's __builtin_tgmath. */
#include "c/diagnostic.h"
#include "c/typing.h"

#include <limits.h>

enum { COST_PROMOTION = 1, COST_CONVERSION = 2, COST_CHANGE_OF_KIND = 3, COST_ELLIPSIS = 4, COST_NOT_VIABLE = INT_MAX };

static int conversion_cost(const struct type *from, const struct type *to)
{
    if (type_compatible(from, to))
        return 0;
    if (type_compatible(from->kind == TYPE_FLOAT ? type_basic(TYPE_DOUBLE) : type_promoted(from), to))
        return COST_PROMOTION;
    bool keeps_kind = (from->kind == TYPE_COMPLEX) == (to->kind == TYPE_COMPLEX) &&
                      type_is_arithmetic(from) == type_is_arithmetic(to);
    return keeps_kind ? COST_CONVERSION : COST_CHANGE_OF_KIND;
}

static int call_cost(const struct type *function, expr_list arguments)
{
    int count = function->parameters.count;
    if (arguments.count < count || (arguments.count > count && !function->is_variadic))
        return COST_NOT_VIABLE;
    int cost = COST_ELLIPSIS * (arguments.count - count);
    for (int i = 0; i < count; i++)
        cost += conversion_cost(type_decayed(arguments.items[i]->type), function->parameters.items[i]);
    return cost;
}

struct symbol *choose_overload(struct symbol *overloads, expr_list arguments)
{
    struct symbol *best = overloads;
    for (struct symbol *other = overloads->next_overload; other; other = other->next_overload)
        if (call_cost(other->type, arguments) < call_cost(best->type, arguments))
            best = other;
    return best;
}

/* A parameter is generic if the functions differ in its type. */
static bool is_generic_parameter(expr_list functions, int position)
{
    LIST_EACH(function, functions)
        if (!type_compatible((*function)->type->parameters.items[position],
                             functions.items[0]->type->parameters.items[position]))
            return true;
    return false;
}

/* C11 7.25: integers count as double. The narrowest function that holds the arguments' common type is called. */
static struct expr *choose_by_precision(expr_list functions, expr_list arguments)
{
    const struct type *common = NULL;
    int deciding = 0;
    for (int i = 0; i < arguments.count; i++) {
        if (!is_generic_parameter(functions, i))
            continue;
        const struct type *type = arguments.items[i]->type;
        if (type_is_integer(type_real_part(type)))
            type = type_common(type, type_basic(TYPE_DOUBLE));
        common = type_common(common ? common : type, type);
        deciding = i;
    }
    struct expr *best = functions.items[0];
    int least_excess = INT_MAX;
    for (int i = 0; common && i < functions.count; i++) {
        const struct type *parameter = functions.items[i]->type->parameters.items[deciding];
        int wider = (int)type_real_part(parameter)->kind - (int)type_real_part(common)->kind;
        int more_complex = (parameter->kind == TYPE_COMPLEX) - (common->kind == TYPE_COMPLEX);
        if (wider >= 0 && more_complex >= 0 && 2 * wider + more_complex < least_excess) {
            least_excess = 2 * wider + more_complex;
            best = functions.items[i];
        }
    }
    return best;
}

struct expr *build_type_generic_call(expr_list operands, const struct token *at)
{
    int arity = operands.count ? operands.items[0]->type->parameters.count : 0;
    expr_list functions = {.items = operands.items, .count = operands.count - arity};
    bool is_valid = arity > 0 && functions.count > 0;
    for (int i = 0; is_valid && i < functions.count; i++)
        is_valid = functions.items[i]->type->parameters.count == arity;
    if (!is_valid) {
        error_at(at, "__builtin_tgmath takes functions of one arity, then their arguments");
        return build_unknown(at);
    }
    expr_list arguments = {.items = operands.items + functions.count, .count = arity};
    return build_call(choose_by_precision(functions, arguments), arguments);
}
