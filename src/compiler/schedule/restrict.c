/* restrict.c: which of a kernel's pointers keep the user's `restrict`. In C, a pointer that is based on a restricted
 * one may reach the same memory (C11 6.7.3.1):
 *
 *     double *restrict from = data, *to = from + 1;
 *
 * A kernel gets the two as unrelated arguments, so the qualifier would then promise more than the user did. It stays
 * only where the kernel has no pointer of unknown origin. An unchanged parameter had its value before the function's
 * restricted pointers came to be. */
#include "analysis/analysis.h"
#include "ir/tree.h"
#include "schedule/form.h"

static bool find_unknown_pointer(struct expr *expr, void *found)
{
    bool is_loaded = is_memory_place(expr);
    bool is_made = expr->kind == EXPR_CAST && type_is_integer(expr->operands.items[0]->type);
    *(bool *)found |= expr->type->kind == TYPE_POINTER && (is_loaded || is_made);
    return true;
}

symbol_list restricted_captures(const struct kernel *kernel)
{
    symbol_list restricted = {0}, none = {0};
    /* The sequential twin of a guarded loop runs exactly when its pointers do overlap. */
    bool is_unsafe = !holds_construct(kernel->body, 1U << CONSTRUCT_LOOP) || !has_only_pure_calls(kernel->body);
    visit_stmt(kernel->body, &(struct visitor){.expr = find_unknown_pointer, .context = &is_unsafe});
    LIST_EACH(parameter, kernel->parameters)
        is_unsafe |= (*parameter)->symbol->type->kind == TYPE_POINTER;
    LIST_EACH(capture, kernel->captures) {
        const struct type *type = capture->symbol->type;
        if (type->kind != TYPE_POINTER)
            continue;
        bool is_restricted = type->qualifiers & QUALIFIER_RESTRICT;
        if (capture->kind == CAPTURE_REFERENCE || (!is_restricted && !facts_of(capture->symbol)->keeps_argument))
            return none;
        if (is_restricted && !capture->symbol->has_static_storage)
            LIST_PUSH(restricted, capture->symbol);
    }
    return is_unsafe ? none : restricted;
}
