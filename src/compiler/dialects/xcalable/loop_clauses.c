/* loop_clauses.c: a loop's executing set, its reductions, and the widths of `expand`, `margin` and `peel_and_wait`. */
#include "dialects/xcalable/spell.h"

bool is_in_split_loop(const struct expander *x)
{
    for (const struct scope *scope = x->scope->outer; scope; scope = scope->outer)
        if (scope->xmp && scope->xmp->spec->spell == spell_loop)
            return true;
    return false;
}

void add_shadow_audit(struct expander *x, struct scope *scope)
{
    const struct token *at = x->scope->stmt->first;
    if (x->options->checks_mappings && !is_in_split_loop(x))
        text_add(&scope->prologue, generated(at, "ferry_audit_shadows(%s);", site_at(x, at)));
}

/* ---- The executing set ---- */

/* Whether several nodes may run an iteration together, as with ':' on a dimension that is split. */
static bool has_groups(const struct reference *on)
{
    for (int i = 0; i < on->subscripts.count; i++)
        if (on->subscripts.items[i].kind == SUBSCRIPT_RANGE &&
            (!on->target->is_template || on->target->formats.items[i].kind != FORMAT_WHOLE))
            return true;
    return false;
}

struct observers {
    struct expander *x;
    struct scope *scope;
    bool keeps_numbers, found;
};

static bool find_observing_stmt(struct stmt *stmt, void *context)
{
    struct observers *search = context;
    const struct xmp_directive *inner = stmt->kind == STMT_DIRECTIVE ? place_at(search->x, stmt->first)->xmp : NULL;
    bool is_collective = inner && (inner->spec->spell != spell_loop || has_groups(&inner->on));
    search->found |= is_collective;
    return !is_collective;
}

/* A node that runs an iteration alone would always be number 1 of 1. Programs written for Omni expect the numbers
 * that hold around the loop, and get them where the body itself asks. */
static bool find_observing_call(struct expr *expr, void *context)
{
    struct observers *search = context;
    const struct symbol *callee = called_function(expr);
    if (search->keeps_numbers && callee &&
        word_listed("xmp_node_num xmpc_node_num xmp_num_nodes xmpc_this_image xmp_num_images", callee->name)) {
        substitute(search->x, expr, scope_constant(search->x, search->scope, "int", "number", spell(search->x, expr)));
        expr->kind = EXPR_VERBATIM; /* so that no inner loop asks again */
    }
    search->found |= is_outside_call(expr);
    return true;
}

/* The set matters only to a directive or a call in the body, and is the same for all iterations of one node. */
void add_executing_set(struct expander *x, struct scope *scope, const struct xmp_directive *directive, bool is_parallel)
{
    struct observers search = {x, scope, !has_groups(&directive->on), false};
    visit_stmt(directive->body, &(struct visitor){find_observing_stmt, find_observing_call, &search});
    if (!search.found || is_parallel)
        return;
    const char *on = spell_reference(x, &directive->on);
    scope_enclose(scope, arena_format("{%s", spell_task_begin(x, directive->first, fresh_name(x, "task"), on)), "}");
}

/* ---- Reductions ---- */

struct order_search {
    const struct stmt *innermost;
    const char *order;
    struct text stores;
    int count;
};

/* An iteration's place in serial order: the indices of the loops around it, negated where they fall. */
static bool add_order_key(struct stmt *stmt, void *context)
{
    struct order_search *search = context;
    struct dimension header;
    if (stmt->first > search->innermost->first || stmt->last < search->innermost->last)
        return false;
    if (stmt->kind == STMT_FOR && !read_for(stmt, &header))
        text_format(&search->stores, ", %s[%d] = %s(long)%s", search->order, search->count++,
                    loop_rises(&header) ? "" : "-", header.index->name);
    return true;
}

