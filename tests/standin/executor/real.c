/* Floating-point arithmetic. An approximate instruction gives the nearest value, which is within its error bound. */
#include "machine.h"
#include "numbers.h"

#include <fenv.h>
#include <tgmath.h>

enum { SOURCES = 3 };

#define COMPUTE(T, decode, encode, expression)                                                                \
    ACROSS(lanes, {                                                                                           \
        __attribute__((unused)) T a = decode(first[lane]), b = decode(second[lane]), c = decode(third[lane]); \
        result[lane] = encode(expression);                                                                    \
    })

#define REAL(name, expression)                                                                    \
    static void name(uint64_t *result, uint64_t *const *sources, bool is_double, lane_mask lanes) \
    {                                                                                             \
        const uint64_t *first = sources[0], *second = sources[1], *third = sources[2];            \
        if (is_double)                                                                            \
            COMPUTE(double, as_double, double_bits, expression);                                  \
        else                                                                                      \
            COMPUTE(float, as_float, float_bits, expression);                                     \
    }

REAL(add, a + b)
REAL(subtract, a - b)
REAL(multiply, (a * b))
REAL(multiply_add, fma(a, b, c))
REAL(divide, a / b)
REAL(reciprocal, 1 / a)
REAL(square_root, sqrt(a))
REAL(reciprocal_root, 1 / sqrt((double)a))
REAL(negate, -a)
REAL(absolute, fabs(a))
REAL(minimum, least(a, b))
REAL(maximum, greatest(a, b))
REAL(minimum_or_nan, isunordered(a, b) ? NAN : least(a, b))
REAL(maximum_or_nan, isunordered(a, b) ? NAN : greatest(a, b))
REAL(sine, sin(a))
REAL(cosine, cos(a))
REAL(power_of_two, exp2(a))
REAL(logarithm, log2(a))
REAL(hyperbolic_tangent, tanh(a))

/* rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64, the only ones for doubles with .ftz, work on the upper words alone. */
static uint64_t flushed(const struct instruction *in, uint64_t bits)
{
    if (!(in->flags & FLUSHES))
        return bits;
    return flush(in->type.bits == 64 ? bits >> 32 << 32 : bits, in->type);
}

/* Values of 16 bits are computed as doubles. `shift` picks one of a pair. */
static void compute_modified(const struct instruction *in, uint64_t *const *sources, int shift, lane_mask lanes,
                             row out)
{
    struct type type = in->type;
    bool is_narrow = type.bits == 16;
    row taken[SOURCES];
    for (int i = 0; i < SOURCES; i++) {
        EACH_LANE(lane, lanes)
        {
            uint64_t bits = flushed(in, sources[i][lane] >> shift);
            taken[i][lane] = is_narrow ? double_bits(decode_real(bits, type)) : bits;
        }
    }
    if (in->flags & DIRECTED)
        fesetround(in->rounding);
    in->form->compute(out, (uint64_t *[]){taken[0], taken[1], taken[2]}, type.bits != 32, lanes);
    if (in->flags & DIRECTED)
        fesetround(FE_TONEAREST);
    EACH_LANE(lane, lanes)
    {
        uint64_t bits = flushed(in, is_narrow ? encode_real(as_double(out[lane]), type) : out[lane]);
        out[lane] = in->flags & SATURATES ? encode_real(saturate(decode_real(bits, type)), type) : bits;
    }
}

static void run_real(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    uint64_t *result = operand_row(warp, in, 0);
    uint64_t *const sources[SOURCES] = {operand_row(warp, in, 1), operand_row(warp, in, 2), operand_row(warp, in, 3)};
    if (!in->flags && in->type.kind == FLOAT) {
        in->form->compute(result, sources, in->type.bits == 64, lanes);
        return;
    }
    row low, high;
    compute_modified(in, sources, 0, lanes, low);
    if (in->type.is_pair)
        compute_modified(in, sources, 16, lanes, high);
    EACH_LANE(lane, lanes)
    result[lane] = in->type.is_pair ? low[lane] | high[lane] << 16 : low[lane];
}

/* copysign result, sign, magnitude */
static void run_copy_sign(struct warp *warp, const struct instruction *in, lane_mask lanes)
{
    uint64_t *result = operand_row(warp, in, 0), sign = (uint64_t)1 << (in->type.bits - 1);
    const uint64_t *a = operand_row(warp, in, 1), *b = operand_row(warp, in, 2);
    ACROSS(lanes, result[lane] = (a[lane] & sign) | (b[lane] & ~sign));
}

#define FORM(name, operands, function)                                   \
    {                                                                    \
        name, run_real, REALS, operands, ROUNDING, .compute = (function) \
    }

const struct form real_forms[] = {
    FORM("add", 3, add),
    FORM("sub", 3, subtract),
    FORM("mul", 3, multiply),
    FORM("fma", 4, multiply_add),
    FORM("mad", 4, multiply_add),
    FORM("div", 3, divide),
    FORM("rcp", 2, reciprocal),
    FORM("sqrt", 2, square_root),
    FORM("rsqrt", 2, reciprocal_root),
    FORM("neg", 2, negate),
    FORM("abs", 2, absolute),
    FORM("min", 3, minimum),
    FORM("max", 3, maximum),
    FORM("min.NaN", 3, minimum_or_nan),
    FORM("max.NaN", 3, maximum_or_nan),
    FORM("sin", 2, sine),
    FORM("cos", 2, cosine),
    FORM("ex2", 2, power_of_two),
    FORM("lg2", 2, logarithm),
    FORM("tanh", 2, hyperbolic_tangent),
    {"copysign", run_copy_sign, FLOAT, .operands = 3},
    {0},
};
