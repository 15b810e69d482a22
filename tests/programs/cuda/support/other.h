const int LIMIT = 3;

__host__ __device__ inline int limit()
{
    return LIMIT;
}

__device__ int tripled(int value);
__global__ void negate(int *value);
