#include "numbers.h"

#include <fenv.h>
#include <math.h>

enum { SIGN_16 = 0x8000, NAN_16 = 0x7fff };

static int fraction_bits(struct type type)
{
    return type.kind == FLOAT ? (type.bits == 32 ? 23 : 52) : type.kind == HALF ? 10 : 7;
}

/* Of the least normal value of a 16-bit type. */
static int least_exponent(struct type type)
{
    return type.kind == HALF ? -14 : -126;
}

static unsigned infinity_16(struct type type)
{
    return type.kind == HALF ? 0x7c00 : 0x7f80;
}

double decode_real(uint64_t bits, struct type type)
{
    if (type.kind == FLOAT)
        return type.bits == 32 ? as_float(bits) : as_double(bits);
    int width = fraction_bits(type), magnitude = (int)(bits & NAN_16);
    int step = magnitude >> width ? (magnitude >> width) - 1 : 0;
    double value = ldexp(magnitude - (step << width), least_exponent(type) + step - width);
    if ((unsigned)magnitude >= infinity_16(type))
        value = (unsigned)magnitude == infinity_16(type) ? INFINITY : NAN;
    return bits & SIGN_16 ? -value : value;
}

uint64_t encode_real(double value, struct type type)
{
    if (type.kind == FLOAT)
        return type.bits == 32 ? float_bits((float)value) : double_bits(value);
    if (isnan(value))
        return NAN_16;
    unsigned sign = signbit(value) ? SIGN_16 : 0;
    if (isinf(value))
        return sign | infinity_16(type);
    int width = fraction_bits(type),
        exponent = ilogb(value) > least_exponent(type) ? ilogb(value) : least_exponent(type);
    unsigned magnitude =
        (unsigned)fabs(nearbyint(ldexp(value, width - exponent))) + ((exponent - least_exponent(type)) << width);
    if (magnitude < infinity_16(type))
        return sign | magnitude;
    bool stays_finite = fegetround() == FE_TOWARDZERO || fegetround() == (sign ? FE_UPWARD : FE_DOWNWARD);
    return sign | (infinity_16(type) - stays_finite);
}

uint64_t flush(uint64_t bits, struct type type)
{
    uint64_t sign = (uint64_t)1 << (type.bits - 1);
    return (bits & (sign - 1)) >> fraction_bits(type) ? bits : bits & sign;
}

double least(double a, double b)
{
    return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

double greatest(double a, double b)
{
    return isnan(b) || a > b || (a == b && !signbit(a)) ? a : b;
}

double saturate(double value)
{
    return value > 1 ? 1 : value > 0 ? value : 0;
}
