#include "mendable.h"

__global__ void count(int *total)
{
    total[0] += blockIdx.x + 1; // mend
}

int main(void)
{
    int *total;
    cudaMallocManaged(&total, sizeof *total);
    *total = 0;
    count<<<4, 1>>>(total);
    failures += *total != 10; // mend
    cudaFree(total);
    return failures;
}
