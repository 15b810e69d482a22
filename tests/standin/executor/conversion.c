/* cvt.TO.FROM result, a      cvt.PAIR.f32 result, high, low */
#include "machine.h"
#include "numbers.h"

#include <fenv.h>
#include <math.h>

static uint64_t largest(struct type type)
{
    return UINT64_MAX >> (64 - type.bits + (type.kind == SIGNED));
}

static uint64_t smallest(struct type type)
{
    return type.kind == SIGNED ? ~largest(type) : 0;
}

static uint64_t clamp_integer(uint64_t value, struct type from, struct type to)
{
    if (from.kind == SIGNED && (int64_t)value < 0)
        return (int64_t)value < (int64_t)smallest(to) ? smallest(to) : value;
    return value > largest(to) ? largest(to) : value;
}

/* Unlike in C, a value out of range is clamped. A NaN gives the top bit alone if a type has 64 bits, and else zero. */
static uint64_t integer_from_real(double whole, struct type from, struct type to)
{
    if (isnan(whole))
        return from.bits == 64 || to.bits == 64 ? extend((uint64_t)1 << (to.bits - 1), to) : 0;
    if (whole >= ldexp(1, to.bits - (to.kind == SIGNED)))
        return largest(to);
    if (whole <= (double)(int64_t)smallest(to))
        return smallest(to);
    return whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
}

/* Rounds once: a float does not go through a double. */
static double real_from_integer(uint64_t value, struct type from, struct type to)
{
    if (to.bits == 32)
        return from.kind == SIGNED ? (float)(int64_t)value : (float)value;
    return from.kind == SIGNED ? (double)(int64_t)value : (double)value;
}

/* .ftz concerns only floats. */
static uint64_t flushed(const struct instruction *in, uint64_t bits, struct type type)
{
    return in->flags & FLUSHES && type.bits == 32 ? flush(bits, type) : bits;
}

static uint64_t convert(const struct instruction *in, uint64_t bits)
{
    struct type from = in->source_type, to = in->type;
    if (from.kind & INTEGERS && to.kind & INTEGERS)
        return clamp_integer(extend(bits, from), from, to);
    double value = from.kind & INTEGERS ? real_from_integer(extend(bits, from), from, to)
                                        : decode_real(flushed(in, bits, from), from);
    value = in->flags & INTEGRAL ? nearbyint(value) : value;
    if (to.kind & INTEGERS)
        return integer_from_real(value, from, to);
    return flushed(in, encode_real(in->flags & SATURATES ? saturate(value) : value, to), to);
}

static void run_conversion(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    const struct type from = in->source_type, to = in->type;
    uint64_t *result = operand_row(warp, in, 0);
    const uint64_t *a = operand_row(warp, in, 1), *b = operand_row(warp, in, 2);
    if (from.kind & INTEGERS && to.kind & INTEGERS && !(in->flags & SATURATES)) {
        ACROSS(lanes, result[lane] = extend(extend(a[lane], from), to));
        return;
    }
    if (in->flags & DIRECTED)
        fesetround(in->rounding);
    EACH_LANE(lane, lanes)
    result[lane] = to.is_pair ? convert(in, a[lane]) << 16 | convert(in, b[lane]) : convert(in, a[lane]);
    if (in->flags & DIRECTED)
        fesetround(FE_TONEAREST);
}

const struct form conversion_forms[] = {
    {"cvt", run_conversion, ANY_TYPE, 3, .classes = ROUNDING},
    {0},
};
