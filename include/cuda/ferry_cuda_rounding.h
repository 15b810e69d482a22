/* ferry_cuda_rounding.h: arithmetic and conversions that name their rounding: to the nearest, up, down or to zero.
 * Away from CUDA, a result is rounded to the nearest, and then moves a step if the exact one lies on the wanted side.
 */

/* Never fused with another operation. */
#define FERRY_NEAREST(name, type, operation)    \
    FERRY_NATIVE type name##_rn(type a, type b) \
    {                                           \
        volatile type kept = a;                 \
        kept = kept operation b;                \
        return kept;                            \
    }

/* `excess` has the sign of the exact result minus `nearest`. */
#define FERRY_DIRECTION(real, f, name, wrong_side, goal, nearest, excess, ...) \
    FERRY_NATIVE real name(__VA_ARGS__)                                        \
    {                                                                          \
        real r = nearest, over = excess;                                       \
        return wrong_side ? nextafter##f(r, goal) : r;                         \
    }
#define FERRY_DIRECTED(real, f, name, ...)                                \
    FERRY_DIRECTION(real, f, name##_ru, over > 0, INFINITY, __VA_ARGS__)  \
    FERRY_DIRECTION(real, f, name##_rd, over < 0, -INFINITY, __VA_ARGS__) \
    FERRY_DIRECTION(real, f, name##_rz, (r > 0 && over < 0) || (r < 0 && over > 0), 0, __VA_ARGS__)

/* An excess is computed from operands scaled to about 1, so that it cannot underflow. It is NaN, and so moves nothing,
 * if an operand is infinite. A sum that cancels is -0 when rounded down. */
#define FERRY_OPERATIONS(real, f, p)                                                                               \
    FERRY_NEAREST(p##add, real, +)                                                                                 \
    FERRY_NEAREST(p##sub, real, -)                                                                                 \
    FERRY_NEAREST(p##mul, real, *)                                                                                 \
    FERRY_FORMULA(FERRY_NATIVE, real, p##div_rn, a / b, real a, real b)                                            \
    FERRY_FORMULA(FERRY_NATIVE, real, p##rcp_rn, 1 / x, real x)                                                    \
    FERRY_FORMULA(FERRY_NATIVE, real, p##sqrt_rn, sqrt##f(x), real x)                                              \
    FERRY_FORMULA(FERRY_DEVICE, int, ferry_exponent##f, x == 0 || x - x != 0 ? 0 : ilogb##f(x), real x)            \
    FERRY_DEVICE real ferry_sum_excess##f(real a, real b, real r)                                                  \
    {                                                                                                              \
        real large = fabs##f(a) > fabs##f(b) ? a : b, small = fabs##f(a) > fabs##f(b) ? b : a;                     \
        return p##sub_rn(small, p##sub_rn(r, large));                                                              \
    }                                                                                                              \
    FERRY_DEVICE real ferry_product_excess##f(real a, real b, real r)                                              \
    {                                                                                                              \
        int of_a = ferry_exponent##f(a), of_b = ferry_exponent##f(b);                                              \
        return fma##f(ldexp##f(a, -of_a), ldexp##f(b, -of_b), -ldexp##f(r, -of_a - of_b));                         \
    }                                                                                                              \
    FERRY_DEVICE real ferry_quotient_excess##f(real a, real b, real r)                                             \
    {                                                                                                              \
        int of_a = ferry_exponent##f(a), of_b = ferry_exponent##f(b);                                              \
        return fma##f(-ldexp##f(r, of_b - of_a), ldexp##f(b, -of_b), ldexp##f(a, -of_a)) * copysign##f(1, b);      \
    }                                                                                                              \
    FERRY_DIRECTION(real, f, p##add_ru, over > 0, INFINITY, p##add_rn(a, b), ferry_sum_excess##f(a, b, r), real a, \
                    real b)                                                                                        \
    FERRY_FORMULA(FERRY_NATIVE, real, p##add_rd, -p##add_ru(-a, -b), real a, real b)                               \
    FERRY_FORMULA(FERRY_NATIVE, real, p##add_rz, a > -b ? p##add_rd(a, b) : p##add_ru(a, b), real a, real b)       \
    FERRY_FORMULA(FERRY_NATIVE, real, p##sub_ru, p##add_ru(a, -b), real a, real b)                                 \
    FERRY_FORMULA(FERRY_NATIVE, real, p##sub_rd, p##add_rd(a, -b), real a, real b)                                 \
    FERRY_FORMULA(FERRY_NATIVE, real, p##sub_rz, p##add_rz(a, -b), real a, real b)                                 \
    FERRY_DIRECTED(real, f, p##mul, p##mul_rn(a, b), ferry_product_excess##f(a, b, r), real a, real b)             \
    FERRY_DIRECTED(real, f, p##div, a / b, ferry_quotient_excess##f(a, b, r), real a, real b)                      \
    FERRY_DIRECTED(real, f, p##rcp, 1 / x, ferry_quotient_excess##f(1, x, r), real x)                              \
    FERRY_DIRECTED(real, f, p##sqrt, sqrt##f(x), -ferry_product_excess##f(r, r, x), real x)
FERRY_OPERATIONS(float, f, __f)
FERRY_OPERATIONS(double, , __d)
FERRY_FORMULA(FERRY_DEVICE, float, __fmaf_rn, fmaf(a, b, c), float a, float b, float c)
FERRY_FORMULA(FERRY_DEVICE, double, __fma_rn, fma(a, b, c), double a, double b, double c)

/* `limit` is the least number above the integer's range. */
#define FERRY_FROM_INTEGER(real, f, name, integer, limit)                                                            \
    FERRY_FORMULA(FERRY_DEVICE, real, __##name##2##real##_rn, (real)x, integer x)                                    \
    FERRY_DIRECTED(real, f, __##name##2##real, (real)x, r >= (real)limit ? -1 : (x > (integer)r) - (x < (integer)r), \
                   integer x)
#define FERRY_TO_INTEGER(real, f, name, integer)                                              \
    FERRY_FORMULA(FERRY_DEVICE, integer, __##real##2##name##_rz, (integer)x, real x)          \
    FERRY_FORMULA(FERRY_NATIVE, integer, __##real##2##name##_rn, (integer)rint##f(x), real x) \
    FERRY_FORMULA(FERRY_NATIVE, integer, __##real##2##name##_ru, (integer)ceil##f(x), real x) \
    FERRY_FORMULA(FERRY_NATIVE, integer, __##real##2##name##_rd, (integer)floor##f(x), real x)
#define FERRY_CONVERSIONS(name, integer, limit) \
    FERRY_TO_INTEGER(float, f, name, integer)   \
    FERRY_TO_INTEGER(double, , name, integer)   \
    FERRY_FROM_INTEGER(float, f, name, integer, limit)
FERRY_CONVERSIONS(int, int, 0x1p31)
FERRY_CONVERSIONS(uint, unsigned, 0x1p32)
FERRY_CONVERSIONS(ll, long long, 0x1p63)
FERRY_CONVERSIONS(ull, unsigned long long, 0x1p64)
FERRY_FROM_INTEGER(double, , ll, long long, 0x1p63)
FERRY_FROM_INTEGER(double, , ull, unsigned long long, 0x1p64)
FERRY_FORMULA(FERRY_DEVICE, double, __int2double_rn, x, int x)
FERRY_FORMULA(FERRY_DEVICE, double, __uint2double_rn, x, unsigned x)
FERRY_FORMULA(FERRY_DEVICE, float, __double2float_rn, (float)x, double x)
FERRY_DIRECTED(float, f, __double2float, (float)x, (x > r) - (x < r), double x)

#undef FERRY_CONVERSIONS
#undef FERRY_TO_INTEGER
#undef FERRY_FROM_INTEGER
#undef FERRY_OPERATIONS
#undef FERRY_DIRECTED
#undef FERRY_DIRECTION
#undef FERRY_NEAREST
