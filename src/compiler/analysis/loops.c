/* loops.c: decides, from the outside in, which loops are parallel and what their scalars are. */
#include "analysis/access.h"
#include "analysis/analysis.h"
#include "analysis/dependence.h"
#include "analysis/flow.h"
#include "analysis/reductions.h"
#include "c/diagnostic.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "ir/usage.h"

struct settler {
    const struct options *options;
    const struct action *action; /* null in a routine */
    struct stmt *body;
    usage *function_uses;
    struct stmt *outermost;
    usage uses;
};

/* Each iteration sets a linear variable, whether or not the one before has advanced it. */
static struct stmt *with_linear_value(const struct private_item *item, struct stmt *before, struct stmt *body)
{
    struct symbol *next = append_variable(before, "next", clone_expr(item->item));
    struct stmt *turn = new_stmt(STMT_BLOCK, body->first);
    append(turn, new_expression(build_assign(clone_expr(item->item), use(next))));
    append(turn,
           new_expression(build_assign(use(next), build_binary(OP_ADD, use(next), clone_expr(item->linear_step)))));
    append(turn, body);
    return turn;
}

void make_sequential(struct stmt *loop)
{
    const struct construct *construct = loop->construct;
    struct stmt *nest = loop->body, *linear = new_stmt(STMT_BLOCK, loop->first);
    LIST_EACH(item, construct->privates)
        if (item->linear_step)
            nest = with_linear_value(item, linear, nest);
    for (int i = construct->nest.count - 1; i >= 0; i--) {
        nest = dimension_as_loop(&construct->nest.items[i], nest);
        nest->is_sequential = true;
        nest->first = loop->first;
    }
    if (linear->children.count) {
        append(linear, nest);
        nest = linear;
    }
    struct stmt *scope = new_construct(CONSTRUCT_SCOPE, nest, loop->first);
    LIST_EACH(item, construct->privates)
        if (item->flags == PRIVATE_FIRST)
            LIST_PUSH(scope->construct->privates, *item);
    *loop = *(scope->construct->privates.count ? scope : nest);
}

static bool has_address_taken(const struct settler *s, const struct symbol *variable)
{
    if (s->action && !s->function_uses->count)
        *s->function_uses = usage_of(s->action->function->body);
    return usage_find(s->action ? *s->function_uses : s->uses, variable).escapes;
}

static bool is_live_after(const struct settler *s, const struct stmt *loop, struct symbol *scalar)
{
    const struct capture *capture = s->action ? find_capture(s->action->region->captures, scalar) : NULL;
    if (usage_find(s->uses, scalar).escapes || (s->action && find_private(s->action->region->privates, scalar)))
        return true;
    if (!capture)
        return scalar->has_static_storage || is_read_after(s->body, loop->first, scalar);
    if (capture->kind == CAPTURE_REFERENCE)
        return true;
    if (!capture->shares_when_written)
        return is_read_after(s->body, loop->first, scalar);
    return scalar->has_static_storage || has_address_taken(s, scalar) ||
           is_read_later_in(s->action->function, loop->first, scalar);
}

