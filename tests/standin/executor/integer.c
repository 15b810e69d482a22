/* Integer arithmetic, logic and moves. */
#include "machine.h"
#include "numbers.h"

#include <stdlib.h>

typedef unsigned __int128 uint128;

/* The expression sees the sources as they are (x, y, z, w), and the first two extended from their type (a, b). */
#define INTEGER(name, expression)                                                                                  \
    static void name(struct warp *warp, const struct instruction *in, lane_mask lanes)                             \
    {                                                                                                              \
        __attribute__((unused)) const struct type type = in->type;                                                 \
        uint64_t *result = operand_row(warp, in, 0);                                                               \
        const uint64_t *first = operand_row(warp, in, 1), *second = operand_row(warp, in, 2);                      \
        const uint64_t *third = operand_row(warp, in, 3), *fourth = operand_row(warp, in, 4);                      \
        ACROSS(lanes, {                                                                                            \
            __attribute__((unused)) uint64_t x = first[lane], y = second[lane], z = third[lane], w = fourth[lane], \
                                             a = extend(x, type), b = extend(y, type);                             \
            result[lane] = (expression);                                                                           \
        });                                                                                                        \
    }

/* ---- Arithmetic ---- */

static uint64_t high_product(uint64_t a, uint64_t b, struct type type)
{
    if (type.bits < 64)
        return a * b >> type.bits;
    return (type.kind == SIGNED ? (uint128)((__int128)(int64_t)a * (int64_t)b) : (uint128)a * b) >> 64;
}

/* A GPU does not fault on a division by zero. Its result is unspecified. */
static uint64_t quotient(uint64_t a, uint64_t b, struct type type)
{
    if (b == 0)
        return UINT64_MAX;
    if (type.kind != SIGNED)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t product_24(uint64_t a, uint64_t b, struct type type)
{
    type.bits = 24;
    return extend(a, type) * extend(b, type);
}

/* Of the bytes of `a` with those of `b`. */
static uint64_t dot_product(uint64_t a, uint64_t b, const struct instruction *in)
{
    uint64_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8)
        sum += extend(a >> shift, (struct type){in->type.kind, 8, false}) *
               extend(b >> shift, (struct type){in->source_type.kind, 8, false});
    return sum;
}

INTEGER(add, x + y)
INTEGER(subtract, x - y)
INTEGER(multiply, (x * y))
INTEGER(multiply_wide, (a * b))
INTEGER(multiply_high, high_product(a, b, type))
INTEGER(multiply_add, (x * y) + z)
INTEGER(multiply_add_wide, (a * b) + z)
INTEGER(multiply_add_high, high_product(a, b, type) + z)
INTEGER(multiply_24, product_24(a, b, type))
INTEGER(multiply_24_high, product_24(a, b, type) >> 16)
INTEGER(multiply_add_24, product_24(a, b, type) + z)
INTEGER(divide, quotient(a, b, type))
INTEGER(modulo, b ? a - quotient(a, b, type) * b : UINT64_MAX)
INTEGER(negate, -x)
INTEGER(absolute, (int64_t)a < 0 ? -a : a)
INTEGER(minimum, is_less(a, b, type) ? a : b)
INTEGER(maximum, is_less(a, b, type) ? b : a)
INTEGER(add_distance, z + (is_less(a, b, type) ? b - a : a - b))
INTEGER(add_dot_product, z + dot_product(x, y, in))

enum { TAKES_CARRY = 1, GIVES_CARRY = 2, SUBTRACTS = 4, LOW_PRODUCT = 8, HIGH_PRODUCT = 16 };

/* A subtraction adds the complement, so it sets the flag where it does not borrow. NVIDIA's division of 128-bit
 * integers relies on that, with an addc after a subc. */
static void run_with_carry(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    int detail = in->form->detail;
    struct type word = {UNSIGNED, in->type.bits, false};
    uint64_t *carries = warp->running.frame[CARRY];
    EACH_LANE(lane, lanes)
    {
        uint64_t a = extend(operand_row(warp, in, 1)[lane], in->type),
                 b = extend(operand_row(warp, in, 2)[lane], in->type);
        if (detail & (LOW_PRODUCT | HIGH_PRODUCT)) {
            a = detail & LOW_PRODUCT ? a * b : high_product(a, b, in->type);
            b = operand_row(warp, in, 3)[lane];
        }
        bool subtracts = detail & SUBTRACTS, carry = detail & TAKES_CARRY ? carries[lane] & 1 : subtracts;
        uint128 sum = (uint128)extend(a, word) + extend(subtracts ? ~b : b, word) + carry;
        operand_row(warp, in, 0)[lane] = (uint64_t)sum;
        if (detail & GIVES_CARRY)
            carries[lane] = (uint64_t)(sum >> word.bits);
    }
}

