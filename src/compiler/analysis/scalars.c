/* scalars.c: scalar privatisation. What a loop does with a scalar from outside decides its fate:
 *
 *     t = x[i]; y[i] = t * t;         written before it is read, and dead afterwards: a variable of each iteration
 *     the same, but live afterwards   lastprivate
 *     if (x[i]) { t = i; y[t] = 0; }  live, and not always written: private, and copied out where it is written
 *     s += x[i];                      a reduction; see reductions.c
 *     anything else                   shared, which keeps a loop that needs proof sequential
 */
#include "analysis/scalars.h"

#include "analysis/alias.h"
#include "analysis/analysis.h"
#include "analysis/reductions.h"
#include "analysis/scratch.h"
#include "c/diagnostic.h"
#include "ir/private.h"
#include "ir/tree.h"

static bool is_exposed(const struct surroundings *around, const struct symbol *variable)
{
    return variable->has_static_storage || usage_find(around->function_uses, variable).escapes;
}

bool is_live_after(const struct surroundings *around, const struct stmt *loop, struct symbol *scalar)
{
    const struct action *action = around->action;
    const struct capture *capture = action ? find_capture(action->region->captures, scalar) : NULL;
    if (usage_find(around->uses, scalar).escapes || (action && find_private(action->region->privates, scalar)))
        return true;
    if (capture ? capture->kind == CAPTURE_REFERENCE : scalar->has_static_storage)
        return true;
    if (capture && capture->shares_when_written &&
        (is_exposed(around, scalar) || is_read_later_in(action->function, action->first, scalar)))
        return true;
    return is_read_after(around->body, around->path, loop->first, scalar);
}

/* ---- Aliases ---- */

/* An access that reaches a new element in every iteration is in an array. */
static bool walks_array(const struct access *access, const struct stmt *loop)
{
    poly stride, rest;
    long bytes;
    LIST_EACH(dimension, loop->construct->nest)
        if (!access->conditions && poly_split(access_offset(access), use(dimension->index), &stride, &rest) &&
            poly_is_constant(stride, &bytes) && bytes)
            return true;
    return false;
}

static bool may_be_scalar(const struct access *access, struct symbol *scalar, const struct options *options)
{
    struct access whole = {.expr = use(scalar), .is_of_variable = true};
    whole.base = whole.expr;
    return !access->is_of_variable && type_size(access->expr->type) <= type_size(scalar->type) &&
           access->subscripts.count == 1 && may_alias(access, &whole, options);
}

/* C lets a pointer reach only the object that it points into, so the offsets do not matter. */
static struct expr *points_elsewhere(struct expr *pointer, struct symbol *scalar)
{
    const struct type *size = type_basic(TYPE_ULONG);
    struct expr *offset = build_binary(OP_SUBTRACT, build_conversion(clone_expr(pointer), size),
                                       build_conversion(build_address(use(scalar)), size));
    return build_binary(OP_GREATER_EQUAL, offset, build_long(type_size(scalar->type), pointer->first));
}

const struct symbol *rule_out_aliased_scalars(const struct surroundings *around, struct stmt *loop, struct expr **guard)
{
    array_list arrays = {0};
    LIST_EACH(used, usage_of(loop)) {
        struct symbol *scalar = used->symbol;
        if (!used->is_written || used->is_declared || !type_is_scalar(scalar->type) || !is_exposed(around, scalar))
            continue;
        arrays = arrays.count ? arrays : arrays_of(accesses_of(loop));
        LIST_EACH(array, arrays) {
            bool may_reach = false;
            LIST_EACH(access, array->accesses)
                may_reach |= may_be_scalar(access, scalar, around->options) && !walks_array(access, loop);
            if (may_reach && !array->base)
                return scalar;
            if (may_reach)
                *guard = build_both(*guard, points_elsewhere(array->base, scalar));
        }
    }
    return NULL;
}

/* ---- Copies ---- */

struct watch {
    const struct symbol *scalar;
    struct symbol *is_written;
};

static bool watch_store(struct expr *expr, void *context)
{
    const struct watch *watch = context;
    if (!is_store(expr) || !is_part_of(expr->operands.items[0], watch->scalar))
        return true;
    struct expr *sets = build_assign(use(watch->is_written), build_integer(1, INT_TYPE, expr->first));
    *expr = *build_binary(OP_COMMA, sets, arena_copy(expr, sizeof *expr));
    return false;
}

