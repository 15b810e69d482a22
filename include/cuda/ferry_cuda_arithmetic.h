/* ferry_cuda_arithmetic.h: what a GPU does where C leaves the result undefined. Away from CUDA, ferrycc calls these
 * in place of the operators whose operands may be out of range. The rules are those of PTX's cvt, div, shl and shr. */

/* A conversion saturates. `limit` is the least number above the range. */
#define FERRY_CONVERSION(suffix, type, real, least, most, limit, of_nan)                                            \
    FERRY_DEVICE type ferry_##real##_to__##suffix(real x)                                                           \
    {                                                                                                               \
        return x >= (real)(limit) ? (most) : x > (real)(least) ? (type)x : x <= (real)(least) ? (least) : (of_nan); \
    }
FERRY_CONVERSION(int, int, float, -0x7fffffff - 1, 0x7fffffff, 0x1p31, 0)
FERRY_CONVERSION(int, int, double, -0x7fffffff - 1, 0x7fffffff, 0x1p31, -0x7fffffff - 1)
FERRY_CONVERSION(uint, unsigned, float, 0U, ~0U, 0x1p32, 0U)
FERRY_CONVERSION(uint, unsigned, double, 0U, ~0U, 0x1p32, 1U << 31)
FERRY_CONVERSION(long, long, float, -0x7fffffffffffffffL - 1, 0x7fffffffffffffffL, 0x1p63, -0x7fffffffffffffffL - 1)
FERRY_CONVERSION(long, long, double, -0x7fffffffffffffffL - 1, 0x7fffffffffffffffL, 0x1p63, -0x7fffffffffffffffL - 1)
FERRY_CONVERSION(ulong, unsigned long, float, 0UL, ~0UL, 0x1p64, 1UL << 63)
FERRY_CONVERSION(ulong, unsigned long, double, 0UL, ~0UL, 0x1p64, 1UL << 63)
#undef FERRY_CONVERSION

/* No division traps: by 0 it gives all ones, and by -1 it wraps. A shift by the width or more leaves only the sign. */
#define FERRY_INTEGER_OPERATORS(suffix, type, bits, is_signed)                                         \
    FERRY_DEVICE type ferry_quotient__##suffix(type a, type b)                                         \
    {                                                                                                  \
        return (bits)b + is_signed > is_signed ? a / b : (type)(is_signed && b ? -(bits)a : ~(bits)0); \
    }                                                                                                  \
    FERRY_DEVICE type ferry_remainder__##suffix(type a, type b)                                        \
    {                                                                                                  \
        return (bits)b + is_signed > is_signed ? a % b : (type) ~(is_signed ? b : 0);                  \
    }                                                                                                  \
    FERRY_DEVICE type ferry_shift_left__##suffix(type a, unsigned by)                                  \
    {                                                                                                  \
        return by < (unsigned)(8 * sizeof a) ? (type)((bits)a << by) : 0;                              \
    }                                                                                                  \
    FERRY_DEVICE type ferry_shift_right__##suffix(type a, unsigned by)                                 \
    {                                                                                                  \
        return by < (unsigned)(8 * sizeof a) ? a >> by : is_signed ? a >> (int)(8 * sizeof a - 1) : 0; \
    }
FERRY_INTEGER_OPERATORS(int, int, unsigned, 1)
FERRY_INTEGER_OPERATORS(uint, unsigned, unsigned, 0)
FERRY_INTEGER_OPERATORS(long, long, unsigned long, 1)
FERRY_INTEGER_OPERATORS(ulong, unsigned long, unsigned long, 0)
#undef FERRY_INTEGER_OPERATORS