/* Ties go to the earliest or latest iteration. So each one that changes the result records its place, in the step. */
static const char *spell_located_item(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                                      const struct reduced_item *item, struct stmt *innermost, struct text *watches)
{
    struct order_search search = {.innermost = innermost, .order = fresh_name(x, "order")};
    visit_stmt(directive->body, &(struct visitor){.stmt = add_order_key, .context = &search});
    text_add(&scope->prologue, generated(directive->first, "long %s[%d] = {0};", search.order, search.count));
    struct text changed = {0}, copies = {0};
    for (int i = -1; i < item->locations.count; i++) {
        const struct expr *watched = i < 0 ? item->variable : item->locations.items[i];
        const char *seen = fresh_name(x, "seen"), *value = spell(x, watched);
        if (!type_is_scalar(watched->type) || watched->kind == EXPR_SECTION)
            error_at(watched->first, "in a loop's reduction with locations, each variable must be a scalar");
        text_format(watches, " __auto_type %s = %s;", seen, value);
        text_format(&changed, "%s%s != %s", changed.length ? " || " : "", seen, value);
        add_entry(&copies, "%s = %s", seen, value);
    }
    substitute(x, innermost->step,
               arena_format("(%s ? (void)(%s%s) : (void)0), %s", changed.data, copies.data, text_string(&search.stores),
                            copy_tokens(x, innermost->step->first, innermost->step->last)));
    return spell_reduced_item(x, item, false, search.order, search.count);
}

/* Replicas along a '*' are not combined. Nor are the nodes that an outer loop has given different iterations. */
static const char *spell_spanned_nodes(struct expander *x, const struct xmp_directive *directive)
{
    struct reference spanned = {.target = directive->on.target};
    LIST_EACH(subscript, directive->on.subscripts) {
        bool is_own = subscript->kind == SUBSCRIPT_OWN || (subscript->kind == SUBSCRIPT_INDEX && is_in_split_loop(x));
        LIST_PUSH(spanned.subscripts, (struct xmp_subscript){.kind = is_own ? SUBSCRIPT_OWN : SUBSCRIPT_RANGE});
    }
    return spell_reference(x, &spanned);
}

void add_loop_reductions(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                         struct stmt *innermost)
{
    const struct token *at = directive->first;
    LIST_EACH(item, directive->reductions) {
        struct text watches = {0};
        const char *site = site_at(x, at), *kept = fresh_name(x, "kept");
        const char *described = item->locations.count
                                    ? spell_located_item(x, scope, directive, item, innermost, &watches)
                                    : spell_reduced_item(x, item, directive->clauses & XMP_ACC, "0", 0);
        const char *begin = arena_format("%s = ferry_loop_reduce_begin(%s, %s);", kept, site, described);
        const char *end = arena_format("ferry_loop_reduce_end(%s, %s, %s, %s);", site, described, kept,
                                       spell_spanned_nodes(x, directive));
        scope_enclose(scope,
                      generated(at, "void *%s; %s%s", kept, spell_on_copy(x, directive, item->variable, begin),
                                text_string(&watches)),
                      generated(at, "%s", spell_on_copy(x, directive, item->variable, end)));
    }
}

/* Whether the function names it in an XcalableMP directive, or takes its address, as a call of MPI needs. */
static bool may_be_combined(const struct expander *x, const char *name)
{
    const struct token *directive_last = x->function->first;
    for (const struct token *token = x->function->open_brace; token < x->function->last; token++) {
        const struct xmp_directive *directive = place_at(x, token)->xmp;
        directive_last = directive ? directive->last : directive_last;
        if (!token_is(token, name))
            continue;
        const struct token *before = token - 1;
        while (token_is(before, "("))
            before--;
        if (token <= directive_last || token_is(before, "&"))
            return true;
    }
    return false;
}

static void warn_of_partial_items(const struct expander *x, const struct token *clause, const struct token *last,
                                  usage uses)
{
    for (const struct token *item = clause + 2; item < last && !token_is(item, ")"); item++)
        LIST_EACH(used, uses) {
            const struct symbol *variable = used->symbol;
            if (variable->name && token_is(item, variable->name) && type_is_arithmetic(variable->type) &&
                (token_is(item - 1, ":") || token_is(item - 1, ",")) &&
                (token_is(item + 1, ")") || token_is(item + 1, ",")) && !variable->has_static_storage &&
                !may_be_combined(x, variable->name))
                warning_at(item,
                           "each node gets only its own part of '%s'; to combine them, give the 'xmp loop' this "
                           "reduction too",
                           variable->name);
        }
}

