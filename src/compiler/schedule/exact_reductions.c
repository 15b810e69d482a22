/* exact_reductions.c: a loop that the program wrote as sequential may have its real reductions reordered, but only
 * their rounding may show that. A second reduction beside each keeps what the new order would lose.
 *
 * Part of a sum may overflow where no sum in the source's order does. So the terms are also added on a smaller scale:
 *
 *     loop reduce +(s) { s += a[i]; }
 * becomes
 *     scaled = s / 2^40; loop reduce +(s) +(scaled) { t = a[i]; s += t; scaled += t / 2^40; }
 *     if (s is not finite) s = scaled * 2^40;
 *
 * 0.0 and -0.0 are equal, so a maximum is whichever came first, or last. An integer keeps that zero's place and sign:
 *
 *     loop reduce max(m) (i) { if (a[i] > m) m = a[i]; }
 * becomes
 *     loop reduce max(m) min(zero) (i) { ...; if (a[i] == 0) zero = min(zero, 2 * i + signbit(a[i])); }
 *     if (m == 0) m = zero & 1 ? -0.0 : 0.0;
 */
#include "analysis/analysis.h"
#include "analysis/reductions.h"
#include "ir/library.h"
#include "ir/loop.h"
#include "ir/private.h"
#include "ir/tree.h"
#include "schedule/schedule.h"

#include <limits.h>
#include <string.h>

static const double SCALE = 0x1p40;

/* What runs once before all of a loop's iterations are merged, and once after. */
struct bracket {
    struct stmt *before, *after;
};

static struct expr *real_like(long double value, const struct expr *other)
{
    const struct type *type = other->type->kind == TYPE_COMPLEX ? other->type->base : other->type;
    return build_real(value, type_unqualified(type), other->first);
}

static void add_reduction(struct stmt *loop, struct symbol *variable, enum reduction_op op)
{
    LIST_PUSH(loop->construct->privates,
              (struct private_item){.item = use(variable), .flags = PRIVATE_REDUCTION, .op = op});
}

/* ---- Sums ---- */

struct sum {
    struct symbol *variable, *scaled;
    struct stmt *block; /* that takes the place of a step */
};

static void add_term(const struct sum *sum, struct expr *term, enum operator op)
{
    struct symbol *value = append_variable(sum->block, "term", clone_expr(term));
    *term = *use(value);
    struct expr *small = build_binary(OP_MULTIPLY, use(value), real_like(1 / SCALE, use(sum->scaled)));
    append(sum->block, new_expression(build_update(op, use(sum->scaled), small)));
}

static void add_chain(const struct sum *sum, struct expr *chain)
{
    chain = without_conversions(chain);
    if (chain->kind != EXPR_BINARY)
        return;
    int own = expr_mentions(chain->operands.items[1], sum->variable);
    add_chain(sum, chain->operands.items[own]);
    add_term(sum, chain->operands.items[!own], chain->op);
}

static bool add_to_inner_loop(struct stmt *stmt, void *context)
{
    const struct sum *sum = context;
    if (is_construct(stmt, CONSTRUCT_LOOP) && find_private(stmt->construct->privates, sum->variable))
        add_reduction(stmt, sum->scaled, REDUCE_SUM);
    return true;
}

static void keep_sum_in_range(struct stmt *loop, struct symbol *variable, stmt_list steps, struct bracket bracket)
{
    struct expr *start = build_binary(OP_MULTIPLY, use(variable), real_like(1 / SCALE, use(variable)));
    struct sum sum = {variable, append_variable(bracket.before, "scaled", start), NULL};
    visit_stmt(loop, &(struct visitor){.stmt = add_to_inner_loop, .context = &sum});
    LIST_EACH(step, steps) {
        struct expr *store = (*step)->expr;
        sum.block = new_stmt(STMT_BLOCK, (*step)->first);
        if (store->kind == EXPR_UPDATE)
            add_term(&sum, store->operands.items[1], store->op);
        else if (store->kind == EXPR_ASSIGN)
            add_chain(&sum, store->operands.items[1]);
        append(sum.block, moved(*step));
        **step = *sum.block;
    }
    struct expr *overflowed = build_binary(OP_NOT_EQUAL, build_binary(OP_SUBTRACT, use(variable), use(variable)),
                                           real_like(0, use(variable)));
    struct expr *whole = build_binary(OP_MULTIPLY, use(sum.scaled), real_like(SCALE, use(variable)));
    append(bracket.after, new_if(overflowed, new_expression(build_assign(use(variable), whole)), NULL));
}

