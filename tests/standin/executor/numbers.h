/* numbers.h: the values that registers hold. */
#ifndef EXECUTOR_NUMBERS_H
#define EXECUTOR_NUMBERS_H

#include "code.h"

/* Both are extended. */
static inline bool is_less(uint64_t a, uint64_t b, struct type type)
{
    uint64_t flip = (uint64_t)(type.kind != SIGNED) << 63;
    return (int64_t)(a ^ flip) < (int64_t)(b ^ flip);
}

static inline float as_float(uint64_t bits)
{
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}

static inline double as_double(uint64_t bits)
{
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

/* A GPU's floats have one NaN. */
static inline uint64_t float_bits(float value)
{
    return value == value ? (union {
                                float value;
                                uint32_t bits;
                            }){value}
                                .bits
                          : INT32_MAX;
}

static inline uint64_t double_bits(double value)
{
    return (union {
               double value;
               uint64_t bits;
           }){value}
        .bits;
}

/* These take one value of any floating-point type. Encoding rounds in the current direction. */
double decode_real(uint64_t bits, struct type type);
uint64_t encode_real(double value, struct type type);
/* A subnormal value becomes a zero of its sign. */
uint64_t flush(uint64_t bits, struct type type);

/* A NaN loses to a number, and -0 is below +0. */
double least(double a, double b);
double greatest(double a, double b);
/* To [0, 1], with a NaN as 0. */
double saturate(double value);

#endif