/* ---- Bits ---- */

static uint64_t at_most(uint64_t amount, uint64_t bound)
{
    return (uint32_t)amount < bound ? (uint32_t)amount : bound;
}

/* A shift by the width or more moves out every bit. */
static uint64_t shifted_left(uint64_t a, uint64_t amount)
{
    return (uint32_t)amount < 64 ? a << (uint32_t)amount : 0;
}

static uint64_t shifted_right(uint64_t a, uint64_t amount, struct type type)
{
    uint64_t fill = type.kind == SIGNED ? -(a >> 63) : 0;
    return ((uint32_t)amount < 64 ? (a ^ fill) >> (uint32_t)amount : 0) ^ fill;
}

static uint64_t joined(uint64_t low, uint64_t high)
{
    return high << 32 | (uint32_t)low;
}

static uint64_t leading_zeros(uint64_t a, struct type type)
{
    return a ? __builtin_clzll(a) - (64 - type.bits) : type.bits;
}

/* The position of the highest bit that is not a sign bit, or the shift that would bring it to the top. */
static uint64_t highest_bit(uint64_t a, struct type type, bool as_shift)
{
    a = type.kind == SIGNED && (int64_t)a < 0 ? ~a : a;
    return !a ? UINT32_MAX : as_shift ? leading_zeros(a, type) : type.bits - 1 - leading_zeros(a, type);
}

static uint64_t reversed(uint64_t a, struct type type)
{
    uint64_t result = 0;
    for (int bit = 0; bit < type.bits; bit++)
        result = result << 1 | (a >> bit & 1);
    return result;
}

static uint64_t field(uint64_t a, uint8_t start, uint8_t length, struct type type)
{
    return length ? extend(shifted_right(a, start, type), (struct type){type.kind, at_most(length, 64), false}) : 0;
}

static uint64_t field_mask(uint64_t start, uint64_t length)
{
    return shifted_left(shifted_left(1, length) - 1, start);
}

static uint64_t with_field(uint64_t value, uint64_t into, uint8_t start, uint8_t length)
{
    uint64_t mask = field_mask(start, length);
    return (into & ~mask) | (shifted_left(value, start) & mask);
}