/* ---- Maxima and minima ---- */

static bool may_be_negative_zero(struct expr *value)
{
    struct library_function known;
    value = without_conversions(value);
    if (called_function(value) && library_lookup(called_function(value), &known))
        return strncmp(known.name, "fabs", strlen("fabs")) != 0;
    bool is_square = value->kind == EXPR_BINARY && value->op == OP_MULTIPLY &&
                     expr_equal(value->operands.items[0], value->operands.items[1]);
    return !is_square && !type_is_integer(value->type);
}

static struct expr *is_zero(struct symbol *variable)
{
    return build_binary(OP_EQUAL, use(variable), real_like(0, use(variable)));
}

/* Twice the place, and the zero's sign. */
static struct expr *zero_key(struct expr *place, struct symbol *zero)
{
    const struct token *at = place->first;
    struct expr *sign = build_builtin_call("copysignf", EXPRS(build_real(1, type_basic(TYPE_FLOAT), at), use(zero)));
    return fold(OP_ADD, fold(OP_MULTIPLY, place, build_long(2, at)), build_binary(OP_LESS, sign, real_like(0, sign)));
}

static struct expr *iteration_number(dimension_list nest, const struct token *at)
{
    struct expr *number = build_long(0, at);
    LIST_EACH(dimension, nest) {
        struct expr *index = use(dimension->index),
                    *first = build_conversion(clone_expr(dimension->first), index->type);
        struct expr *distance =
            type_is_integer(index->type) ? fold(OP_SUBTRACT, index, first) : build_binary(OP_SUBTRACT, index, first);
        number = fold(OP_ADD, fold(OP_MULTIPLY, number, dimension_count(dimension)),
                      fold(OP_DIVIDE, distance, clone_expr(dimension->step)));
    }
    return number;
}

static void keep_sign_of_zero(struct stmt *loop, struct private_item item, bool keeps_last, struct bracket bracket)
{
    const struct token *at = loop->first;
    struct symbol *variable = item.item->symbol;
    struct expr *none = build_long(keeps_last ? -LONG_MAX : LONG_MAX, at);
    struct symbol *key = append_variable(bracket.before, "zero",
                                         build_choice(is_zero(variable), zero_key(build_long(-1, at), variable), none));

    struct stmt *turn = new_stmt(STMT_BLOCK, at);
    struct private_copy own = private_create(use(variable), turn, loop->body);
    append(turn, reduction_start(&item, own.copy, own.original));
    append(turn, absorb_continues(loop->body));
    append(turn, reduction_merge(&item, own.original, own.copy));
    struct expr *nearer = fold(keeps_last ? OP_MAX : OP_MIN, use(key),
                               zero_key(iteration_number(loop->construct->nest, at), own.storage));
    append(turn, new_if(is_zero(own.storage), new_expression(build_assign(use(key), nearer)), NULL));
    loop->body = turn;
    add_reduction(loop, key, keeps_last ? REDUCE_MAX : REDUCE_MIN);

    struct expr *zero = build_choice(build_binary(OP_BIT_AND, use(key), build_long(1, at)), real_like(-0.0, item.item),
                                     real_like(0, item.item));
    append(bracket.after, new_if(is_zero(variable), new_expression(build_assign(use(variable), zero)), NULL));
}

/* ---- Loops ---- */

static bool zeros_may_differ(stmt_list steps, struct symbol *variable, bool *keeps_last)
{
    bool may_differ = false;
    LIST_EACH(step, steps) {
        struct expr *offered = offered_extreme(*step, variable, keeps_last);
        may_differ |= offered && (*keeps_last || may_be_negative_zero(offered));
    }
    return may_differ;
}

