/* spmv.h: a sparse matrix in compressed rows times a vector. It has SIZE rows, of about SHAPE entries each. */
#include "harness.h"

static struct problem {
    int n, *start, *column;
    double *value, *x, *y;
} posed;

static struct problem *pose(int n, int usual)
{
    require(usual > 0, "SHAPE must be the usual length of a row");
    int *start = NEW_ARRAY(int, n + 1);
    for (int row = 0; row < n; row++)
        start[row + 1] = start[row] + usual / 2 + (int)random_below(usual + 1);
    posed = (struct problem){
        n, start, NEW_ARRAY(int, start[n]), NEW_ARRAY(double, start[n]), NEW_ARRAY(double, n), NEW_ARRAY(double, n)};
    for (int row = 0; row < n; row++) {
        posed.x[row] = row % 11;
        for (int k = start[row]; k < start[row + 1]; k++) {
            posed.column[k] = (row + 2 * (k - start[row]) + (int)random_below(2)) % n;
            posed.value[k] = k % 7 - 3;
        }
    }
    return &posed;
}

static double verify(const struct problem *p)
{
    for (int row = 0; row < p->n; row++) {
        double sum = 0;
        for (int k = p->start[row]; k < p->start[row + 1]; k++)
            sum += p->value[k] * p->x[p->column[k]];
        expect("a row's product", p->y[row], sum, 0);
    }
    return 12.0 * p->start[p->n] + 20.0 * p->n;
}
