/* absorb.c: loop collapsing, for inner loops that have no directive. A directive on the outermost loop alone gives a
 * GPU too few threads, each of which walks its own part of memory.
 *
 *     loop (i) { row = i * n; for (j) b[row + j] = a[row + j]; }
 * becomes
 *     loop (i) (j) { row = i * n; b[row + j] = a[row + j]; }
 *
 * Needs: the inner iterations prove independent. Where the test that this assumes fails, the kernel runs them in order:
 * see with_absorbed_loops. */
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/flow.h"
#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "gpu/gpu.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "transform/transform.h"

/* Each inner iteration can have its own copy, if that has the same value or needs none. */
static bool may_sink(struct stmt *declaration, struct stmt *inner, usage changed)
{
    if (declaration->kind == STMT_EMPTY)
        return true;
    struct symbol *variable = declaration->kind == STMT_DECLARATION ? declaration->symbol : NULL;
    if (!variable || variable->has_static_storage || !type_is_scalar(variable->type) ||
        usage_find(changed, variable).escapes || type_is_variably_modified(variable->type))
        return false;
    if (!declaration->initializer)
        return !reads_before_writing(inner->body, variable);
    LIST_EACH(used, usage_of(declaration))
        if (may_change(changed, used->symbol))
            return false;
    return is_harmless(declaration) && !stores_to_memory(declaration) && !accesses_of(declaration).count;
}

/* All that the body changes outside itself is memory, or a reduction of the whole nest. */
static bool carries_no_scalar(const struct construct *loop, struct stmt *body)
{
    LIST_EACH(used, usage_of(body))
        if (!used->is_declared && (used->is_written || used->escapes) && type_is_scalar(used->symbol->type) &&
            !find_private(loop->privates, used->symbol))
            return false;
    return true;
}

/* `original` is the kernel's loop as it was, and `inner` the loop in it that is the whole body of `nest`. */
static bool absorb(const struct scheduler *scheduler, struct stmt *nest, struct stmt *original, struct stmt **inner,
                   struct expr **guard)
{
    struct stmt *outer = *inner, *block = flattened(outer->body);
    struct stmt *loop = block->children.count ? block->children.items[--block->children.count] : NULL;
    struct dimension range;
    usage uses = usage_of(original);
    if (!loop || !is_counted_loop(loop, &range) || loop->is_sequential || jumps_from(loop->body, STMT_BREAK) ||
        !is_invariant(dimension_count(&range), uses) || precondition_of(dimension_count(&range)))
        return false;
    usage changed = usage_of(loop);
    LIST_EACH(child, block->children)
        if (!may_sink(*child, loop, changed))
            return false;
    struct dependence dependence = loop_dependence(loop, original, scheduler->options);
    struct expr *test = dependence.guard;
    if (dependence.directions || (test && (!is_invariant(test, uses) || !is_safe_to_test(test))))
        return false;
    struct stmt *body = clone_stmt(nest->body);
    body->children.count--;
    LIST_EACH(child, block->children)
        append(body, clone_stmt(*child));
    append(body, clone_stmt(loop->body));
    if (!carries_no_scalar(nest->construct, body))
        return false;
    nest->body = body;
    LIST_PUSH(nest->construct->nest, range);
    *guard = build_both(*guard, test);
    *inner = loop;
    return true;
}

/* The last dimension along which the nest stores side by side, or -1. */
static int stored_dimension(struct stmt *nest)
{
    int found = -1;
    LIST_EACH(access, accesses_of(nest))
        for (int i = found + 1; access->is_write && i < nest->construct->nest.count; i++)
            found = access_is_dense(access, nest->construct->nest.items[i].index) ? i : found;
    return found;
}

void absorb_inner_loops(struct scheduler *scheduler)
{
    struct stmt *loop = scheduler->body;
    if (scheduler->is_tiled || scheduler->kernel->region->spread || scheduler->options->checks_mappings ||
        !is_one_loop(scheduler, loop) || loop->construct->needs_proof || !holds_loop(loop->body) ||
        !has_only_reductions(loop->construct) || holds_construct(loop->body, ~0U) ||
        holds_statement(loop->body, STMT_LABEL) || !has_only_pure_calls(loop->body) ||
        !may_take_threads(scheduler, loop))
        return;
    struct stmt *nest = clone_stmt(loop), *original = clone_stmt(loop), *inner = original;
    struct expr *guard = NULL;
    int marked = loop->construct->nest.count;
    nest->body = new_stmt(STMT_BLOCK, loop->first);
    append(nest->body, loop->body);
    while (absorb(scheduler, nest, original, &inner, &guard))
        continue;
    if (nest->construct->nest.count == marked ||
        (stored_dimension(nest) < marked && contiguous_dimension(nest) < marked))
        return;
    for (int i = marked; i < nest->construct->nest.count; i++)
        LIST_PUSH(scheduler->absorbed, nest->construct->nest.items[i].index);
    scheduler->absorption_guard = guard;
    if (scheduler->options->info)
        note_at(inner->first, "on a GPU, this loop joins the nest at line %d%s", loop->first->line,
                guard ? ", if a test at run time allows" : "");
    *loop = *nest;
}

struct walk with_absorbed_loops(const struct walk *w)
{
    symbol_list absorbed = w->scheduler->absorbed;
    struct walk outer = *w;
    expr_list counts = {0};
    outer.loop = arena_copy(w->loop, sizeof *w->loop);
    outer.loop->nest = (dimension_list){0};
    outer.total = build_long(1, w->at);
    for (int i = 0; i < w->loop->nest.count; i++)
        if (!symbols_include(absorbed, w->loop->nest.items[i].index)) {
            LIST_PUSH(outer.loop->nest, w->loop->nest.items[i]);
            LIST_PUSH(counts, w->counts[i]);
            outer.total = fold(OP_MULTIPLY, outer.total, clone_expr(w->counts[i]));
        }
    outer.counts = counts.items;
    for (int i = absorbed.count - 1; i >= 0; i--)
        LIST_EACH(dimension, w->loop->nest)
            if (dimension->index == absorbed.items[i])
                outer.body = dimension_as_loop(dimension, outer.body);
    outer.body = clone_apart(outer.body);
    return outer;
}
