// The host's loops are vectorised and keep their meaning, whatever the length of their rows.
// ranks: 1 3 2
// devices: sim
// launches: none
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for feenableexcept
#include "support/language.h"

#include <fenv.h>

enum { ROWS = 4, N = 39, LONGEST = 140 };

#pragma xmp nodes p[*]

#define EACH(n)                        \
    XMP(loop(k) on t[k])               \
    for (int i = 1; i < ROWS - 1; i++) \
        for (int k = 1; k < (n)-1; k++)

static void rows_of(int n, int zero)
{
    double u[ROWS][n], v[ROWS][n];
    float w[ROWS][n];
#pragma xmp template t[n]
#pragma xmp distribute t[block] onto p
#pragma xmp align[*][k] with t[k] ::u, v, w
#pragma xmp shadow u[0][1]
    int runs = 0, last = 0;
#pragma xmp loop(last) on t[last]
    for (int i = 0; i < ROWS; i++)
        for (last = 0; last < n; last++) {
            const int value = 1000 * i + last;
            u[i][last] = value;
            v[i][last] = w[i][last] = -1;
        }
#pragma xmp reflect(u)
    EACH(n) v[i][k] = u[i - 1][k] + u[i + 1][k - 1] + u[i][k + 1] + (zero ? u[i / zero][k] : u[k % 2][k]);
    EACH(n) v[i][k] += 1;
    EACH(n) v[i][k] = 2 * v[i][k];
    EACH(n) w[i][k] = (float)k, runs++;
#pragma xmp reduction(+ : runs)
#pragma xmp reduction(max : last)
    EXPECT(runs == (ROWS - 2) * (n - 2) && last == n);
#pragma xmp loop(k) on t[k]
    for (int i = 0; i < ROWS; i++)
        for (int k = 0; k < n; k++) {
            const int is_inside = i > 0 && i < ROWS - 1 && k > 0 && k < n - 1;
            EXPECT(v[i][k] == (is_inside ? 2 * (3000 * i + 4 * k + k % 2 * 1000 + 1) : -1));
            EXPECT(w[i][k] == (is_inside ? k : -1));
        }
}

static void rows_of_known_lengths(void)
{
    long a[ROWS][N];
#pragma xmp nodes q[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto q
#pragma xmp align a[*][k] with t[k]
    EACH(N) a[i][k] = i * N + k;
#pragma xmp loop(k) on t[k]
    for (int i = 1; i < ROWS - 1; i++)
        for (int k = 0; k < N; k++)
            EXPECT(a[i][k] == (k > 0 && k < N - 1 ? i * N + k : 0));
}

#pragma xmp template line[N]
#pragma xmp distribute line[block] onto p
static float x[N], y[N];
#pragma xmp align[i] with line[i] ::x, y

// Each product is rounded, a sum keeps its order, and the loop leaves its variables as C says.
static void arithmetic_of_the_host(float third)
{
    int i = -1, end = 0;
    float sum = 0, last = -1;
    volatile float expected = 0;
#pragma xmp loop on line[i]
    for (i = 0; i < N; i++)
        x[i] = 1 + (float)i * third;
#pragma xmp loop on line[i]
    for (i = 0; i < N; i++) {
        y[i] = last = x[i] * x[i] - 1;
        sum += i % 3 ? last : 1e7f;
    }
#pragma xmp loop on line[j]
    for (int j = 0; j < N; j++) {
        volatile float square = x[j] * x[j];
        EXPECT(y[j] == square - 1);
        expected += j % 3 ? y[j] : 1e7f;
        end = j + 1;
    }
    EXPECT(sum == expected && i == end && last == y[end - 1]);
}

__attribute__((unused)) static void with_traps(void)
{
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++)
        x[i] = (float)(i % 2);
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++)
        y[i] = x[i] != 0 ? 4 / x[i] : 0;
    fedisableexcept(FE_DIVBYZERO | FE_INVALID);
#pragma xmp loop on line[i]
    for (int i = 0; i < N; i++)
        EXPECT(y[i] == i % 2 * 4);
}

// `before` points into x.
static void through_a_parameter(const float *before, int first, int last)
{
#pragma acc data copyin(x)
    for (int i = first + 1; i <= last; i++)
        x[i] = before[i - first - 1] + 1;
    EXPECT(x[last] == x[first] + (float)(last - first));
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int n = 2; n <= LONGEST; n++)
        rows_of(n, argc - 1);
    if (xmp_num_nodes() == 2)
        rows_of_known_lengths();
    arithmetic_of_the_host((float)argc / 3);
#ifndef __clang__ // whose own code computes both sides of a choice
#ifndef __clang__ // whose own code computes both sides of a choice
    with_traps();
#endif
#endif
    int first = xmp_array_gcllbound(xmp_desc_of(x), 1);
    through_a_parameter(&x[first], first, xmp_array_gclubound(xmp_desc_of(x), 1));
}
