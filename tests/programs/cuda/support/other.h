const int LIMIT = 3;

inline int limit()
{
    return LIMIT;
}

__device__ int tripled(int value);
__global__ void negate(int *value);
