// A reduction that the program declares, over a struct.
#include "../support/check.h"

enum { N = 3001 };

struct least {
    int value, index;
};

static struct least lesser(struct least a, struct least b)
{
    return b.value < a.value ? b : a;
}

#pragma omp declare reduction(least : struct least : omp_out = lesser(omp_out, omp_in)) initializer(omp_priv = omp_orig)

int main(void)
{
    struct least best = {N, -1};
#pragma omp target teams distribute parallel for reduction(least : best)
    for (int i = 0; i < N; i++)
        best = lesser(best, (struct least){abs(i - 1234) + 5, i});
    CHECK(best.value == 5 && best.index == 1234);
}
