#include "library.h"

static int scale;
#pragma acc declare create(scale)

void library_set_scale(int value)
{
    scale = value;
#pragma acc update device(scale)
}

int library_scaled(int value)
{
    return scale * value;
}

int library_sum(const int *values, int count)
{
    int sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}
