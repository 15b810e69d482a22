// What real programs leave unsaid: data clauses, routine directives and reductions.
#include "../support/check.h"

enum { N = 40 };
static double table[N];

static double square(double x)
{
    return x * x;
}

static void declared_extents(double matrix[N][N])
{
#pragma acc parallel loop copy(matrix)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            matrix[i][j] = table[i] + square(j);
}

static long inferred_extents(int n, int *to, const int *from)
{
    long sum = 0;
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) {
        to[i] = from[i - 1] + from[i + 1];
        sum += to[i];
    }
    return sum;
}

struct vector {
    int count;
    int *values;
};

// The bounds of an inferred extent may be read from memory, and the device's copy of them counts.
static void extents_from_memory(const struct vector *shape, int *to)
{
    int count = 1;
#pragma acc parallel loop
    for (int i = 0; i < shape->count; i++)
        to[i] = 1;
#pragma acc data create(count)
    {
#pragma acc serial
        count = N / 2;
#pragma acc kernels
        for (int i = 0; i < count; i++)
            to[i]++;
    }
    CHECK_EACH(i, N, to[i] == (i < N / 2 ? 2 : 1));
}

// An implicit copy of a struct leads to the device's copy of its members' data.
static void members_are_attached(struct vector own, struct vector *other)
{
#pragma acc data copy(own.values[:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < own.count; i++)
            own.values[i] = i;
#pragma acc parallel loop present(other->values)
        for (int i = 0; i < N; i++)
            other->values[i] *= 3;
    }
    CHECK_EACH(i, N, own.values[i] == 3 * i);
}

// Naming one member in a clause leaves the others usable.
static void other_members(struct vector *vector)
{
    struct {
        int count, values[N], step;
    } inline_vector = {.count = N, .step = 2};
#pragma acc parallel loop copy(vector->values[:vector->count], inline_vector.values)
    for (int i = 0; i < vector->count; i++)
        vector->values[i] = inline_vector.values[i] = inline_vector.count + inline_vector.step * i;
    CHECK_EACH(i, N, vector->values[i] == N + 2 * i && inline_vector.values[i] == N + 2 * i);
}

// An access that a test rules out adds nothing to the extent.
static void add_shifted(int *to, const int *from, long shift)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        to[i] = shift < N ? from[i + shift] : from[0];
}

int main(void)
{
    double matrix[N][N] = {0};
    int *from = counting(N), *to = counting(N), seed = 3;
#pragma acc serial
    for (int i = 0; i < N; i++)
        table[i] = seed++;
    CHECK(seed == 3); // a scalar is firstprivate

    declared_extents(matrix);
    for (int i = 0; i < N; i++)
        CHECK_EACH(j, N, matrix[i][j] == 3 + i + j * j);
    CHECK(inferred_extents(N, to, from) == (N - 2) * (N - 1));
    CHECK_EACH(i, N, to[i] == (i == N - 1 ? i : 2 * i));

    struct vector vector = {N, to};
    extents_from_memory(&vector, to);
    members_are_attached(vector, &vector);
    other_members(&vector);
    add_shifted(to, from + 1, 1L << 40);
    CHECK_EACH(i, N, to[i] == 1);
    free(from), free(to);
}
