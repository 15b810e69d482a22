/* slab.h: a 7-point stencil on floats as a solver has it: the sizes come from the command line, the buffers are
 * swapped, and any number of ranks share the work. All versions are checked against this sequential one.
 * Arguments: NI NJ NK. With -DCONSTANT_SIZES, the compiler knows the usual ones. */
#ifndef SLAB_H
#define SLAB_H

#include "../bench.h"

enum { BATCH = 200, BATCHES = 10 };

#ifdef CONSTANT_SIZES
#define SIZE(position, usual) (usual)
#else
#define SIZE(position, usual) (argc > (position) ? (int)strtol(argv[position], NULL, 10) : (usual))
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are plain names
#define AVERAGE(u, i, j, k) \
    ((u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] + u[i][j][k - 1] + u[i][j][k + 1]) * (1.0f / 6))
// NOLINTEND(bugprone-macro-parentheses)

static float initial_value(int i, int j, int k)
{
    return (float)(1 + (i * 7 + j * 13 + k * k) % 17);
}

/* The caller frees it. */
static void *sequential_result(int ni, int nj, int nk)
{
    float(*u)[nj][nk] = allocate(ni, sizeof *u), (*v)[nj][nk] = allocate(ni, sizeof *v);
    for (int i = 0; i < ni; i++)
        for (int j = 0; j < nj; j++)
            for (int k = 0; k < nk; k++)
                u[i][j][k] = v[i][j][k] = initial_value(i, j, k);
    for (int step = 0; step < BATCH * BATCHES; step++) {
        for (int i = 1; i < ni - 1; i++)
            for (int j = 1; j < nj - 1; j++)
                for (int k = 1; k < nk - 1; k++)
                    v[i][j][k] = AVERAGE(u, i, j, k);
        void *spare = u;
        u = v;
        v = spare;
    }
    free(v);
    return u;
}

#endif
