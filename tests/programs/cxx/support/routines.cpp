#include "routines.h"

#pragma omp declare target
static int factor = 5;
#pragma omp end declare target

int maths::scaled(int value)
{
    int result = 0, before;
#pragma omp atomic capture
    before = result++;
#pragma omp simd reduction(+ : result)
    for (int i = 0; i < factor; i++)
        result += value;
    return result - 1 + before;
}

double maths::scaled(double value)
{
    return value / 2;
}
