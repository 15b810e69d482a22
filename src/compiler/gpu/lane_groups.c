/* lane_groups.c: the warp level. An iteration of an outer parallel loop gets a group of neighbouring threads, its
 * lanes, which share the inner loops. Their accesses then coalesce, and they reduce by shuffles.
 *
 *     loop gang (row) { ... loop thread (k = start[row]; < start[row + 1]) { ... value[k] ... } ... }
 * becomes
 *     loop gang thread, in groups (row) { ... for (k = start[row] + lane; k < start[row + 1]; k += lanes) ... }
 *
 * The host chooses the size of the groups at each launch, from the length of the inner loop: part of a warp, a warp, or
 * the whole block. This file finds the loops; group_code.c rewrites their bodies. */
#include "gpu/lane_groups.h"

#include "analysis/launch.h"
#include "c/diagnostic.h"
#include "gpu/gpu.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"

enum { NEAR_BYTES = 32, SHORTEST_ROW = 4, FEW_ROWS = 8192, SMALL_GROUP = 8 };

/* ---- Whether lanes pay ---- */

enum spacing { SPACING_SAME, SPACING_NEAR, SPACING_FAR };

/* How far apart the access is in neighbouring iterations. */
static enum spacing spacing_along(const struct access *access, struct symbol *index)
{
    poly stride, rest;
    long bytes;
    if (!poly_split(access_offset(access), use(index), &stride, &rest))
        return SPACING_FAR;
    if (poly_is_zero(stride))
        return SPACING_SAME;
    return poly_is_constant(stride, &bytes) && bytes >= -NEAR_BYTES && bytes <= NEAR_BYTES ? SPACING_NEAR : SPACING_FAR;
}

struct verdict {
    struct stmt *outer;
    usage changed; /* in its body */
    struct symbol *fastest;
    int gain;            /* accesses that lanes coalesce and threads do not, less the reverse */
    bool is_inferred;    /* no directive marks the inner loops */
    bool keeps_order;    /* an inner loop's lanes take turns at a sum */
    bool is_asked_for;   /* an inner loop names its level */
    struct stmt *row;    /* the first inner loop */
    struct expr *walked; /* an array through which it walks from a loaded start */
    long element_bytes;
};

/* What the outer body computes for an inner loop, such as its start or a row's address, may lie anywhere. */
static enum spacing spacing_among_threads(const struct verdict *v, struct stmt *inner, const struct access *access)
{
    struct dimension *last = &inner->construct->nest.items[inner->construct->nest.count - 1];
    if (!is_invariant(last->first, v->changed) && spacing_along(access, last->index) != SPACING_SAME)
        return SPACING_FAR;
    LIST_EACH(seen_from_outside, accesses_of(v->outer))
        if (seen_from_outside->expr == access->expr)
            return spacing_along(seen_from_outside, v->fastest);
    return SPACING_SAME;
}

static bool judge_inner_loop(struct stmt *inner, void *context)
{
    struct verdict *v = context;
    if (!is_lane_loop(inner))
        return true;
    const struct construct *loop = inner->construct;
    const struct dimension *last = &loop->nest.items[loop->nest.count - 1];
    long count;
    if (constant_integer(nest_count(loop->nest), &count) && count < SHORTEST_ROW)
        return false;
    v->row = v->row ? v->row : inner;
    v->keeps_order |= loop->is_ordered;
    v->is_asked_for |= !loop->is_free && !loop->is_lockstep;
    LIST_EACH(access, accesses_of(inner)) {
        enum spacing lanes = spacing_along(access, last->index);
        v->gain += (spacing_among_threads(v, inner, access) == SPACING_FAR) - (lanes == SPACING_FAR);
        if (inner == v->row && lanes == SPACING_NEAR && !is_invariant(last->first, v->changed) && access->base &&
            named_variable(access->base) && !v->walked) {
            v->walked = access->base;
            v->element_bytes = type_size(access->expr->type);
        }
    }
    return false;
}

static struct verdict judge(struct stmt *outer, bool is_inferred)
{
    dimension_list nest = outer->construct->nest;
    int contiguous = contiguous_dimension(outer);
    struct verdict v = {.outer = outer,
                        .is_inferred = is_inferred,
                        .changed = usage_of(outer->body),
                        .fastest = nest.items[contiguous < 0 ? nest.count - 1 : contiguous].index};
    visit_stmt(outer->body, &(struct visitor){.stmt = judge_inner_loop, .context = &v});
    /* Threads that take the outer loop alone would not coalesce either, or the source asks for the lanes. */
    if (v.row && !v.gain && !is_inferred && (v.is_asked_for || contiguous < 0))
        v.gain = 1;
    return v;
}

/* ---- The size of the groups ---- */

static struct expr *for_host(const struct scheduler *scheduler, struct expr *value)
{
    return is_argument_value(scheduler->kernel, value) ? value_or_zero(value) : build_long(0, value->first);
}

struct request_for_lanes {
    const struct kernel *kernel;
    struct stmt *choice;
};

static bool choose_before_launch(struct stmt *stmt, void *context)
{
    const struct request_for_lanes *request = context;
    if (!is_construct(stmt, CONSTRUCT_LAUNCH) || stmt->construct->kernel != request->kernel)
        return true;
    struct stmt *launch = moved(stmt);
    *stmt = *new_stmt(STMT_BLOCK, launch->first);
    LIST_EACH(step, request->choice->children)
        append(stmt, *step);
    append(stmt, launch);
    return false;
}

