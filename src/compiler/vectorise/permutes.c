/* permutes.c: operations across the lanes of a strip, which is then a warp.
 *
 *     @permute(v, 1, 2, 3, 3)    becomes    __builtin_shuffle(v, (int4){1, 2, 3, 3})
 */
#include "vectorise/strip.h"

/* Register `part` of the result. Each round takes in the lanes that come from one more register. */
static struct expr *permuted_register(struct strip *s, expr_list registers, struct expr **sources, int part)
{
    long lanes = registers.items[0]->type->length;
    struct expr *result = registers.items[sources[part * lanes]->integer / lanes];
    unsigned taken = 1U << sources[part * lanes]->integer / lanes;
    long places[lanes];
    bool is_in_place = true;
    for (long lane = 0; lane < lanes; lane++) {
        long source = sources[part * lanes + lane]->integer;
        places[lane] = taken >> source / lanes & 1 ? source % lanes : lane;
        is_in_place &= places[lane] == lane;
    }
    for (int next = 0; next < registers.count; next++) {
        expr_list order = {0};
        bool is_needed = !is_in_place && next + 1 == registers.count, is_source = false;
        for (long lane = 0; lane < lanes; lane++) {
            long source = sources[part * lanes + lane]->integer;
            bool comes = source / lanes == next && !(taken >> next & 1);
            LIST_PUSH(order, build_integer(comes ? lanes + source % lanes : places[lane], INT_TYPE, s->b->at));
            is_source |= comes;
        }
        if (!is_needed && !is_source)
            continue;
        result = shuffled(s->b, result, is_source ? registers.items[next] : result, order);
        for (long lane = 0; lane < lanes; lane++)
            places[lane] = lane;
        is_in_place = true;
    }
    return result;
}

/* An idle lane gives 0. */
static const struct value *permute(struct strip *s, struct expr *call)
{
    struct expr **operands = call->operands.items;
    const struct value *value = evaluate(s, operands[1]);
    if (s->region->mask)
        value = select_value(s, s->region->mask, value, uniform_value(s, cast_to(value->type, word(s->b, 0))));
    if (value->shape == UNIFORM)
        return value;
    if (call->operands.count == 3) {
        const struct value *source = evaluate(s, operands[2]);
        struct lane_address lanes = address_of_scalar(s, build_decay(spilled(s, value)));
        forget_memory(s);
        return load_value(s, address_plus(s, lanes, source, word(s->b, type_size(value->type))), value->type);
    }
    expr_list registers = registers_of(s, value), results = {0};
    for (int part = 0; part < registers.count; part++)
        LIST_PUSH(results, permuted_register(s, registers, operands + 2, part));
    return varying_value(s, value->type, results);
}

static const struct value *ballot(struct strip *s, struct expr *call)
{
    const struct value *holds = evaluate(s, call->operands.items[1]);
    const struct value *mask = mask_value(mask_registers(s, holds, s->mask_bytes));
    return uniform_value(
        s, define(s->b, cast_to(call->type, mask_bits(s, mask_binary(s, OP_AND, s->region->mask, mask)))));
}

const struct value *evaluate_across_lanes(struct strip *s, struct expr *expr)
{
    if (intrinsic_of(expr) == INTRINSIC_PERMUTE)
        return permute(s, expr);
    return intrinsic_of(expr) == INTRINSIC_BALLOT ? ballot(s, expr) : NULL;
}
