// Pointers inside structs are attached and detached, and pointers to pointers map row by row.
#include "../support/check.h"

enum { N = 60, ROWS = 5 };

struct vector {
    char tag;
    int count;
    int *values;
};

static void members(void)
{
    int *values = counting(N);
    struct vector v = {'v', N, values}, *p = &v;
#pragma acc enter data copyin(p[:1])
#pragma acc enter data copyin(p->values[:N])
#pragma acc parallel loop default(present)
    for (int i = 0; i < N; i++)
        p->values[i] += p->count + p->tag;
#pragma acc exit data copyout(p->values[:N])
#pragma acc exit data copyout(p[:1])
    CHECK(v.values == values);
    CHECK_EACH(i, N, values[i] == i + N + 'v');

#pragma acc data copy(values[:N], v)
#pragma acc serial attach(v.values)
    v.count = v.values[3]--;
    CHECK(v.values == values && v.count == values[3] + 1);
    free(values);
}

static void rows(void)
{
    int **matrix = zeroed(ROWS, sizeof *matrix);
    for (int r = 0; r < ROWS; r++)
        matrix[r] = counting(N);
#pragma acc parallel loop collapse(2) copy(matrix [0:ROWS] [0:N])
    for (int r = 0; r < ROWS; r++)
        for (int c = 0; c < N; c++)
            matrix[r][c] *= r;
    for (int r = 0; r < ROWS; r++) {
        CHECK_EACH(c, N, matrix[r][c] == r * c);
        free(matrix[r]);
    }
    free(matrix);
}

int main(void)
{
    members();
    rows();
}