/* Each 4-bit selector picks a byte, or with its top bit that byte's sign. */
static uint64_t permuted(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t looked_up(uint64_t x, uint64_t y, uint64_t z, uint64_t truth_table)
{
    uint64_t result = 0;
    for (int i = 0; i < 8; i++)
        result |= truth_table >> i & 1 ? (i & 4 ? x : ~x) & (i & 2 ? y : ~y) & (i & 1 ? z : ~z) : 0;
    return result;
}

/* The `count`th set bit from `start`: upwards, or downwards if that is negative. */
static uint64_t nth_set_bit(uint32_t mask, uint32_t start, int32_t count)
{
    int64_t left = llabs(count);
    for (uint32_t bit = start; bit < 32 && (count || bit == start); bit += count < 0 ? -1 : 1)
        if (mask >> bit & 1 && --left <= 0)
            return bit;
    return UINT32_MAX;
}

INTEGER(bit_and, (x & y))
INTEGER(bit_or, x | y)
INTEGER(bit_xor, x ^ y)
INTEGER(bit_not, ~x)
INTEGER(is_zero, a == 0)
INTEGER(shift_left, shifted_left(x, y))
INTEGER(shift_right, shifted_right(a, y, type))
INTEGER(funnel_left_wrapping, joined(x, y) << z % 32 >> 32)
INTEGER(funnel_left_clamping, joined(x, y) << at_most(z, 32) >> 32)
INTEGER(funnel_right_wrapping, joined(x, y) >> z % 32)
INTEGER(funnel_right_clamping, joined(x, y) >> at_most(z, 32))
INTEGER(count_ones, __builtin_popcountll(a))
INTEGER(count_leading_zeros, leading_zeros(a, type))
INTEGER(find_bit, highest_bit(a, type, false))
INTEGER(find_shift, highest_bit(a, type, true))
INTEGER(find_nth_bit, nth_set_bit(x, y, z))
INTEGER(reverse, reversed(x, type))
INTEGER(extract_field, field(a, y, z, type))
INTEGER(insert_field, with_field(x, y, z, w))
INTEGER(mask_wrapping, field_mask(x % 32, y % 32))
INTEGER(mask_clamping, field_mask(x, y))
INTEGER(extend_wrapping, field(a, 0, y % 32, type))
INTEGER(extend_clamping, field(a, 0, at_most(y, 32), type))
INTEGER(permute, permuted(joined(x, y), z))
INTEGER(look_up_bits, looked_up(x, y, z, w))

/* ---- Moves ---- */

INTEGER(copy, x)
INTEGER(choose, z & 1 ? x : y)

/* With a list on one side, the value is split or joined, lowest part first. */
static void run_move(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    int parts = in->operand_count - 1;
    if (parts <= 1) {
        copy(warp, in, lanes);
        return;
    }
    struct type part = {UNSIGNED, in->type.bits / parts, false};
    EACH_LANE(lane, lanes)
    {
        uint64_t whole = in->flags & UNPACKS ? operand_row(warp, in, parts)[lane] : 0;
        for (int i = 0; i < parts; i++) {
            if (in->flags & UNPACKS)
                operand_row(warp, in, i)[lane] = whole >> i * part.bits;
            else
                whole |= extend(operand_row(warp, in, 1 + i)[lane], part) << i * part.bits;
        }
        if (!(in->flags & UNPACKS))
            operand_row(warp, in, 0)[lane] = whole;
    }
}

#define FORM(name, count, function)                   \
    {                                                 \
        name, function, INTEGERS, .operands = (count) \
    }
#define CARRYING(name, count, what)                             \
    {                                                           \
        name, run_with_carry, INTEGERS, count, .detail = (what) \
    }

const struct form integer_forms[] = {
    {"mov", run_move, ANY_TYPE, .operands = 2},
    {"selp", choose, ANY_TYPE, .operands = 4},
    FORM("add", 3, add),
    FORM("sub", 3, subtract),
    FORM("mul.lo", 3, multiply),
    FORM("mul.wide", 3, multiply_wide),
    FORM("mul.hi", 3, multiply_high),
    FORM("mad.lo", 4, multiply_add),
    FORM("mad.wide", 4, multiply_add_wide),
    FORM("mad.hi", 4, multiply_add_high),
    FORM("mul24.lo", 3, multiply_24),
    FORM("mul24.hi", 3, multiply_24_high),
    FORM("mad24.lo", 4, multiply_add_24),
    FORM("div", 3, divide),
    FORM("rem", 3, modulo),
    FORM("neg", 2, negate),
    FORM("abs", 2, absolute),
    FORM("min", 3, minimum),
    FORM("max", 3, maximum),
    FORM("sad", 4, add_distance),
    FORM("dp4a", 4, add_dot_product),
    CARRYING("add.cc", 3, GIVES_CARRY),
    CARRYING("addc", 3, TAKES_CARRY),
    CARRYING("addc.cc", 3, TAKES_CARRY | GIVES_CARRY),
    CARRYING("sub.cc", 3, SUBTRACTS | GIVES_CARRY),
    CARRYING("subc", 3, SUBTRACTS | TAKES_CARRY),
    CARRYING("subc.cc", 3, SUBTRACTS | TAKES_CARRY | GIVES_CARRY),
    CARRYING("mad.lo.cc", 4, LOW_PRODUCT | GIVES_CARRY),
    CARRYING("mad.hi.cc", 4, HIGH_PRODUCT | GIVES_CARRY),
    CARRYING("madc.lo", 4, LOW_PRODUCT | TAKES_CARRY),
    CARRYING("madc.hi", 4, HIGH_PRODUCT | TAKES_CARRY),
    CARRYING("madc.lo.cc", 4, LOW_PRODUCT | TAKES_CARRY | GIVES_CARRY),
    CARRYING("madc.hi.cc", 4, HIGH_PRODUCT | TAKES_CARRY | GIVES_CARRY),
    FORM("and", 3, bit_and),
    FORM("or", 3, bit_or),
    FORM("xor", 3, bit_xor),
    FORM("not", 2, bit_not),
    FORM("cnot", 2, is_zero),
    FORM("shl", 3, shift_left),
    FORM("shr", 3, shift_right),
    FORM("shf.l.wrap", 4, funnel_left_wrapping),
    FORM("shf.l.clamp", 4, funnel_left_clamping),
    FORM("shf.r.wrap", 4, funnel_right_wrapping),
    FORM("shf.r.clamp", 4, funnel_right_clamping),
    FORM("popc", 2, count_ones),
    FORM("clz", 2, count_leading_zeros),
    FORM("bfind", 2, find_bit),
    FORM("bfind.shiftamt", 2, find_shift),
    FORM("fns", 4, find_nth_bit),
    FORM("brev", 2, reverse),
    FORM("bfe", 4, extract_field),
    FORM("bfi", 5, insert_field),
    FORM("bmsk.wrap", 3, mask_wrapping),
    FORM("bmsk.clamp", 3, mask_clamping),
    FORM("szext.wrap", 3, extend_wrapping),
    FORM("szext.clamp", 3, extend_clamping),
    FORM("prmt", 4, permute),
    FORM("lop3", 5, look_up_bits),
    {0},
};
