/* inferred_lanes.c: finds inner loops with no directive that the lanes of a group can share. A thread that walks its
 * own row alone reads a sector for each element.
 *
 *     loop (i) { s = 0; for (k) s += a[i][k] * x[k]; y[i] = s; }
 * becomes
 *     loop (i) { s = 0; loop free, in order, reduce +(s) (k) s += a[i][k] * x[k]; y[i] = s; }
 *
 * No directive allows such a sum to be reassociated. So the lanes only compute its terms, and then add them in order:
 *
 *     term = a[i][k] * x[k];  for (l = 0; l < lanes; l++) s += the term of lane l;
 */
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/reductions.h"
#include "gpu/lane_groups.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "transform/transform.h"

enum { SHORTEST_ROW = 32, MOST_REPEATED = 5 /* the whole body's size, in that of those loops */ };

/* ---- Steps in order ---- */

/* What the step adds, subtracts or offers; null if that is not one operand. */
static struct expr *term_of(struct stmt *step, const struct symbol *variable, bool *subtracts)
{
    struct expr *offered = offered_extreme(step, variable, &(bool){false});
    if (offered || step->kind != STMT_EXPRESSION || step->expr->operands.count != 2)
        return offered;
    struct expr *sum =
        step->expr->kind == EXPR_ASSIGN ? without_conversions(step->expr->operands.items[1]) : step->expr;
    bool is_call = sum->kind == EXPR_CALL && sum->operands.count == 3; /* of fmax or fmin */
    if (!is_call && ((sum->kind != EXPR_UPDATE && sum->kind != EXPR_BINARY) || sum->op > OP_SUBTRACT))
        return NULL;
    *subtracts = !is_call && sum->op == OP_SUBTRACT;
    struct expr **sides = sum->operands.items + is_call;
    bool is_first = named_variable(sides[0]) == variable;
    return is_first || named_variable(sides[1]) == variable ? sides[is_first] : NULL;
}

bool split_step(struct stmt *body, const struct private_item *item, struct ordered_step *out)
{
    struct symbol *variable = item->item->symbol;
    stmt_list steps = reduction_steps(body, variable);
    bool subtracts = false;
    struct expr *term = steps.count == 1 ? term_of(steps.items[0], variable, &subtracts) : NULL;
    if (!term || !type_is_floating(term->type) || type_size(term->type) > (long)sizeof(double) || !is_quiet(term) ||
        expr_mentions(term, variable))
        return false;
    const struct token *at = term->first;
    *out =
        (struct ordered_step){steps.items[0], clone_stmt(steps.items[0]), term, new_variable("theirs", term->type, at),
                              .neutral = item->op == REDUCE_SUM ? build_real(subtracts ? 0.0 : -0.0, term->type, at)
                                         : item->replaces_nan   ? build_conversion(use(variable), term->type)
                                                                : reduction_identity(item->op, term->type, at)};
    replace_in_stmt(out->replay, term, use(out->theirs));
    return usage_of(out->replay).count == 2 && !accesses_of(out->replay).count;
}

/* ---- Loops ---- */

struct inference {
    const struct options *options;
    const struct stmt *outer;
    usage declared;
    long shared_nodes, repeated_nodes; /* in the loops that lanes would share; in all turns of the short ones */
    bool has_failed;
};

/* One chain of additions in order costs what the lanes gain, so a second must be a tree. */
static bool add_reduction(const struct inference *inference, struct stmt *loop, struct symbol *variable)
{
    struct construct *construct = loop->construct;
    struct private_item item;
    if (!type_is_scalar(variable->type) || !find_reduction(loop, variable, inference->options->fast_math, &item) ||
        !is_plain_reduction(&item) || needs_truth_value(&item))
        return false;
    const struct private_item *outer = find_private(inference->outer->construct->privates, variable);
    if (outer ? outer->op != item.op : !usage_find(inference->declared, variable).is_declared)
        return false;
    LIST_PUSH(construct->privates, item);
    if (outer || !type_is_floating(variable->type) || inference->options->fast_math)
        return true;
    bool is_first = !construct->is_ordered;
    construct->is_ordered = true;
    return is_first && split_step(loop->body, &item, &(struct ordered_step){0});
}

static bool is_independent(const struct inference *inference, struct stmt *loop)
{
    LIST_EACH(used, usage_of(loop->body))
        if (!used->is_declared && (used->escapes || used->is_written) &&
            (type_is_scalar(used->symbol->type) || usage_find(inference->declared, used->symbol).is_declared) &&
            !add_reduction(inference, loop, used->symbol))
            return false;
    bool is_ordered = loop->construct->is_ordered;
    loop->construct->is_ordered = false;
    if (prove_independent(loop, loop, inference->options))
        return false;
    loop->construct->is_ordered = is_ordered;
    struct expr *guard = loop->construct->guard;
    return !guard || (is_safe_to_test(guard) && has_only_pure_calls(new_expression(guard)));
}

/* The lanes would repeat any other innermost loop, which takes away their gain. */
static bool infer(struct stmt *stmt, void *context)
{
    struct inference *inference = context;
    struct dimension range;
    long count;
    if (!is_plain_loop(stmt) || holds_loop(stmt->body))
        return true;
    bool is_counted = is_counted_loop(stmt, &range);
    if (is_counted && constant_integer(dimension_count(&range), &count) && count < SHORTEST_ROW) {
        inference->repeated_nodes += count * tree_size(stmt);
        return false;
    }
    if (!is_counted || stmt->is_sequential || jumps_from(stmt->body, STMT_BREAK)) {
        inference->has_failed = true;
        return false;
    }
    struct stmt *loop = new_construct(CONSTRUCT_LOOP, stmt->body, stmt->first);
    LIST_PUSH(loop->construct->nest, range);
    loop->construct->is_free = loop->construct->forks = loop->construct->needs_proof = true;
    inference->has_failed |= !is_independent(inference, loop);
    inference->shared_nodes += tree_size(loop);
    *stmt = *loop;
    return false;
}

struct stmt *with_inferred_lanes(struct stmt *loop, const struct options *options)
{
    if (loop->construct->nest.count > 1 || !holds_loop(loop->body) || holds_construct(loop->body, ~0U) ||
        !has_only_pure_calls(loop->body) || options->checks_mappings)
        return NULL;
    struct stmt *copy = clone_stmt(loop);
    struct inference inference = {options, copy, .declared = usage_of(copy->body)};
    visit_stmt(copy->body, &(struct visitor){.stmt = infer, .context = &inference});
    bool repeats_too_much = tree_size(copy->body) + inference.repeated_nodes > MOST_REPEATED * inference.shared_nodes;
    return inference.has_failed || repeats_too_much ? NULL : copy;
}
