#include "other.h"

__device__ int tripled(int value)
{
    return max(value * limit(), 0);
}

__global__ void negate(int *value)
{
    *value = -*value;
}
