// Short rows run in overlapping strips only where that changes nothing, whatever their length.
// ranks: 1 3 2
#include "support/language.h"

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

int main(int argc, char **argv)
{
    (void)argv;
    for (int n = 2; n <= LONGEST; n++)
        rows_of(n, argc - 1);
    if (xmp_num_nodes() == 2)
        rows_of_known_lengths();
}