static bool is_real_and_inferred(const struct private_item *item)
{
    return item->flags == (PRIVATE_REDUCTION | PRIVATE_INFERRED) && item->item->kind == EXPR_NAME &&
           type_is_arithmetic(item->item->type) && !type_is_integer(item->item->type);
}

/* Across rows, the loops around it make the better lanes, and then its order costs nothing. */
static bool is_best_in_order(struct stmt *loop)
{
    bool reduces = false, crosses_rows = false;
    LIST_EACH(item, loop->construct->privates)
        reduces |= is_real_and_inferred(item);
    LIST_EACH(access, accesses_of(loop)) {
        poly stride, rest;
        long bytes;
        struct symbol *index = loop->construct->nest.items[loop->construct->nest.count - 1].index;
        crosses_rows |= poly_split(access_offset(access), use(index), &stride, &rest) &&
                        !(poly_is_constant(stride, &bytes) && bytes >= -32 && bytes <= 32);
    }
    return reduces && crosses_rows;
}

struct place {
    struct scheduler *scheduler;
    bool is_in_parallel_loop;
    symbol_list sums; /* that a loop around it keeps in range */
};

static struct bracket make_loop_exact(struct place *at, struct stmt *loop)
{
    struct bracket bracket = {new_stmt(STMT_BLOCK, loop->first), new_stmt(STMT_BLOCK, loop->first)};
    LIST_EACH(item, clone_privates(loop->construct->privates)) {
        if (!is_real_and_inferred(item))
            continue;
        struct symbol *variable = item->item->symbol;
        stmt_list steps = reduction_steps(loop->body, variable);
        bool keeps_last = false;
        if (item->op == REDUCE_SUM && steps.count && !symbols_include(at->sums, variable)) {
            keep_sum_in_range(loop, variable, steps, bracket);
            at->sums.capacity = at->sums.count; /* so that the push copies the list */
            LIST_PUSH(at->sums, variable);
        } else if ((item->op == REDUCE_MAX || item->op == REDUCE_MIN) &&
                   zeros_may_differ(steps, variable, &keeps_last)) {
            keep_sign_of_zero(loop, *item, keeps_last, bracket);
        }
    }
    return bracket;
}

static void make_exact(struct stmt *stmt, void *context)
{
    struct place at = *(struct place *)context;
    struct scheduler *scheduler = at.scheduler;
    bool was_sequential = is_construct(stmt, CONSTRUCT_LOOP) && stmt->construct->needs_proof;
    if (was_sequential && at.is_in_parallel_loop && is_best_in_order(stmt)) {
        make_sequential(stmt);
        was_sequential = false;
    }
    struct bracket bracket = was_sequential ? make_loop_exact(&at, stmt) : (struct bracket){0};
    at.is_in_parallel_loop |= is_construct(stmt, CONSTRUCT_LOOP);
    each_substatement(stmt, make_exact, &at);
    if (!bracket.after || !bracket.after->children.count)
        return;
    if (stmt != scheduler->body) {
        append(bracket.before, moved(stmt));
        append(bracket.before, bracket.after);
        *stmt = *bracket.before;
        return;
    }
    /* Gangs have copies of their own, so only the finish gives these variables values. */
    struct stmt *declarations = new_stmt(STMT_BLOCK, stmt->first);
    LIST_EACH(declaration, bracket.before->children)
        append(declarations, new_declaration((*declaration)->symbol, NULL));
    surround_body(scheduler, declarations, NULL);
    scheduler->finish_start = bracket.before;
    scheduler->finish_end = bracket.after;
}

void make_reductions_exact(struct scheduler *scheduler)
{
    if (!scheduler->options->fast_math &&
        (scheduler->kernel->region->is_splittable || is_construct(scheduler->body, CONSTRUCT_LOOP)))
        make_exact(scheduler->body, &(struct place){.scheduler = scheduler});
}
