// What the two cluster versions of Himeno share: the problem, the 19-point stencil and the output.
#ifndef HIMENO_H
#define HIMENO_H

#include <stdio.h>
#include <stdlib.h>

// The arrays that a sweep only reads: the stencil's weights, the source term, and a mask that is 0 inside obstacles.
enum { A0, A1, A2, A3, B0, B1, B2, C0, C1, C2, SOURCE, MASK, FIELDS };
static const float field_values[FIELDS] = {1, 1, 1, 1.0f / 6, 0, 0, 0, 1, 1, 1, 0, 1};

#define OMEGA 0.8f
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are plain names
// clang-format off
#define CORRECTION(f, p, i, j, k)                                                                                    \
    (((f[A0][i][j][k] * p[i + 1][j][k] + f[A1][i][j][k] * p[i][j + 1][k] + f[A2][i][j][k] * p[i][j][k + 1] +         \
       f[B0][i][j][k] * (p[i + 1][j + 1][k] - p[i + 1][j - 1][k] - p[i - 1][j + 1][k] + p[i - 1][j - 1][k]) +        \
       f[B1][i][j][k] * (p[i][j + 1][k + 1] - p[i][j - 1][k + 1] - p[i][j + 1][k - 1] + p[i][j - 1][k - 1]) +        \
       f[B2][i][j][k] * (p[i + 1][j][k + 1] - p[i - 1][j][k + 1] - p[i + 1][j][k - 1] + p[i - 1][j][k - 1]) +        \
       f[C0][i][j][k] * p[i - 1][j][k] + f[C1][i][j][k] * p[i][j - 1][k] + f[C2][i][j][k] * p[i][j][k - 1] +         \
       f[SOURCE][i][j][k]) * f[A3][i][j][k] - p[i][j][k]) * f[MASK][i][j][k])
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

struct problem {
    int ni, nj, nk, sweeps, pj, pk;
};

// N is 32 for Himeno's size XS, 64 for S, 128 for M and 256 for L.
static struct problem read_problem(int argc, char **argv)
{
    long values[] = {32, 4, 1, 1}, least[] = {2, 2, 1, 1};
    for (int i = 1; i < argc; i++) {
        char *rest = NULL;
        long value = strtol(argv[i], &rest, 10);
        if (i > 4 || *rest || value < least[i - 1] || value > 1000000) {
            fprintf(stderr, "usage: %s [N [SWEEPS, at least 2 [RANKS ALONG J [RANKS ALONG K]]]]\n", argv[0]);
            exit(2);
        }
        values[i - 1] = value;
    }
    return (struct problem){values[0] + 1, values[0] + 1, 2 * values[0] + 1, values[1], values[2], values[3]};
}

static float initial_pressure(int i, int ni)
{
    return (float)i * (float)i / ((float)(ni - 1) * (float)(ni - 1));
}

// `seconds` leaves out the first sweep.
static void print_results(const struct problem *run, double seconds, double residual)
{
    double sweep = seconds / (run->sweeps - 1), points = (double)(run->ni - 2) * (run->nj - 2) * (run->nk - 2);
    printf("himeno: %.1f us a step\nMFLOPS: %.0f\nresidual: %.6e\n", 1e6 * sweep, 34e-6 * points / sweep, residual);
}

#endif