/* Nobody asked for these lanes, so they must be sure to gain. Short rows share cache lines, and stay with one thread. A
 * row of unknown length gets a small group. So does a sum that each lane repeats, unless rows are too few to fill a
 * GPU. */
static struct expr *size_if_inferred(const struct verdict *v, struct symbol *usual, struct expr *rows,
                                     struct expr *length)
{
    const struct token *at = usual->token;
    struct expr *are_few =
        build_both(clone_expr(rows), build_binary(OP_LESS, clone_expr(rows), build_long(FEW_ROWS, at)));
    struct expr *may_be_large = build_both(v->walked ? NULL : clone_expr(length), v->keeps_order ? are_few : NULL);
    struct expr *small = build_integer(SMALL_GROUP, INT_TYPE, at);
    struct expr *size = may_be_large ? build_choice(may_be_large, use(usual), small) : use(usual);
    return build_choice(build_binary(OP_LESS, use(usual), clone_expr(small)), build_integer(1, INT_TYPE, at), size);
}

/* The size is one more argument, which a variant may build in. Only groups that share a whole kernel's loop may span
 * warps: the others stand among the block's own barriers. */
static void pass_size(struct scheduler *scheduler, const struct verdict *v, struct symbol *lanes, bool is_whole)
{
    struct kernel *kernel = scheduler->kernel;
    const struct token *at = kernel->token;
    struct expr *rows = is_whole ? for_host(scheduler, nest_count(v->outer->construct->nest)) : build_long(0, at);
    const struct capture *array = v->walked ? find_capture(kernel->captures, named_variable(v->walked)) : NULL;
    struct expr *walked =
        array && array->rule != FERRY_ADDRESS_DEVICE ? build_decay(use(array->symbol)) : build_long(0, at);
    struct expr *length = for_host(scheduler, nest_count(v->row->construct->nest));
    expr_list arguments =
        EXPRS(build_intrinsic(INTRINSIC_CONSTRUCT, at), rows, length,
              build_conversion(walked, type_pointer(type_basic(TYPE_VOID))), build_long(v->element_bytes, at),
              build_integer(is_whole && !v->keeps_order, INT_TYPE, at));
    struct expr *size = build_intrinsic_call(INTRINSIC_CHOOSE_LANES, INT_TYPE, arguments);
    struct stmt *choice = new_stmt(STMT_BLOCK, at);
    if (v->is_inferred)
        size = size_if_inferred(v, append_variable(choice, "lanes", size), rows, length);
    append(choice, new_declaration(lanes, size));
    visit_stmt(kernel->region->plan,
               &(struct visitor){.stmt = choose_before_launch, .context = &(struct request_for_lanes){kernel, choice}});
    capture_list captures = {0};
    LIST_EACH(capture, kernel->captures)
        LIST_PUSH(captures, *capture);
    LIST_PUSH(captures, (struct capture){.symbol = lanes, .kind = CAPTURE_VALUE});
    kernel->captures = captures;
    scheduler->form->lanes = lanes;
}

/* ---- Which loops ---- */

static bool try_groups(struct scheduler *scheduler, struct stmt *stmt)
{
    struct construct *loop = stmt->construct;
    if ((loop->levels & LEVEL_VECTOR) || (!loop->forks && (loop->levels & LEVEL_THREAD)) ||
        !may_take_threads(scheduler, stmt))
        return false;
    bool is_whole = stmt == scheduler->body;
    struct stmt *inferred = is_whole ? with_inferred_lanes(stmt, scheduler->options) : NULL;
    struct verdict v = judge(inferred ? inferred : stmt, inferred);
    struct symbol *lanes =
        scheduler->form->lanes ? scheduler->form->lanes : new_variable("lanes", INT_TYPE, stmt->first);
    struct stmt *code =
        v.gain > 0 ? as_group_code(scheduler->kernel, v.outer, inferred, lanes, &scheduler->lanes_communicate) : NULL;
    if (!code)
        return false;
    if (!scheduler->form->lanes)
        pass_size(scheduler, &v, lanes, is_whole);
    if (scheduler->options->info)
        note_at(v.row->first,
                "on a GPU, this loop is shared among the lanes that run one iteration of the loop at line %d",
                stmt->first->line);
    put_contiguous_last(stmt);
    stmt->body = code;
    loop->levels |= LEVEL_THREAD;
    loop->forks = loop->has_lane_groups = true;
    loop->value = NULL;
    return true;
}

/* Below the loops that only gangs share, a loop for a gang's threads may give each iteration a group. */
static bool try_inner_loop(struct stmt *stmt, void *scheduler)
{
    if (!is_construct(stmt, CONSTRUCT_LOOP))
        return true;
    const struct construct *loop = stmt->construct;
    if ((loop->levels & (LEVEL_GANG | LEVEL_THREAD)) == LEVEL_THREAD)
        try_groups(scheduler, stmt);
    return loop->levels == LEVEL_GANG && !loop->is_free;
}

void form_lane_groups(struct scheduler *scheduler)
{
    const struct region *region = scheduler->kernel->region;
    if (scheduler->shows_threads || scheduler->is_tiled || scheduler->absorbed.count || region->is_serial ||
        region->spread)
        return;
    if (!is_one_loop(scheduler, scheduler->body) || !try_groups(scheduler, scheduler->body))
        visit_stmt(scheduler->body, &(struct visitor){.stmt = try_inner_loop, .context = scheduler});
}
