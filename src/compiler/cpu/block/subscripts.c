/* subscripts.c: threadIdx is unsigned, so a sum with it may wrap between neighbouring threads, and vector code must
 * test for that. It need not if the sum is used as an int, or picks an element of a declared array: a subscript that
 * wraps there is out of bounds.
 *
 *     tile[(unsigned)x - 1U]
 * becomes
 *     tile[(long)(int)(0U - 1U) + x]
 *
 * Any other subscript is tested once for a whole run, which gets a scalar version in case it wraps.
 */
#include "cpu/block/block.h"
#include "normalise/simplify.h"

#include <limits.h>

static bool is_in_small_array(struct expr *pointer)
{
    const struct type *array = is_decay(pointer) ? pointer->operands.items[0]->type : NULL;
    return (array && array->length > 0 && array->length < INT_MAX / 2) ||
           intrinsic_of(without_conversions(pointer)) == INTRINSIC_GANG_SCRATCH;
}

static bool is_rising_subscript(const struct block_facts *facts, struct expr *expr, enum type_kind kind)
{
    no_wrap_list assumed = {0};
    if (expr->kind != EXPR_INDEX || expr->operands.items[1]->type->kind != kind ||
        !rises_with_x(facts, expr->operands.items[1], &assumed))
        return false;
    LIST_EACH(assumption, assumed)
        if (type_size(assumption->type) < (long)sizeof(int))
            return false;
    return true;
}

static struct expr *origin_of(const struct block_facts *facts, struct expr *index, const struct type *type)
{
    struct expr *origin =
        build_conversion(value_in_thread(facts, index, build_integer(0, INT_TYPE, index->first)), type);
    simplify(origin, NULL);
    return origin;
}

static bool straighten(struct expr *expr, void *context)
{
    const struct block_facts *facts = context;
    if (is_rising_subscript(facts, expr, TYPE_INT) ||
        (is_rising_subscript(facts, expr, TYPE_UINT) && is_in_small_array(expr->operands.items[0])))
        expr->operands.items[1] =
            fold(OP_ADD, origin_of(facts, expr->operands.items[1], INT_TYPE), use(facts->code->thread[0]));
    return true;
}

struct versioning {
    const struct block_facts *facts;
    expr_list origins;
    struct expr *test;
};

static bool assume_no_wrap(struct expr *expr, void *context)
{
    struct versioning *v = context;
    const struct type *type = type_basic(TYPE_UINT);
    struct expr *origin =
        is_rising_subscript(v->facts, expr, TYPE_UINT) ? origin_of(v->facts, expr->operands.items[1], type) : NULL;
    if (!origin || !is_constant_in_run(v->facts, origin))
        return true;
    long constant = 0;
    bool is_known = constant_integer(origin, &constant);
    if (constant > (long)UINT_MAX - MOST_BLOCK_THREADS)
        return true;
    expr->operands.items[1] = fold(OP_ADD, clone_expr(origin), use(v->facts->code->thread[0]));
    LIST_EACH(tested, v->origins)
        is_known |= expr_equal(*tested, origin);
    if (!is_known) {
        LIST_PUSH(v->origins, origin);
        v->test = build_both(v->test, build_binary(OP_LESS_EQUAL, origin,
                                                   build_integer(UINT_MAX - MOST_BLOCK_THREADS, type, expr->first)));
    }
    return true;
}

struct expr *assume_no_wrap_in_run(const struct block_facts *facts, struct stmt *piece)
{
    struct versioning v = {.facts = facts};
    visit_stmt(piece, &(struct visitor){.expr = assume_no_wrap, .context = &v});
    return v.test;
}

/* Conversions that cannot change x hide that it rises evenly. */
static bool drop_round_trip(struct expr *expr, void *x)
{
    struct expr *inner = expr->kind == EXPR_CAST ? expr->operands.items[0] : NULL;
    if (inner && inner->kind == EXPR_CAST && inner->type->kind == TYPE_UINT &&
        inner->operands.items[0]->kind == EXPR_NAME && inner->operands.items[0]->symbol == x &&
        type_is_arithmetic(expr->type))
        overwrite(expr, build_conversion(inner->operands.items[0], expr->type));
    return true;
}

void straighten_subscripts(struct thread_code *code)
{
    struct block_facts facts = analyse_block(code, (symbol_list){0});
    visit_stmt(code->body, &(struct visitor){.expr = straighten, .context = &facts});
    visit_stmt(code->body, &(struct visitor){.expr = drop_round_trip, .context = code->thread[0]});
}
