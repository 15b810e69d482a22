#include "routines.h"

#pragma omp declare target
static int factor = 5;
#pragma omp end declare target

int maths::scaled(int value)
{
    return factor * value;
}

double maths::scaled(double value)
{
    return value / 2;
}
