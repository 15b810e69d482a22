// A resident stencil whose grids need not fit one device. Usage: large STEPS [members | ordinary | whole]
// `members` reaches the grids through a struct. In `ordinary`, regions use one grid; in `whole`, one uses both.
// arguments: 2 members
#include "../../programs/support/check.h"

#include <string.h>

enum { ROWS = 512, COLUMNS = 256, POINTS = ROWS * COLUMNS };

struct pair {
    double *u, *v;
};

#define SWEEP(u, v)                                                   \
    for (int i = 1; i < ROWS - 1; i++)                                \
        for (int k = i * COLUMNS + 1; k < (i + 1) * COLUMNS - 1; k++) \
    ((v)[k] = ((u)[k - COLUMNS] + (u)[k + COLUMNS] + (u)[k - 1] + (u)[k + 1]) / 4)

static void relax(const double *u, double *v)
{
#pragma ferry spread
#pragma acc parallel loop present(u [0:POINTS], v [0:POINTS])
    SWEEP(u, v);
}

static void relax_members(struct pair *pair, long steps)
{
#pragma acc data copyin(pair [0:1]) present(pair->u [0:POINTS], pair->v [0:POINTS])
    for (int step = 0; step < steps; step += 2) {
#pragma ferry spread
#pragma acc parallel loop
        SWEEP(pair->u, pair->v);
#pragma ferry spread
#pragma acc parallel loop
        SWEEP(pair->v, pair->u);
    }
}

static void relax_with_changes(double *u, double *v, long steps, const char *habit)
{
    for (int step = 0; step < steps; step += 2) {
        relax(u, v);
        if (!strcmp(habit, "ordinary")) {
#pragma acc serial present(v [0:POINTS])
            v[0] = v[POINTS - 1];
#pragma acc serial present(u [0:POINTS])
            u[0] = u[POINTS - 1];
        } else if (!strcmp(habit, "whole")) {
#pragma acc serial present(u [0:POINTS], v [0:POINTS])
            v[0] = u[0];
        }
        relax(v, u);
    }
}

int main(int argc, char **argv)
{
    long steps = strtol(argv[1], NULL, 10);
    const char *habit = argc > 2 ? argv[2] : "";
    double *grids[4];
    for (int g = 0; g < 4; g++) {
        grids[g] = zeroed(POINTS, sizeof(double));
        for (int k = 1; k < POINTS - 1; k++)
            grids[g][k] = k * 7 % 13;
    }
    double *u = grids[0], *v = grids[1];
#pragma acc data copy(u [0:POINTS], v [0:POINTS])
    {
        u[POINTS / 2] = grids[2][POINTS / 2] = 99;
#pragma acc update device(u [POINTS / 2:1])
        if (!strcmp(habit, "members"))
            relax_members(&(struct pair){u, v}, steps);
        else
            relax_with_changes(u, v, steps, habit);
    }
    for (int step = 0; step < steps; step++)
        SWEEP(grids[2 + step % 2], grids[3 - step % 2]);
    CHECK_EACH(k, POINTS, u[k] == grids[2][k] && v[k] == grids[3][k]);
    for (int g = 0; g < 4; g++)
        free(grids[g]);
}
