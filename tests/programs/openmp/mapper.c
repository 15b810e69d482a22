// A mapper carries a struct's array along with it.
#include "../support/check.h"

struct vector {
    int count;
    int *values;
};

#pragma omp declare mapper(struct vector v) map(v, v.values[:v.count])

int main(void)
{
    int *values = counting(70);
    struct vector numbers = {70, values};
#pragma omp target teams distribute parallel for map(tofrom : numbers)
    for (int i = 0; i < 70; i++)
        numbers.values[i] += numbers.count;
    CHECK(numbers.values == values);
    CHECK_EACH(i, 70, values[i] == i + 70);
    free(values);
}