void warn_of_partial_reductions(struct expander *x, struct stmt *stack)
{
    for (; stack->kind == STMT_DIRECTIVE && stack->body; stack = sole_statement(stack->body)) {
        const struct foreign_directive *directive = place_at(x, stack->first)->foreign;
        if (!directive)
            continue;
        LIST_EACH(clause, directive->clauses)
            if (clause->spec && clause->spec->id == CLAUSE_REDUCTION)
                warn_of_partial_items(x, clause->name, directive->last, usage_of(stack->body));
    }
}

/* ---- Widths ---- */

/* Runs the loop for each box that lies in only one of `inner` and `outer`. With `wait`, it first runs for what they
 * have in common, and then that statement does. Returns the name of the box. */
static const char *run_margins(struct expander *x, struct scope *scope, int count, const char *inner, const char *outer,
                               const char *wait)
{
    const char *box = fresh_name(x, "box"), *pass = fresh_name(x, "pass");
    scope_enclose(scope,
                  generated(x->scope->stmt->first,
                            "for (int %s = %d; %s < 4 * %d; %s++) { ferry_extent %s[%d]; if (%s == 0) { %s } "
                            "if (!ferry_xmp_margin(%d, %s, %s, %s, %s)) continue;",
                            pass, wait ? -1 : 0, pass, count, pass, box, count, pass, wait ? wait : "", count, inner,
                            outer, pass, box),
                  "}");
    return box;
}

static const char *add_overlap(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                               const char *owns, int count)
{
    const char *own = fresh_name(x, "own"), *inner = fresh_name(x, "inner"), *exchange = fresh_name(x, "exchange");
    text_add(&scope->prologue,
             generated(
                 directive->first,
                 "const ferry_extent %s[] = {%s}; ferry_extent %s[%d]; void *%s = ferry_reflect_start(%s, %d, %s, %s);",
                 own, owns, inner, count, exchange, directive->overlap, count, own, inner));
    return run_margins(x, scope, count, inner, own,
                       arena_format("if (!%s) break; ferry_reflect_finish(%s);", exchange, exchange));
}

const char *add_loop_widths(struct expander *x, struct scope *scope, const struct xmp_directive *directive,
                            const char *(*ranges)[2], int count)
{
    struct text owns = {0}, wides = {0};
    for (int i = 0; i < count; i++)
        add_entry(&owns, "ferry_xmp_common((ferry_extent)%s, (ferry_extent)%s)", ranges[i][0], ranges[i][1]);
    if (directive->overlap)
        return add_overlap(x, scope, directive, owns.data, count);
    const struct token *at = directive->first;
    const struct reference *on = &directive->on;
    if (directive->widths.count != on->subscripts.count) {
        error_at(at + 2, "there must be one width for each subscript of 'on'");
        return "";
    }
    const char *own = fresh_name(x, "own"), *wide = fresh_name(x, "wide");
    for (int dimension = 0, i = 0; dimension < on->subscripts.count; dimension++) {
        const struct width *width =
            &directive->widths.items[on->is_round ? on->subscripts.count - 1 - dimension : dimension];
        if (on->subscripts.items[dimension].kind != SUBSCRIPT_LOOP)
            continue;
        const char *widened = arena_format("ferry_xmp_widened(%s[%d], %s, %s)", own, i,
                                           spell_long(x, width->below, NULL), spell_long(x, width->above, NULL));
        add_entry(&wides, "%s",
                  width->wraps ? widened
                               : arena_format("ferry_xmp_common(%s, (ferry_extent)%s)", widened, ranges[i][1]));
        i++;
    }
    text_add(&scope->prologue,
             generated(at, "const ferry_extent %s[] = {%s}, %s[] = {%s};", own, owns.data, wide, wides.data));
    if (directive->clauses & XMP_EXPAND)
        return wide;
    return run_margins(x, scope, count, own, wide,
                       directive->async
                           ? arena_format("ferry_wait_async(%s, %s, 0);", site_at(x, at), spell(x, directive->async))
                           : NULL);
}
