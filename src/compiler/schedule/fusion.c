/* fusion.c: loop fusion. Neighbouring parallel loops over one range become one, if they share an array and no iteration
 * of the second needs another iteration of the first. That saves a launch, and a pass over the array.
 *
 *     for (i) t[i] = x[i] * 2;
 *     for (i) y[i] = t[i] + 1;
 * becomes
 *     for (i) { t[i] = x[i] * 2; y[i] = t[i] + 1; }
 */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/tree.h"
#include "schedule/form.h"
#include "schedule/schedule.h"

/* A larger body runs out of registers, and each attempt to fuse costs time in proportion to it. */
enum { MOST_FUSED_NODES = 400 };

static bool is_simple_loop(struct stmt *stmt)
{
    const struct construct *loop = is_construct(stmt, CONSTRUCT_LOOP) ? stmt->construct : NULL;
    if (!loop || loop->guard || loop->chunk || loop->gang_chunk || loop->value || loop->is_ordered ||
        loop->is_dynamic || loop->gpu_obstacle || loop->operands.count)
        return false;
    LIST_EACH(item, loop->privates)
        if (!(item->flags & PRIVATE_REDUCTION) || item->item->kind != EXPR_NAME)
            return false;
    return true;
}

/* A copy with its nest merged, if it is one loop around straight code. */
static struct stmt *as_one_nest(struct stmt *stmt)
{
    if (!is_simple_loop(sole_statement(stmt)))
        return NULL;
    struct stmt *nest = clone_stmt(sole_statement(stmt));
    merge_nests(nest);
    return holds_loop(nest->body) || holds_construct(nest->body, ~0U) || !has_only_pure_calls(nest->body) ||
                   jumps_from(nest->body, STMT_CONTINUE) || holds_statement(nest->body, STMT_GOTO)
               ? NULL
               : nest;
}

static bool run_alike(const struct construct *a, const struct construct *b)
{
    if (a->nest.count != b->nest.count || a->levels != b->levels || a->is_free != b->is_free || a->forks != b->forks ||
        a->waits != b->waits || a->gang_axis != b->gang_axis)
        return false;
    for (int i = 0; i < a->nest.count; i++) {
        const struct dimension *x = &a->nest.items[i], *y = &b->nest.items[i];
        if (x->test != y->test || !type_compatible(x->index->type, y->index->type) || !expr_equal(x->first, y->first) ||
            !expr_equal(x->bound, y->bound) || !expr_equal(x->step, y->step))
            return false;
    }
    return true;
}

/* Whether `loop` changes or reduces into a variable that `other` uses, apart from elements of arrays. */
static bool passes_variable(struct stmt *loop, struct stmt *other)
{
    LIST_EACH(used, usage_of(loop))
        if (!used->is_declared &&
            (used->is_reduced || (type_is_scalar(used->symbol->type) && (used->is_written || used->escapes))) &&
            usage_find(usage_of(other), used->symbol).symbol)
            return true;
    return false;
}

static bool share_array(struct stmt *first, struct stmt *second)
{
    access_list later = accesses_of(second);
    LIST_EACH(a, accesses_of(first))
        LIST_EACH(b, later)
            if (a->base && expr_equal(a->base, b->base))
                return true;
    return false;
}

static struct stmt *fused(struct stmt *earlier, struct stmt *later, const struct options *options)
{
    if (tree_size(earlier) + tree_size(later) > MOST_FUSED_NODES)
        return NULL;
    struct stmt *first = as_one_nest(earlier), *second = first ? as_one_nest(later) : NULL;
    if (!second || !run_alike(first->construct, second->construct) || passes_variable(first, second) ||
        passes_variable(second, first) || !share_array(first, second) ||
        !is_invariant(nest_count(first->construct->nest), (usage){0}))
        return NULL;
    struct stmt *both = new_stmt(STMT_BLOCK, first->first);
    for (int i = 0; i < first->construct->nest.count; i++)
        rename_variable(second->body, second->construct->nest.items[i].index, first->construct->nest.items[i].index);
    append(both, first->body);
    append(both, second->body);
    first->body = both;
    LIST_EACH(item, second->construct->privates)
        LIST_PUSH(first->construct->privates, *item);
    return prove_independent(first, first, options) || first->construct->guard ? NULL : first;
}

static bool fuse_in_block(struct stmt *block, void *context)
{
    const struct options *options = context;
    if (block->kind != STMT_BLOCK)
        return true;
    stmt_list children = block->children;
    block->children = (stmt_list){0};
    LIST_EACH(child, children) {
        struct stmt **last = block->children.count ? &block->children.items[block->children.count - 1] : NULL;
        struct stmt *both = last ? fused(*last, *child, options) : NULL;
        if (both && options->info)
            note_at((*child)->first, "this loop is fused with the one before it");
        if (both)
            *last = both;
        else
            append(block, *child);
    }
    return true;
}

void fuse_loops(struct module *module)
{
    LIST_EACH(action, module->regions)
        if (module->options->optimization >= 2 && !observes_threads((*action)->region->body))
            visit_stmt((*action)->region->body,
                       &(struct visitor){.stmt = fuse_in_block, .context = (void *)module->options});
}