/* As with a shared scalar, any of several iterations that write it may be the one that counts. */
static struct stmt *with_copy_written_back(struct symbol *scalar, struct stmt *body)
{
    struct stmt *block = new_stmt(STMT_BLOCK, body->first);
    struct watch watch = {scalar, append_variable(block, "is_written", build_integer(0, INT_TYPE, body->first))};
    visit_stmt(body, &(struct visitor){.expr = watch_store, .context = &watch});
    struct private_copy copy = private_create(use(scalar), block, body);
    if (!type_is_scalar(scalar->type)) /* some parts may stay as they are */
        append(block, copy_statement(copy.copy, copy.original));
    append(block, absorb_continues(body));
    append(block, new_if(use(watch.is_written), copy_statement(copy.original, copy.copy), NULL));
    return block;
}

static bool has_steady_bounds(struct expr *item, usage uses)
{
    for (; item->kind == EXPR_SECTION || item->kind == EXPR_INDEX; item = section_base(item))
        if (!is_invariant(section_lower(item), uses) || !is_invariant(section_length(item), uses))
            return false;
    return item->kind == EXPR_NAME;
}

static bool is_read(struct stmt *body, const struct symbol *variable)
{
    return count_mentions(body, variable) > count_stores(body, variable, true);
}

/* A gang runs its share of such a loop in order, and may pass its own variables from one iteration to the next. */
static bool stays_with_gang(const struct surroundings *around, const struct construct *loop, struct symbol *variable)
{
    const struct capture *capture = around->action ? find_capture(around->action->region->captures, variable) : NULL;
    bool is_gangs = capture ? (capture->kind != CAPTURE_REFERENCE && !capture->shares_when_reduced) ||
                                  capture->rule == FERRY_ADDRESS_SNAPSHOT
                            : !variable->has_static_storage;
    return is_gangs && loop->is_gang_static && loop->levels == LEVEL_GANG;
}

static bool drop_directive(struct stmt *stmt, void *action)
{
    bool is_dropped = stmt->kind == STMT_DIRECTIVE && stmt->first == ((const struct action *)action)->first;
    if (is_dropped)
        *stmt = *new_stmt(STMT_EMPTY, stmt->first);
    return !is_dropped;
}

/* An address that only the region takes, for callees that have been inlined since, exposes nothing. */
static bool stays_exposed(const struct surroundings *around, const struct symbol *variable)
{
    if (!is_exposed(around, variable))
        return false;
    if (!around->action || variable->has_static_storage || usage_find(around->uses, variable).escapes)
        return true;
    struct stmt *rest = clone_stmt(around->action->function->body);
    visit_stmt(rest, &(struct visitor){.stmt = drop_directive, .context = (void *)around->action});
    return usage_find(usage_of(rest), variable).escapes;
}

static bool is_any_part_live(const struct surroundings *around, struct stmt *loop, struct symbol *variable)
{
    const struct action *action = around->action;
    if (stays_exposed(around, variable) || facts_of(variable)->is_mapped ||
        (action && (find_private(action->region->privates, variable) ||
                    has_part_read_later(action->function, action->first, variable))))
        return true;
    return count_mentions(around->body, variable) > count_mentions(loop, variable);
}

/* A struct or a short array that serves each iteration as scratch is treated as a scalar would be. */
static void settle_scratch(const struct surroundings *around, struct stmt *loop, struct symbol *variable,
                           expr_list *copies)
{
    struct scratch_use how = scratch_use_of(loop->body, variable);
    if (!how.is_fresh)
        return;
    if (!is_any_part_live(around, loop, variable))
        LIST_PUSH(*copies, use(variable));
    else if (how.is_always_written && (how.is_read || loop->construct->needs_proof))
        LIST_PUSH(loop->construct->privates,
                  (struct private_item){.item = use(variable), .flags = PRIVATE_LAST | PRIVATE_INFERRED});
    else if (!loop->construct->needs_proof && how.is_read)
        loop->body = with_copy_written_back(variable, loop->body);
}

