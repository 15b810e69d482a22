// Each operation that has an instruction of its own, in strips of every width, gives what the sequential loop gives.
// devices: host
// flags: -O2 -ffp-contract=off
#include "../support/check.h"

#include <math.h>

enum { N = 2 * (64 + 32 + 8 + 5), TURNS = 3 };

static float floats[N + TURNS];
static double doubles[N + TURNS];
static signed char chars[N + TURNS];
static unsigned char bytes[N + TURNS];
static short shorts[N + TURNS];
static unsigned short words[N + TURNS];
static unsigned naturals[N + TURNS];

// `step` changes `sum` and may store to `kept[i]`. The region's inner loop has it run in strips.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a statement
// clang-format off
#define TURNS_OF(type, step)                                                  \
    for (int i = 0; i < N; i++) {                                             \
        type sum = 0;                                                         \
        for (int k = 0; k < turns; k++) {                                     \
            step;                                                             \
        }                                                                     \
        sums[i] = sum;                                                        \
    }
#define CASE(name, type, step)                                                \
    static int name(int turns)                                                \
    {                                                                         \
        type results[2][2][N] = {0}, *sums = results[0][0], *kept = results[0][1]; \
        int wrong = 0;                                                        \
        _Pragma("acc parallel loop copy(sums[:N], kept[:N])")                 \
        TURNS_OF(type, step)                                                  \
        sums = results[1][0], kept = results[1][1];                           \
        TURNS_OF(type, step)                                                  \
        for (int i = 0; i < N; i++)                                           \
            wrong += results[0][0][i] != sums[i] || results[0][1][i] != kept[i]; \
        return wrong;                                                         \
    }
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#define F floats[i + k]
#define D doubles[i + k]
CASE(float_roots, float, sum += sqrtf(fabsf(F)))
CASE(double_roots, double, sum += sqrt(fabs(D)))
CASE(float_roundings, float, sum += floorf(F) + 3 * ceilf(F) + 7 * truncf(F) + 11 * rintf(F) + 17 * nearbyintf(F))
CASE(double_roundings, double, sum += floor(D) + 3 * ceil(D) + 7 * trunc(D) + 11 * rint(D) + 17 * nearbyint(D))
CASE(float_extremes, float, sum = fminf(fmaxf(F > 9 ? NAN : F, sum), 5))
CASE(double_extremes, double, sum = fmin(fmax(D > 9 ? NAN : D, sum), 5))
CASE(narrow_loads, int, sum += chars[i + k] + 3 * bytes[i + k] + 5 * shorts[i + k] + 7 * words[i + k])
CASE(conversions, double, sum += (float)(D / 3) + (int)D + (double)F + shorts[i + k])
CASE(widenings, unsigned long, sum += naturals[i + k] + 3 * (unsigned long)(long)chars[i + k])
CASE(float_masks, float, if (chars[i + k] > 0) kept[i] = sum += F)
CASE(double_masks, double, if (D > 0) kept[i] = sum += doubles[i])
CASE(float_exits, float, if ((sum += F) > 2) break)
CASE(double_exits, double, if ((sum += D) > 2) break)

int main(int argc, char **argv)
{
    (void)argv;
    for (int i = 0; i < N + TURNS; i++) {
        doubles[i] = floats[i] = (float)(i * 37 % 101 - 50) / 4;
        chars[i] = (signed char)(bytes[i] = (unsigned char)(i * 59));
        shorts[i] = (short)(words[i] = (unsigned short)(i * 7919));
        naturals[i] = 2654435761U * i;
    }
    int turns = TURNS * argc;
    CHECK(!float_roots(turns) && !double_roots(turns));
    CHECK(!float_roundings(turns) && !double_roundings(turns));
    CHECK(!float_extremes(turns) && !double_extremes(turns));
    CHECK(!narrow_loads(turns));
    CHECK(!conversions(turns) && !widenings(turns));
    CHECK(!float_masks(turns) && !double_masks(turns));
    CHECK(!float_exits(turns) && !double_exits(turns));
}
