/* The vector math library is within 4 ulp, gets special values right, and gives each iteration the same function. */
// devices: host
// flags: -O2 --force-vectors
#include "../support/check.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { N = 1003, SPECIAL = 14 };

static int is_near(long double got, long double exact, long double epsilon)
{
    if (isnan(exact) || isinf(exact) || exact == 0)
        return isnan(exact) ? isnan(got) : got == exact && signbit(got) == signbit(exact);
    long double least_normal = epsilon == FLT_EPSILON ? FLT_MIN : DBL_MIN;
    return fabsl(got - exact) <= 4 * epsilon * fmaxl(ldexpl(1, ilogbl(exact)), least_normal);
}

/* The second region starts one iteration later, so the lanes and the last strip change. */
#define COMPARE(type, function, exact, epsilon)                                                        \
    do {                                                                                               \
        static type x[N], y[N], shifted[N];                                                            \
        const type special[SPECIAL] = {0,     -0.0,         1,    -1,   INFINITY, -INFINITY, NAN, 0.5, \
                                       1e-40, (type)1e-310, 88.7, -740, 709.5,    1e20};               \
        for (int i = 0; i < N; i++)                                                                    \
            x[i] = i < SPECIAL ? special[i] : (type)(i - 300) / 97;                                    \
        for (int start = 0; start < 2; start++) {                                                      \
            __typeof__(&y[0]) out = start ? shifted : y;                                               \
            _Pragma("acc parallel loop") for (int i = start; i < N; i++) out[i] = function(x[i]);      \
        }                                                                                              \
        CHECK_EACH(i, N, is_near(y[i], (type)exact(x[i]), epsilon));                                   \
        CHECK_EACH(i, N, !i || y[i] == shifted[i] || (isnan(y[i]) && isnan(shifted[i])));              \
    } while (0)

#define BOTH(function)                                     \
    COMPARE(float, function##f, function##l, FLT_EPSILON); \
    COMPARE(double, function, function##l, DBL_EPSILON)

#define power(x) pow(x, (x) > 3 ? -7.25 : (x) > -1 ? 1.75 : 3)
#define powerf(x) powf(x, (x) > 3 ? -7.25f : (x) > -1 ? 1.75f : 3)
#define powerl(x) powl(x, (x) > 3 ? -7.25 : (x) > -1 ? 1.75 : 3)
#define small_power(x) pow(x, 1.5)
#define small_powerf(x) powf(x, 1.5f)
#define small_powerl(x) powl(x, 1.5)

/* Programs convert these to integers. */
static void whole_powers(void)
{
    static double powers[N];
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        powers[i] = pow(i % 17 + 1, i % 13);
    CHECK_EACH(i, N, powers[i] == (double)powl(i % 17 + 1, i % 13));
}

static void exact_functions(void)
{
    static double x[N], rounded[N], signs[N];
    static unsigned long words[N];
    static int ones[N];
    for (int i = 0; i < N; i++) {
        x[i] = i == 7 ? 0.49999999999999994 : (i - 500) / 4.0;
        words[i] = i * 0x9e3779b97f4a7c15;
    }
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        rounded[i] = round(x[i]);
        signs[i] = copysign((double)words[i], x[i]) + (double)(long)words[i];
        ones[i] = __builtin_popcountl(words[i]) * 100 + __builtin_popcount((unsigned)words[i]);
    }
    CHECK_EACH(i, N, rounded[i] == round(x[i]) && signbit(rounded[i]) == signbit(round(x[i])));
    CHECK_EACH(i, N, signs[i] == copysign((double)words[i], x[i]) + (double)(long)words[i]);
    CHECK_EACH(i, N, ones[i] == __builtin_popcountl(words[i]) * 100 + __builtin_popcount((unsigned)words[i]));
}

int main(void)
{
    BOTH(exp);
    BOTH(log);
    BOTH(sin);
    BOTH(cos);
    BOTH(power);
    BOTH(small_power);
    BOTH(tanh);
    BOTH(erfc);
    BOTH(acos);
    BOTH(sqrt);
    exact_functions();
    whole_powers();
}
