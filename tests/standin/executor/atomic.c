/* atom.OP old, [address], value, new?      red.OP [address], value */
#include "machine.h"
#include "numbers.h"

static uint64_t combine_reals(enum operation operation, struct type type, uint64_t old, uint64_t value)
{
    if (type.is_pair) {
        type.is_pair = false;
        return combine_reals(operation, type, old, value) | combine_reals(operation, type, old >> 16, value >> 16)
                                                                << 16;
    }
    double a = decode_real(old, type), b = decode_real(value, type);
    return encode_real(operation == MIN ? least(a, b) : operation == MAX ? greatest(a, b) : a + b, type);
}

uint64_t combine(enum operation operation, struct type type, uint64_t old, uint64_t value)
{
    if (type.kind & REALS)
        return combine_reals(operation, type, old, value);
    old = extend(old, type);
    value = extend(value, type);
    switch (operation) {
    case ADD:
        return old + value;
    case MIN:
        return is_less(value, old, type) ? value : old;
    case MAX:
        return is_less(old, value, type) ? value : old;
    case AND:
        return old & value;
    case OR:
        return old | value;
    case XOR:
        return old ^ value;
    case INCREMENT:
        return old >= value ? 0 : old + 1;
    case DECREMENT:
        return old == 0 || old > value ? value : old - 1;
    default:
        return value;
    }
}

/* In global memory, the sum of two floats takes subnormal values as zero. */
static uint64_t updated(const struct instruction *in, bool is_global, uint64_t old, uint64_t value, uint64_t swapped)
{
    struct type type = in->type;
    if (in->operation == SWAP)
        return extend(old ^ value, type) ? old : swapped;
    if (is_global && type.kind == FLOAT && type.bits == 32)
        return flush(combine(in->operation, type, flush(old, type), flush(value, type)), type);
    return combine(in->operation, type, old, value);
}

static void run_atomic(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    int results = in->form->detail ? in->elements : 0;
    unsigned bytes = bytes_of(in->type);
    row pointers;
    locate(warp, in, &in->operands[results], in->space, ATOMIC, bytes * in->elements, lanes, pointers);
    for (int element = 0; element < in->elements; element++) {
        const uint64_t *values = operand_row(warp, in, results + 1 + element);
        const uint64_t *swapped = operand_row(warp, in, in->operand_count - 1);
        EACH_LANE(lane, lanes)
        {
            char *at = pointer_from(pointers[lane] + element * bytes);
            bool is_global = (uint64_t)(at - warp->block->shared) >= DYNAMIC_SHARED_START + STANDIN_OPT_IN_SHARED_BYTES;
            uint64_t old = 0;
            memcpy(&old, at, bytes);
            uint64_t value = updated(in, is_global, old, values[lane], swapped[lane]);
            warp->has_changed |= memcmp(&old, &value, bytes) != 0;
            memcpy(at, &value, bytes);
            if (results)
                operand_row(warp, in, element)[lane] = old;
        }
    }
    if (results)
        note_poll(warp, in, lanes);
}

/* The detail is whether there is a result. */
const struct form atomic_forms[] = {
    {"atom", run_atomic, ANY_TYPE, 4, ADDRESSED | ORDERING | OPERATION, .detail = true},
    {"red", run_atomic, ANY_TYPE, 2, ADDRESSED | ORDERING | OPERATION, .detail = false},
    {0},
};