/* As in `y[i] += a[i][j]`, with j as the index. Its iterations cannot be independent, whatever the directive says. */
static bool updates_one_element(struct stmt *loop)
{
    access_list accesses = accesses_of(loop);
    LIST_EACH(store, accesses) {
        bool is_fixed = store->is_write && !store->is_atomic && store->base && access_offset(store) &&
                        !type_is_arithmetic(store->base->type) &&
                        !find_private(loop->construct->privates, root_variable(store->base));
        LIST_EACH(dimension, loop->construct->nest)
            is_fixed = is_fixed && !poly_mentions(access_offset(store), dimension->index);
        LIST_EACH(load, accesses)
            if (is_fixed && load->is_read && expr_equal(load->expr, store->expr))
                return true;
    }
    return false;
}

/* A flag ends the same in any order. */
static bool is_flag(const struct surroundings *around, struct stmt *loop, const struct symbol *scalar)
{
    return loop->first == around->outermost->first && type_is_integer(scalar->type) && !is_read(loop->body, scalar) &&
           stores_one_constant(loop->body, scalar);
}

const struct symbol *settle_scalars(const struct surroundings *around, struct stmt *loop)
{
    struct construct *construct = loop->construct;
    const struct symbol *shared = NULL;
    usage uses = usage_of(loop->body), with_indices = usage_of(loop);
    expr_list copies = {0};
    LIST_EACH(used, uses) {
        struct symbol *variable = used->symbol;
        struct private_item item;
        if (used->is_declared && variable->has_static_storage && type_is_scalar(variable->type) && used->is_written)
            shared = variable;
        if (used->is_declared || !used->is_written || find_private(construct->privates, variable))
            continue;
        if (!type_is_scalar(variable->type) && construct->infers_reductions && !used->escapes &&
            !stays_with_gang(around, construct, variable))
            settle_scratch(around, loop, variable, &copies);
        if (find_private(construct->privates, variable))
            continue;
        bool is_scalar = type_is_scalar(variable->type) && !used->escapes &&
                         !(construct->needs_proof && (variable->type->qualifiers & QUALIFIER_VOLATILE));
        bool is_fresh = is_scalar && !reads_before_writing(loop->body, variable);
        /* Threads could not share a temporary. A flag that they only set stays shared. */
        bool is_temporary =
            is_fresh && construct->infers_reductions && !construct->needs_proof && is_read(loop->body, variable);
        /* The checker reports a temporary that the source's own rules leave shared among threads. */
        bool is_checked =
            around->options->checks_mappings && !construct->infers_reductions && (construct->levels & LEVEL_THREAD);
        if (is_fresh && !is_checked && !is_live_after(around, loop, variable)) {
            LIST_PUSH(copies, use(variable));
        } else if (stays_with_gang(around, construct, variable)) {
            continue;
        } else if ((is_temporary || (is_fresh && construct->needs_proof)) && always_writes(loop->body, variable)) {
            LIST_PUSH(construct->privates,
                      (struct private_item){.item = use(variable), .flags = PRIVATE_LAST | PRIVATE_INFERRED});
        } else if (is_temporary) {
            loop->body = with_copy_written_back(variable, loop->body);
        } else if (construct->infers_reductions && !used->escapes &&
                   find_reduction(loop, variable, around->options->fast_math, &item) &&
                   has_steady_bounds(item.item, with_indices)) {
            LIST_PUSH(construct->privates, item);
        } else if (type_is_scalar(variable->type) && !(is_scalar && is_flag(around, loop, variable))) {
            shared = variable;
            if (is_scalar && !is_fresh && construct->infers_reductions && !construct->needs_proof)
                warning_at(used->token,
                           "the iterations of a parallel loop pass '%s' on to each other; it may need a 'reduction' or "
                           "'private' clause",
                           variable->name);
        }
    }
    loop->body = with_private_copies(copies, loop->body);
    bool is_inner = loop != around->outermost && is_construct(around->outermost, CONSTRUCT_LOOP) &&
                    !(construct->levels & LEVEL_GANG);
    if (is_inner && construct->infers_reductions && !construct->needs_proof && !around->options->checks_mappings &&
        updates_one_element(loop)) {
        if (around->options->info)
            note_at(loop->first, "loop stays sequential: its iterations update one element");
        make_sequential(loop);
    }
    return shared;
}
