/* ferry_cuda_half_bits.h: conversions between floats and the two formats of 16 bits. They round to the nearest even. */
#ifndef FERRY_CUDA_HALF_BITS_H
#define FERRY_CUDA_HALF_BITS_H

#include "../cuda_runtime.h"

template <class To, class From> inline __host__ __device__ To ferry_same_bits(From x)
{
    union {
        From given;
        To wanted;
    } both;
    both.given = x;
    return both.wanted;
}

inline __host__ __device__ float ferry_float_of_half(unsigned bits)
{
    unsigned size = bits & 0x7fff, rebias = size >= 0x7c00 ? 255 - 31 : 127 - 15;
    unsigned wide =
        size < 0x400 ? ferry_same_bits<unsigned>((float)(int)size / (1 << 24)) : (size << 13) + (rebias << 23);
    return ferry_same_bits<float>(wide | (bits & 0x8000) << 16);
}

/* The last place of 0.5f is that of a subnormal half, so adding it rounds one. */
inline __host__ __device__ unsigned short ferry_half_of_float(float x)
{
    unsigned bits = ferry_same_bits<unsigned>(x), size = bits & 0x7fffffff;
    unsigned subnormal = ferry_same_bits<unsigned>(ferry_same_bits<float>(size) + 0.5f) & 0xfff;
    unsigned normal = (size - ((127 - 15) << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    unsigned narrow = size < (127 - 14) << 23 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
    return (unsigned short)(size > 0x7f800000 ? 0x7fff : narrow | (bits >> 16 & 0x8000));
}

inline __host__ __device__ float ferry_float_of_bfloat16(unsigned bits)
{
    return ferry_same_bits<float>(bits << 16);
}

inline __host__ __device__ unsigned short ferry_bfloat16_of_float(float x)
{
    unsigned bits = ferry_same_bits<unsigned>(x);
    return (unsigned short)((bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

/* Rounds to odd, after which a second rounding to fewer bits is the right one. `excess` has the sign of the exact
 * value minus `nearest`. */
inline __host__ __device__ float ferry_round_to_odd(float nearest, float excess)
{
    unsigned bits = ferry_same_bits<unsigned>(nearest);
    bool stays = bits & 1 || !(excess > 0 || excess < 0) || (bits & 0x7fffffff) >= 0x7f800000;
    return stays ? nearest : ferry_same_bits<float>((excess > 0) == !(bits >> 31) ? bits + 1 : bits - 1);
}

template <class T> inline __host__ __device__ float ferry_odd_float(T x)
{
    float nearest = (float)x;
    return sizeof x < 4 ? nearest : ferry_round_to_odd(nearest, (float)(((double)x > nearest) - ((double)x < nearest)));
}

inline __host__ __device__ float ferry_odd_float(float x)
{
    return x;
}

/* The product of two 16-bit numbers is exact. */
inline __host__ __device__ float ferry_odd_fma(float a, float b, float c)
{
    float product = a * b, sum = product + c, part = sum - product;
    return ferry_round_to_odd(sum, (product - (sum - part)) + (c - part));
}

#endif
