/* nests.c: the shape of loop nests. Loop collapsing makes one loop of a perfect nest of parallel loops:
 *
 *     loop gang (i) { loop thread (j) body }    becomes    loop gang thread (i) (j) body
 */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/launch.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "normalise/normalise.h"
#include "schedule/schedule.h"

enum { SHORT_ROW = 7, MOST_UNROLLED_NODES = 600 };

/* The parallel loop that `stmt` consists of, apart from declarations without values, which are gathered. */
static struct stmt *only_loop(struct stmt *stmt, struct stmt *declarations)
{
    if (stmt->kind != STMT_BLOCK)
        return is_construct(stmt, CONSTRUCT_LOOP) ? stmt : NULL;
    struct stmt *inner = NULL;
    LIST_EACH(child, stmt->children) {
        bool is_bare =
            (*child)->kind == STMT_DECLARATION && !(*child)->initializer && !(*child)->symbol->has_static_storage;
        if (is_bare)
            append(declarations, *child);
        else if ((*child)->kind != STMT_EMPTY && inner)
            return NULL;
        else if ((*child)->kind != STMT_EMPTY)
            inner = *child;
    }
    return inner ? only_loop(inner, declarations) : NULL;
}

/* Nothing but the loop uses those variables, so each iteration can have its own. */
static bool sink_declarations(struct stmt *loop, struct stmt *declarations)
{
    LIST_EACH(declaration, declarations->children) {
        if (find_private(loop->construct->privates, (*declaration)->symbol))
            return false;
        LIST_EACH(dimension, loop->construct->nest)
            if (dimension_mentions(dimension, (*declaration)->symbol))
                return false;
    }
    if (declarations->children.count) {
        append(declarations, loop->body);
        loop->body = declarations;
    }
    return true;
}

bool has_only_reductions(const struct construct *loop)
{
    LIST_EACH(item, loop->privates)
        if (!(item->flags & PRIVATE_REDUCTION))
            return false;
    return true;
}

static bool can_merge(const struct stmt *outer, const struct construct *inner)
{
    const struct construct *loop = outer->construct;
    if (inner->is_ordered || inner->chunk || loop->chunk || loop->gang_chunk || inner->value || inner->gang_axis > 1 ||
        loop->gang_axis > 1 || (!inner->forks && inner->levels != LEVEL_VECTOR) || !has_only_reductions(loop))
        return false;
    LIST_EACH(item, inner->privates) {
        const struct private_item *twin = find_private(loop->privates, root_variable(item->item));
        if (!twin || twin->op != item->op || !expr_equal(twin->item, item->item))
            return false;
    }
    usage changed = usage_of((struct stmt *)outer);

    /* A merged loop is counted even if the outer one is empty. */
    LIST_EACH(dimension, inner->nest)
        if (!is_invariant(dimension_count(dimension), changed) || precondition_of(dimension_count(dimension)))
            return false;
    return true;
}

/* A `simd` loop promises only that neighbours may run in step. Threads need more. */
static bool suits_threads(struct stmt *inner)
{
    if (inner->construct->forks)
        return true;
    struct stmt *trial = clone_stmt(inner);
    return has_only_pure_calls(trial) && !prove_independent(trial, trial, &(struct options){0}) &&
           !trial->construct->guard;
}

static bool merge_inner(struct stmt *stmt)
{
    struct construct *loop = stmt->construct;
    struct stmt *declarations = new_stmt(STMT_BLOCK, stmt->first), *inner = only_loop(stmt->body, declarations);
    if (!inner || !can_merge(stmt, inner->construct) || !suits_threads(inner) ||
        !sink_declarations(inner, declarations))
        return false;
    LIST_EACH(dimension, inner->construct->nest)
        LIST_PUSH(loop->nest, *dimension);
    loop->levels |= inner->construct->levels;
    loop->is_free |= inner->construct->is_free;
    loop->forks |= inner->construct->forks;
    stmt->body = inner->body;
    return true;
}

static bool merge_in(struct stmt *stmt, void *context)
{
    (void)context;
    if (is_construct(stmt, CONSTRUCT_LOOP) && (stmt->construct->forks || !(stmt->construct->levels & LEVEL_THREAD)))
        while (merge_inner(stmt))
            continue;
    return true;
}

void merge_nests(struct stmt *body)
{
    struct stmt *declarations = new_stmt(STMT_BLOCK, body->first), *loop = only_loop(body, declarations);
    if (loop && sink_declarations(loop, declarations))
        *body = *loop;
    visit_stmt(body, &(struct visitor){.stmt = merge_in});
}

void collapse_nests(struct scheduler *scheduler)
{
    if (!scheduler->shows_threads)
        merge_nests(scheduler->body);
    if (is_one_loop(scheduler, scheduler->body) && has_uneven_iterations(scheduler->body))
        scheduler->flags |= FERRY_KERNEL_UNEVEN;
}

int contiguous_dimension(struct stmt *loop)
{
    const dimension_list nest = loop->construct->nest;
    access_list accesses = accesses_of(loop);
    int best = -1, best_score = 0;
    for (int i = nest.count - 1; i >= 0; i--) {
        int score = 0;
        LIST_EACH(access, accesses) {
            poly stride, rest;
            long bytes;
            if (!poly_split(access_offset(access), use(nest.items[i].index), &stride, &rest) || poly_is_zero(stride))
                continue;
            bool is_near = poly_is_constant(stride, &bytes) && bytes >= -32 && bytes <= 32;
            /* An access inside an inner loop happens more often. */
            int weight = access->spans && access->spans->index != nest.items[nest.count - 1].index ? 8 : 1;
            score += is_near ? weight : -weight;
        }
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static bool unroll_dimension(struct stmt *loop, int position)
{
    dimension_list *nest = &loop->construct->nest;
    struct stmt *turns = unrolled(&nest->items[position], loop->body, SHORT_ROW, MOST_UNROLLED_NODES);
    if (!turns)
        return false;
    loop->body = turns;
    nest->count--;
    for (int i = position; i < nest->count; i++)
        nest->items[i] = nest->items[i + 1];
    return true;
}

void unroll_short_rows(struct stmt *loop)
{
    const struct construct *construct = loop->construct;
    if (holds_loop(loop->body) || holds_statement(loop->body, STMT_LABEL) || holds_construct(loop->body, ~0U) ||
        !has_only_reductions(construct) || !has_only_pure_calls(loop->body))
        return;
    while (construct->nest.count > 1) {
        int contiguous = contiguous_dimension(loop);
        if (!unroll_dimension(loop, construct->nest.count - 1) &&
            (contiguous < 0 || !unroll_dimension(loop, contiguous)))
            return;
    }
}
