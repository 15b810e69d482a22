/* vector.c: the iterations of a row are independent, so neighbours can run in the lanes of a vector. The host compiler
 * does that for a straight body. It does not for one with loops inside, nor does it give a reduction enough
 * accumulators to hide the latency of its operation; those run in strips. */
#include "analysis/analysis.h"
#include "c/diagnostic.h"
#include "ir/library.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/form.h"

#include <string.h>

enum { VECTOR_BYTES = 32, LATENCY_BOUND_OPERATIONS = 24 };

static bool is_shared_memory(const struct scheduler *scheduler, const struct symbol *variable)
{
    const struct capture *capture = scheduler->kernel ? find_capture(scheduler->kernel->captures, variable) : NULL;
    return !type_is_scalar(variable->type) && (capture || variable->has_static_storage);
}

/* Null, or what keeps neighbouring iterations from running side by side. */
static const char *obstacle_to_lanes(const struct scheduler *scheduler, struct stmt *body, private_list reductions)
{
    if (holds_construct(body, ~0U))
        return "it holds another construct";
    if (!has_only_pure_calls(body))
        return "it calls a function that may touch memory";
    if (holds_statement(body, STMT_LABEL) || holds_statement(body, STMT_SWITCH))
        return "it holds a switch or a label";
    LIST_EACH(item, reductions)
        if (!is_plain_reduction(item) || item->item->type->kind == TYPE_BOOL)
            return "it reduces something other than a number";
    LIST_EACH(used, usage_of(body)) {
        const struct symbol *variable = used->symbol;
        bool is_reused =
            used->is_written || used->escapes || (used->is_followed && facts_of(used->symbol)->is_generated);
        if (used->is_declared
                ? !type_is_scalar(variable->type) || used->escapes || variable->has_static_storage
                : is_reused && !find_private(reductions, variable) && !is_shared_memory(scheduler, variable))
            return arena_format("the lanes would share '%s'", variable->name);
    }
    return NULL;
}

/* An accumulator is never NaN, so for it fmax and fmin are comparisons. */
static bool compare_inline(struct expr *expr, void *reductions)
{
    struct library_function known;
    struct expr *call = expr->kind == EXPR_ASSIGN ? without_conversions(expr->operands.items[1]) : expr;
    const struct symbol *target = expr->kind == EXPR_ASSIGN ? named_variable(expr->operands.items[0]) : NULL;
    const struct private_item *item = target ? find_private(*(private_list *)reductions, target) : NULL;
    if (!item || !called_function(call) || !library_lookup(called_function(call), &known) ||
        (item->op != REDUCE_MAX && item->op != REDUCE_MIN) ||
        strncmp(known.name, item->op == REDUCE_MAX ? "fmax" : "fmin", 4) != 0)
        return true;
    for (int side = 1; side <= 2; side++)
        if (named_variable(call->operands.items[side]) == target) {
            struct stmt *block = new_stmt(STMT_BLOCK, call->first);
            struct symbol *term = append_variable(block, "term", call->operands.items[3 - side]);
            append(block, new_expression(reduction_apply(item->op, call->operands.items[side], use(term))));
            *call = (struct expr){
                .kind = EXPR_BLOCK, .type = call->type, .first = call->first, .last = call->last, .block = block};
            break;
        }
    return false;
}

static struct stmt *simd_loop(const struct dimension *row, struct stmt *body, private_list reductions)
{
    struct stmt *hint = new_hint("omp simd", dimension_as_loop(row, body), body->first);
    LIST_EACH(item, reductions) {
        hint->construct->text =
            arena_format("%s reduction(%s: $N)", hint->construct->text, reduction_spelling(item->op));
        LIST_PUSH(hint->construct->operands, clone_expr(item->item));
    }
    return hint;
}

static bool note_widest(struct expr *expr, void *widest)
{
    if (type_is_floating(expr->type) && type_size(expr->type) > *(long *)widest)
        *(long *)widest = type_size(expr->type);
    return true;
}

static int lanes_in_vector(struct stmt *body)
{
    long widest = sizeof(float);
    visit_stmt(body, &(struct visitor){.expr = note_widest, .context = &widest});
    return (int)(VECTOR_BYTES / widest);
}

static bool is_latency_bound(struct stmt *body, private_list reductions)
{
    const struct expr *work = estimate_work(body, usage_of(body));
    LIST_EACH(item, reductions)
        if (type_is_floating(item->item->type))
            return work && work->kind == EXPR_INTEGER &&
                   work->integer <= (long)LATENCY_BOUND_OPERATIONS * reductions.count;
    return false;
}

static void note(const struct scheduler *scheduler, const struct token *at, const char *what)
{
    if (scheduler->options->info)
        note_at(at, "on a CPU, %s", what);
}

struct stmt *vectorise(const struct scheduler *scheduler, const struct token *at, const struct dimension *row,
                       struct stmt *body, private_list reductions)
{
    const char *obstacle =
        scheduler->options->optimization < 2 ? "that needs -O2" : obstacle_to_lanes(scheduler, body, reductions);
    bool has_loops = holds_loop(body);
    if (!obstacle && has_loops)
        obstacle = obstacle_to_strips(row, body);
    if (obstacle) {
        note(scheduler, at, arena_format("it is not vectorised: %s", obstacle));
        return dimension_as_loop(row, body);
    }
    visit_stmt(body, &(struct visitor){.expr = compare_inline, .context = &reductions});
    struct stmt *block = new_stmt(STMT_BLOCK, at);
    struct dimension rest = *row;
    struct symbol *next = append_variable(block, "next", clone_expr(row->first));
    rest.first = use(next);
    if (!has_loops && (!is_latency_bound(body, reductions) || jumps_from(body, STMT_CONTINUE))) {
        bool is_whole_kernel =
            scheduler->whole && scheduler->whole->nest.items[scheduler->whole->nest.count - 1].index == row->index;
        struct stmt *streaming = is_whole_kernel && !reductions.count
                                     ? run_streaming(row, next, body, nest_count(scheduler->whole->nest))
                                     : NULL;
        note(scheduler, at,
             streaming ? "it is vectorised, and stores past the caches if it is long" : "it is vectorised");
        append(block, streaming);
        append(block, simd_loop(&rest, body, reductions));
        return block;
    }
    note(scheduler, at,
         has_loops ? "it is vectorised across its inner loops" : "it is vectorised with several accumulators");
    int lanes = lanes_in_vector(body);
    append(block, run_strips(row, next, clone_stmt(body), reductions, 4 * lanes));
    if (has_loops)
        append(block, run_strips(row, next, clone_stmt(body), reductions, lanes));
    append(block, has_loops ? dimension_as_loop(&rest, body) : kept_scalar(dimension_as_loop(&rest, body)));
    return block;
}
