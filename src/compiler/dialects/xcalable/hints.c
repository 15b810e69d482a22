/* hints.c: a host compiler knows that two declared arrays do not overlap, but cannot know it of local storage from the
 * runtime. Where that knowledge is all that an innermost loop needs to be vectorised, the loop gets a pragma. The proof
 * is the common dependence test, on the loop as the user wrote it. */
#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "dialects/xcalable/spell.h"

#include <string.h>

/* Whether a directive of OpenACC or OpenMP needs to stand next to this loop, or takes it in. */
static bool is_taken(const struct scope *scope)
{
    const struct scope *outer = scope->outer;
    while (outer && outer->xmp)
        outer = outer->outer;
    if (scope->is_on_device || scope_has_leaves(outer, ACC_LOOP | OMP_LOOPS | OMP_TRANSFORM) ||
        scope->first != scope->stmt->first)
        return true;
    for (; outer; outer = outer->outer)
        if (outer->foreign &&
            (find_foreign_clause(outer->foreign, CLAUSE_COLLAPSE) || (outer->foreign->leaves & OMP_TRANSFORM)))
            return true;
    return false;
}

static bool find_section(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_SECTION;
    return true;
}

/* Whether the loop writes only aligned arrays, and reaches only those and variables, which all lie apart. */
static bool uses_distinct_arrays(struct expander *x, struct stmt *loop)
{
    bool has_section = false, writes = false;
    visit_stmt(loop, &(struct visitor){.expr = find_section, .context = &has_section});
    LIST_EACH(access, has_section ? (access_list){0} : accesses_of(loop)) {
        struct expr *element = enclosing_element(x, access->expr);
        const struct mapped_array *array = element ? chain_of(x, element).array : array_named(x, access->expr);
        if (array ? !is_distinct_array(array) : access->is_write || !access->is_of_variable)
            return false;
        writes |= access->is_write;
    }
    return writes;
}

/* clang's pragma also waives dependences that it can see, and the order of a sum. gcc's does neither. */
static bool assigns_only_locals(struct expander *x, struct stmt *loop)
{
    LIST_EACH(used, usage_of(loop->body)) {
        const struct symbol *variable = used->symbol;
        if (!type_is_scalar(variable->type) && used->is_declared && (used->is_written || used->escapes))
            return false;
        if (type_is_scalar(variable->type) && used->is_written &&
            (variable->has_static_storage || (x->options->host_is_clang && !used->is_declared)))
            return false;
    }
    return true;
}

bool is_independent_loop(struct expander *x, struct scope *scope)
{
    struct stmt *loop = scope->stmt;
    if (!x->arrays.count || loop->kind != STMT_FOR || is_taken(scope) || holds_loop(loop->body) ||
        holds_statement(loop->body, STMT_DIRECTIVE) || !loop->expr || !has_only_pure_calls(loop->body))
        return false;
    /* gcc warns of the pragma on a loop whose condition branches. */
    if (strpbrk(spell(x, loop->expr), "?&|") || !uses_distinct_arrays(x, loop) || !assigns_only_locals(x, loop))
        return false;
    struct options distinct = *x->options;
    distinct.safe_pointers = true;
    struct dependence dependence = loop_dependence(loop, loop, &distinct);
    return !dependence.directions && !dependence.guard;
}

static bool find_call_or_volatile(struct expr *expr, void *found)
{
    *(bool *)found |= expr->kind == EXPR_CALL || (expr->type->qualifiers & QUALIFIER_VOLATILE);
    return true;
}

const struct type *idempotent_element(struct expander *x, struct scope *scope)
{
    struct stmt *body = scope->stmt->body;
    bool is_ruled_out = !is_independent_loop(x, scope) || holds_statement(body, STMT_BREAK) ||
                        holds_statement(body, STMT_GOTO) || holds_statement(body, STMT_RETURN);
    visit_stmt(body, &(struct visitor){.expr = find_call_or_volatile, .context = &is_ruled_out});
    LIST_EACH(used, usage_of(body))
        is_ruled_out |= type_is_scalar(used->symbol->type) && used->is_written && !used->is_declared;
    const struct type *element = NULL;
    LIST_EACH(array, is_ruled_out ? (array_list){0} : arrays_of(accesses_of(scope->stmt))) {
        bool is_read = false, is_written = false;
        LIST_EACH(access, array->accesses) {
            is_read |= access->is_read;
            is_written |= access->is_write;
            element = !element && access->is_write ? access->expr->type : element;
        }
        if (is_read && is_written)
            return NULL;
    }
    return element;
}
