// A mapper carries a struct's array along with it.
#include "../support/check.h"

struct vector {
    int count;
    int *values;
};

#pragma omp declare mapper(struct vector v) map(v, v.values[:v.count])

struct table {
    int count;
    int *rows[3];
};

#pragma omp declare mapper(ragged                                            \
                           : struct table t) map(t) map(iterator(long i = 0  \
                                                                 : t.count), \
                                                        tofrom               \
                                                        : t.rows[i][:i + 1])

static void iterated(void)
{
    int first[1] = {1}, second[2] = {2, 3};
    struct table table = {2, {first, second}};
#pragma omp target map(mapper(ragged), tofrom : table)
    for (int i = 0; i < table.count; i++)
        table.rows[i][i] *= 10;
    CHECK(first[0] == 10 && second[0] == 2 && second[1] == 30 && table.rows[1] == second);
}

int main(void)
{
    iterated();
    int *values = counting(70);
    struct vector numbers = {70, values};
#pragma omp target teams distribute parallel for map(tofrom : numbers)
    for (int i = 0; i < 70; i++)
        numbers.values[i] += numbers.count;
    CHECK(numbers.values == values);
    CHECK_EACH(i, 70, values[i] == i + 70);
    free(values);
}