/* A scalar that the loop changes, and may also reach as *p. */
static const struct symbol *aliased_scalar(const struct settler *s, struct stmt *loop)
{
    LIST_EACH(used, usage_of(loop)) {
        if (!used->is_written || used->is_declared || !type_is_scalar(used->symbol->type) ||
            !has_address_taken(s, used->symbol))
            continue;
        LIST_EACH(access, accesses_of(loop))
            if (!access->is_of_variable && poly_is_zero(access_offset(access)) &&
                type_compatible(access->expr->type, used->symbol->type))
                return used->symbol;
    }
    return NULL;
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

/* Gives the loop its own copy of each scalar that allows it. Returns one that does not, or null. */
static const struct symbol *settle_scalars(const struct settler *s, struct stmt *loop)
{
    struct construct *construct = loop->construct;
    const struct symbol *shared = NULL;
    usage uses = usage_of(loop->body), with_indices = usage_of(loop);
    expr_list copies = {0};
    LIST_EACH(used, uses) {
        struct symbol *variable = used->symbol;
        struct private_item item;
        if (used->is_declared || !used->is_written || find_private(construct->privates, variable))
            continue;
        bool is_scalar = type_is_scalar(variable->type) && !used->escapes;
        bool is_fresh = is_scalar && !reads_before_writing(loop->body, variable);
        /* Threads could not share a temporary. A flag that they only set stays shared. */
        bool is_temporary =
            is_fresh && construct->infers_reductions && !construct->needs_proof && is_read(loop->body, variable);
        /* The checker reports a temporary that the source's own rules leave shared among threads. */
        bool is_checked =
            s->options->checks_mappings && !construct->infers_reductions && (construct->levels & LEVEL_THREAD);
        if (is_fresh && !is_checked && !is_live_after(s, loop, variable)) {
            LIST_PUSH(copies, use(variable));
        } else if ((is_temporary || (is_fresh && construct->needs_proof)) && always_writes(loop->body, variable)) {
            LIST_PUSH(construct->privates,
                      (struct private_item){.item = use(variable), .flags = PRIVATE_LAST | PRIVATE_INFERRED});
        } else if (is_temporary) {
            LIST_PUSH(copies, use(variable));
            if (s->options->info)
                note_at(loop->first, "'%s' is private to each iteration, and keeps its old value after the loop",
                        variable->name);
        } else if (construct->infers_reductions && !used->escapes &&
                   find_reduction(loop->body, variable, construct->needs_proof, &item) &&
                   has_steady_bounds(item.item, with_indices)) {
            LIST_PUSH(construct->privates, item);
        } else if (type_is_scalar(variable->type)) {
            shared = variable;
            if (is_scalar && !is_fresh && construct->infers_reductions && !construct->needs_proof)
                warning_at(used->token,
                           "the iterations of a parallel loop pass '%s' on to each other; it may need a 'reduction' or "
                           "'private' clause",
                           variable->name);
        }
    }
    loop->body = with_private_copies(copies, loop->body);
    return shared;
}

static const char *obstacle_to_proof(struct stmt *loop)
{
    usage uses = usage_of(loop->body);
    LIST_EACH(dimension, loop->construct->nest) {
        if (may_change(uses, dimension->index))
            return "it changes its own index";
        if (has_side_effects(dimension->bound) || has_side_effects(dimension->step))
            return "its bounds have side effects";
        LIST_EACH(used, uses)
            if (used->is_written && type_is_scalar(used->symbol->type) && dimension_mentions(dimension, used->symbol))
                return arena_format("it changes '%s', on which its bounds depend", used->symbol->name);
    }
    if (holds_statement(loop->body, STMT_GOTO) || holds_statement(loop->body, STMT_RETURN))
        return "it holds a jump";
    return has_only_pure_calls(loop->body) ? NULL : "it calls a function that may touch memory";
}

/* A guard is tested by the host before the launch. */
static bool host_can_test(const struct settler *s, struct expr *guard)
{
    usage needed = {0}, changed = usage_of(s->outermost);
    usage_add_expr(&needed, guard);
    LIST_EACH(used, needed) {
        const struct capture *capture = s->action ? find_capture(s->action->region->captures, used->symbol) : NULL;
        if (!capture || (used->is_followed && capture->rule == FERRY_ADDRESS_DEVICE) ||
            (type_is_scalar(used->symbol->type) && may_change(changed, used->symbol)))
            return false;
    }
    return true;
}

/* Returns null, or why the loop must stay sequential; it is then unchanged. */
static const char *try_parallel(struct settler *s, struct stmt *stmt, struct stmt *candidate)
{
    const char *reason = obstacle_to_proof(candidate);
    if (reason)
        return reason;
    const struct symbol *shared = aliased_scalar(s, candidate);
    shared = shared ? shared : settle_scalars(s, candidate);
    if (shared)
        return arena_format("one iteration passes '%s' on to another", shared->name);
    struct stmt original = *stmt;
    *stmt = *candidate;
    reason = prove_independent(stmt, s->outermost, s->options);
    if (!reason && stmt->construct->guard && !host_can_test(s, stmt->construct->guard))
        reason = "its independence depends on values that the host cannot test";
    if (reason)
        *stmt = original;
    return reason;
}

static void note_sequential(const struct settler *s, const struct stmt *stmt, const char *reason)
{
    if (s->options->info)
        note_at(stmt->first, "loop stays sequential: %s", reason);
}

/* Returns the parallel loop that `stmt` has become, or null. */
static struct stmt *parallelise_plain_loop(struct settler *s, struct stmt *stmt)
{
    struct dimension header;
    const char *reason = loop_read_header(stmt, &header);
    if (reason) {
        note_sequential(s, stmt, reason);
        return NULL;
    }
    struct stmt *candidate = new_construct(CONSTRUCT_LOOP, NULL, stmt->first);
    struct construct *loop = candidate->construct;
    loop->is_free = loop->forks = loop->needs_proof = loop->infers_reductions = true;
    struct symbol *index = loop_absorb(candidate, clone_stmt(stmt));
    bool keeps_index = index != loop->nest.items[0].index && is_live_after(s, stmt, index);
    if ((reason = try_parallel(s, stmt, candidate))) {
        note_sequential(s, stmt, reason);
        return NULL;
    }
    if (!keeps_index)
        return stmt;
    struct stmt *block = new_stmt(STMT_BLOCK, stmt->first), *inner = moved(stmt);
    append(block, inner);
    append(block, new_expression(build_assign(use(index), dimension_value(&header, dimension_count(&header)))));
    *stmt = *block;
    return inner;
}

static void settle(struct stmt *stmt, void *context)
{
    struct settler s = *(struct settler *)context;
    bool is_loop = stmt->kind == STMT_FOR || is_construct(stmt, CONSTRUCT_LOOP);
    if (is_loop && !s.outermost)
        s.outermost = stmt;
    if (stmt->kind == STMT_FOR && !stmt->is_sequential && s.action && s.action->region->is_splittable) {
        struct stmt *loop = parallelise_plain_loop(&s, stmt);
        stmt = loop ? loop : stmt;
    } else if (is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->needs_proof) {
        const char *reason = try_parallel(&s, stmt, clone_stmt(stmt));
        if (reason) {
            note_sequential(&s, stmt, reason);
            make_sequential(stmt);
        }
    } else if (is_construct(stmt, CONSTRUCT_LOOP)) {
        settle_scalars(&s, stmt);
    }
    /* The host runs a sequential loop around the nests of a splittable region. */
    if (s.outermost == stmt && stmt->kind == STMT_FOR && s.action && s.action->region->is_splittable)
        s.outermost = NULL;
    each_substatement(stmt, settle, &s);
}

void settle_loops(struct module *module)
{
    const struct stmt *function = NULL;
    usage function_uses = {0};
    LIST_EACH(action, module->regions) {
        struct stmt *body = (*action)->region->body;
        if ((*action)->function->body != function)
            function_uses = (usage){0};
        function = (*action)->function->body;
        settle(body, &(struct settler){module->options, *action, body, &function_uses, NULL, usage_of(body)});
    }
    LIST_EACH(routine, module->routines) {
        struct stmt *body = (*routine)->body;
        if (body && holds_construct(body, 1U << CONSTRUCT_LOOP))
            settle(body, &(struct settler){module->options, NULL, body, NULL, NULL, usage_of(body)});
    }
}
