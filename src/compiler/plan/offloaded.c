/* offloaded.c: what is particular to the code that Intel's pragmas offload: their regions, the functions that are
 * marked `target(mic)`, and all that those call. Such code may use the C library's heap and environment, which are the
 * device's.
 *
 *     p = malloc(n);
 * becomes
 *     p = ferry_device_malloc(@frame, n);
 */
#include "ir/tree.h"
#include "plan/plan.h"
#include "support/text.h"

#include <string.h>

static bool must_know_device(const struct symbol *callee)
{
    static const char *const names[] = {"malloc",         "calloc", "realloc", "aligned_alloc",
                                        "posix_memalign", "free",   "getenv",  "exit"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(callee->name, names[i]))
            return is_library_symbol(callee);
    return false;
}

static void redirect_to_runtime(struct expr *call, const struct symbol *callee)
{
    const struct token *at = call->first;
    const struct type *address = type_pointer(type_basic(TYPE_VOID));
    struct symbol *own =
        symbol_create(SYMBOL_FUNCTION, arena_format("ferry_device_%s", callee->name), callee->type, at);
    own->is_implicit = true;
    expr_list operands = EXPRS(build_name(own, at), build_intrinsic(INTRINSIC_FRAME, at));
    if (!strcmp(callee->name, "exit"))
        LIST_PUSH(operands, build_external(arena_format("(&(const ferry_site){%s, \"\", %d})",
                                                        text_quoted(at->file->name), at->line),
                                           address, at));
    for (int i = 1; i < call->operands.count; i++)
        LIST_PUSH(operands, call->operands.items[i]);
    call->operands = operands;
}

static bool follow_call(struct expr *expr, void *functions)
{
    struct symbol *callee = called_function(expr);
    if (callee && must_know_device(callee)) {
        redirect_to_runtime(expr, callee);
    } else if (callee && facts_of(callee)->code && !facts_of(callee)->is_offloaded) {
        facts_of(callee)->is_offloaded = true;
        LIST_PUSH(*(symbol_list *)functions, callee);
    }
    return true;
}

void find_offloaded_code(struct module *module)
{
    symbol_list functions = {0};
    const struct visitor visitor = {.expr = follow_call, .context = &functions};
    LIST_EACH(routine, module->routines)
        if (facts_of((*routine)->symbol)->is_offloaded)
            LIST_PUSH(functions, (*routine)->symbol);
    LIST_EACH(action, module->regions)
        if ((*action)->request)
            visit_stmt((*action)->region->body, &visitor);
    for (int i = 0; i < functions.count; i++)
        visit_stmt(facts_of(functions.items[i])->code->body, &visitor);
}
