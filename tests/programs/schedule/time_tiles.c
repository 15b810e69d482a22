// Tiled time loops keep their results. A report turns tiling off, so the program also runs itself without one.
// devices: host
// flags: -O2
#include "../support/check.h"

enum { ROWS = 3001, COLUMNS = 509, CELLS = ROWS * COLUMNS, STEPS = 11 };

extern __thread int ferry_postponed_launches;

struct weights {
    double near, far;
};

static double *u, *v, *plain_u, *plain_v;
static int is_tiling;

static void reset(void)
{
    for (int i = 0; i < CELLS; i++)
        u[i] = v[i] = plain_u[i] = plain_v[i] = i * 7L % 31;
}

static void compare(void)
{
    CHECK_EACH(i, CELLS, u[i] == plain_u[i] && v[i] == plain_v[i]);
}

/* Weights are powers of two, so a fused multiplication rounds nothing. */
static double smoothed(const double *from, int at, struct weights weights)
{
    return weights.near * (from[at - 1] + from[at + COLUMNS]) + weights.far * from[at - 2 * COLUMNS];
}

static void smooth_in_order(double *to, const double *from, struct weights weights)
{
    for (int i = 2; i < ROWS - 1; i++)
        for (int j = 1; j < COLUMNS; j++)
            to[i * COLUMNS + j] = smoothed(from, i * COLUMNS + j, weights);
}

static void smooth(double *to, const double *from, struct weights weights)
{
#pragma acc parallel loop collapse(2) copyin(from [0:CELLS]) copy(to [0:CELLS])
    for (int i = 2; i < ROWS - 1; i++)
        for (int j = 1; j < COLUMNS; j++)
            to[i * COLUMNS + j] = smoothed(from, i * COLUMNS + j, weights);
}

static void swapped_grids(void)
{
    double *from = u, *to = v;
    int most = 0;
    for (int step = 0; step < STEPS; step++) {
        smooth(to, from, (struct weights){0.25, 0.5});
        double *last = from;
        from = to, to = last;
    }
    struct weights weights = {0.25, 0.5};
    for (int step = 0; step < STEPS; step++) {
        weights.far = step % 3 ? 0.5 : 0.125;
        smooth(to, from, weights);
        double *last = from;
        from = to, to = last;
        most = most > ferry_postponed_launches ? most : ferry_postponed_launches;
    }
    CHECK((most > 1) == is_tiling);
    for (int step = 0; step < 2 * STEPS; step++) {
        weights.far = step < STEPS || (step - STEPS) % 3 ? 0.5 : 0.125;
        smooth_in_order(step % 2 ? plain_u : plain_v, step % 2 ? plain_v : plain_u, weights);
    }
}

/* Each field is updated in place from the other, over different ranges. */
static void leapfrog(double *restrict e, double *restrict h, int in_order)
{
    int most = 0;
    for (int step = 0; step < STEPS && !in_order; step++) {
#pragma omp target teams distribute parallel for map(tofrom : e [0:CELLS]) map(to : h [0:CELLS])
        for (int i = 3 * COLUMNS; i < CELLS; i++)
            e[i] -= 0.5 * h[i - 3 * COLUMNS] + step;
#pragma omp target teams distribute parallel for map(tofrom : h [0:CELLS]) map(to : e [0:CELLS])
        for (int i = 0; i < CELLS - 5; i++)
            h[i] += 0.25 * e[i + 5];
        most = most > ferry_postponed_launches ? most : ferry_postponed_launches;
    }
    CHECK(in_order || (most > 1) == is_tiling);
    for (int step = 0; step < STEPS && in_order; step++) {
        for (int i = 3 * COLUMNS; i < CELLS; i++)
            e[i] -= 0.5 * h[i - 3 * COLUMNS] + step;
        for (int i = 0; i < CELLS - 5; i++)
            h[i] += 0.25 * e[i + 5];
    }
}

/* The launches reach from one end to the other, or read one element that another writes. */
static void far_reaches(double *a, double *b, int in_order)
{
    for (int step = 0; step < 3 && !in_order; step++) {
#pragma acc parallel loop copyin(a [0:CELLS]) copyout(b [0:CELLS])
        for (int i = 0; i < CELLS; i++)
            b[i] = a[CELLS - 1 - i] + 1;
#pragma acc parallel loop copyin(b [0:CELLS]) copy(a [0:CELLS])
        for (int i = 0; i < CELLS; i++)
            a[i] += b[i] - b[CELLS / 2];
    }
    for (int step = 0; step < 3 && in_order; step++) {
        for (int i = 0; i < CELLS; i++)
            b[i] = a[CELLS - 1 - i] + 1;
        for (int i = 0; i < CELLS; i++)
            a[i] += b[i] - b[CELLS / 2];
    }
}

static void host_between_steps(void)
{
    const struct weights weights = {0.25, 0.5};
    for (int step = 0; step < STEPS; step++) {
        smooth(v, u, weights);
        v[CELLS / 3] += v[CELLS / 2];
        smooth(u, v, weights);
    }
    for (int step = 0; step < STEPS; step++) {
        smooth_in_order(plain_v, plain_u, weights);
        plain_v[CELLS / 3] += plain_v[CELLS / 2];
        smooth_in_order(plain_u, plain_v, weights);
    }
}

static int leave_early(double *a, double *b, int last)
{
    const struct weights weights = {0.25, 0.5};
    for (int step = 0; step < STEPS; step++) {
        smooth(b, a, weights);
        if (step == last)
            return step;
        smooth(a, b, weights);
    }
    return -1;
}

int main(int count, char **words)
{
    is_tiling = !getenv("FERRY_REPORT");
    u = zeroed(4L * CELLS, sizeof *u), v = u + CELLS, plain_u = v + CELLS, plain_v = plain_u + CELLS;
    reset();
    swapped_grids();
    compare();
    reset();
    leapfrog(u, v, 0);
    leapfrog(plain_u, plain_v, 1);
    compare();
    far_reaches(u, v, 0);
    far_reaches(plain_u, plain_v, 1);
    compare();
    host_between_steps();
    compare();
    CHECK(leave_early(u, v, 1) == 1);
    for (int step = 0; step < 3; step++)
        smooth_in_order(step % 2 ? plain_u : plain_v, step % 2 ? plain_v : plain_u, (struct weights){0.25, 0.5});
    compare();
    free(u);

    CHECK(count == 1 && setenv("PROGRAM", words[0], 1) == 0);
    if (!is_tiling) // NOLINTNEXTLINE(cert-env33-c): the command is a constant
        CHECK(system("unset FERRY_REPORT; for n in 1 2 3; do OMP_NUM_THREADS=$n \"$PROGRAM\" || exit 1; done") == 0);
    return 0;
}
