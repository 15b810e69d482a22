/* subscripts.c: in a `loop`, the subscripts of a split axis that lack the index by which that axis is split.
 * They are global like any other. But Omni leaves them local, and a program that counts on that would silently use the
 * wrong memory. So such a loop gets a second version, which checks that the node stores each of these elements. It runs
 * on the first pass, the second, the fourth and so on, and so costs next to nothing.
 * Under -fsanitize=offload, the host checks every subscript of a split axis outside such loops too. */
#include "dialects/xcalable/spell.h"

#include <string.h>

/* A check repeats its subscript, and subscripts nest. */
enum { LONGEST_INDEX = 2000, MOST_CHECKS = 100 };

struct loop_indices {
    bool is_in_loop;
    bool has_any, has_own; /* the subscript has the index of a loop around it; of one on the axis's dimension */
    struct scope *anchor;  /* of the outermost */
};

static bool has_word(const struct expr *expr, const struct token *word)
{
    for (const struct token *token = expr->first; word && token <= expr->last; token++)
        if (token->name == word->name)
            return true;
    return false;
}

static struct loop_indices find_indices(const struct expander *x, const struct mapped_array *array,
                                        const struct axis *axis, const struct expr *subscript)
{
    struct loop_indices found = {0};
    if (subscript->kind != EXPR_INDEX || axis_format(array, axis) == FORMAT_WHOLE ||
        (axis->has_shadow && !axis->shadow.below))
        return found;
    for (const struct scope *scope = x->scope; scope; scope = scope->outer) {
        if (!scope->xmp || scope->xmp->spec->spell != spell_loop)
            continue;
        const struct reference *on = &scope->xmp->on;
        found.is_in_loop = true;
        found.anchor = scope->anchor;
        for (int dimension = 0; dimension < on->subscripts.count; dimension++) {
            bool has_it = has_word(subscript->operands.items[1], on->subscripts.items[dimension].index);
            found.has_any |= has_it;
            found.has_own |= has_it && on->target == array->with && dimension == axis->dimension;
        }
    }
    return found;
}

bool is_local_subscript(const struct expander *x, const struct mapped_array *array, const struct axis *axis,
                        const struct expr *subscript)
{
    struct loop_indices indices = find_indices(x, array, axis, subscript);
    return x->options->local_subscripts && indices.is_in_loop && !indices.has_any;
}

/* All threads of a team must take the same version. And a check must not hide a subscript from those who read it:
 * `kernels`, `atomic`, and pragmas such as `ferry spread`. */
static bool allows_checks(const struct expander *x, const struct scope *anchor)
{
    leaf_set within = 0, around = 0, *leaves = &within;
    for (const struct scope *scope = x->scope; scope; scope = scope->outer) {
        if (leaves == &within && scope->first != scope->stmt->first)
            return false;
        *leaves |= scope->foreign ? scope->foreign->leaves : 0;
        leaves = scope == anchor ? &around : leaves;
    }
    bool is_orphaned = (within & OMP_LOOPS) && !(within & (OMP_PARALLEL | OMP_TARGET));
    return !x->offloads && !is_orphaned && !(around & OMP_PARALLEL) &&
           !(within & (ACC_KERNELS | ACC_ATOMIC | OMP_ATOMIC)) && is_repeatable(anchor->stmt);
}

struct use_search {
    struct expander *x;
    const struct expr *element;
    bool is_found, is_access;
};

static bool find_use(struct expr *expr, void *context)
{
    struct use_search *use = context;
    struct expr *place = expr->kind == EXPR_ADDRESS ? expr->operands.items[0] : expr;
    if (!use->is_found && enclosing_element(use->x, place) == use->element) {
        use->is_found = true;
        use->is_access = place == expr && place->type->kind != TYPE_ARRAY;
    }
    return !use->is_found;
}

/* An address may lie past the node's last element, be it taken with `&` or that of a row or of an array member. */
static bool is_accessed(struct expander *x, const struct chain *chain)
{
    struct use_search use = {.x = x, .element = chain->subscripts.items[chain->subscripts.count - 1]};
    visit_stmt(x->scope ? x->scope->stmt : x->function->body, &(struct visitor){.expr = find_use, .context = &use});
    return use.is_access;
}

static const char *spell_failure(struct expander *x, const struct expr *element, const char *index, bool may_be_local)
{
    const struct token *at = element->first;
    const char *name = tokens_string(at, element->last);
    const char *advice = may_be_local ? "; subscripts are global, so if this one is local, as Omni would take it, "
                                        "compile with -fxmp-local-subscripts"
                                      : "; the loop is not split as this axis is";
    if (!x->scope->is_on_device)
        return arena_format("ferry_stray_element(%s, %s, %s, %s)", site_at(x, at), text_quoted(name), index,
                            text_quoted(advice));
    return arena_format("__assert_fail(%s, %s, %d, %s)",
                        text_quoted(arena_format("this rank stores %s%s", name, advice)), text_quoted(at->file->name),
                        at->line, text_quoted(x->function->symbol->name));
}

static const char *check_switch(const struct scope *anchor)
{
    int depth = 0;
    while ((anchor = anchor->outer))
        depth++;
    return arena_format("ferry_checks%d", depth);
}

static bool is_checked_outside_loops(struct expander *x, const struct chain *chain, int axis)
{
    const struct axis *along = &chain->array->axes.items[axis];
    return chain->subscripts.items[axis]->kind == EXPR_INDEX && axis_format(chain->array, along) != FORMAT_WHOLE &&
           !(along->has_shadow && !along->shadow.below) && x->function && !(x->scope && x->scope->is_on_device) &&
           is_in_host_function(x) && is_accessed(x, chain);
}

const char *with_check(struct expander *x, const struct chain *chain, int axis, const char *index)
{
    const struct mapped_array *array = chain->array;
    struct expr *subscript = chain->subscripts.items[axis];
    struct loop_indices indices = find_indices(x, array, &array->axes.items[axis], subscript);
    struct scope *anchor = indices.anchor;
    if (x->options->checks_mappings && !indices.is_in_loop && is_checked_outside_loops(x, chain, axis))
        return arena_format("ferry_stored_index(%s, %s, %d, %s, %s)", site_at(x, subscript->first), array->descriptor,
                            axis, index, text_quoted(tokens_string(subscript->first, subscript->last)));
    if (!anchor || indices.has_own || has_side_effects(subscript->operands.items[1]) || strlen(index) > LONGEST_INDEX ||
        anchor->checks == MOST_CHECKS || !allows_checks(x, anchor) || !can_hold_view(x, anchor, array) ||
        !is_accessed(x, chain))
        return index;
    struct owned stored = declare_stored(x, anchor, array, axis);
    const char *cell = arena_format("(long)(%s)", index);
    const char *check = arena_format("!(%s) ? (%s, %s) : ", spell_owns(&stored, cell),
                                     spell_failure(x, subscript, cell, !indices.has_any), stored.first);
    anchor->checks++;
    return arena_format("__builtin_choose_expr(%s, %s%s, %s)", check_switch(anchor), check, cell, cell);
}

/* The two versions have one text. A constant decides, when it is parsed, whether a subscript is the checked one. */
const char *spell_checked_versions(struct expander *x, const struct scope *scope, const char *text)
{
    const char *passes = fresh_name(x, "passes");
    text_format(&x->globals, "static unsigned long %s;\n", passes);
    return generated(scope->first, "if (++%s, %s & (%s - 1)) { enum { %s = 0 };%s\n} else { enum { %s = 1 };%s\n}",
                     passes, passes, passes, check_switch(scope), text, check_switch(scope), text);
}
