// Each runtime keeps its own functions and its own state.
#include "../programs/cuda/support/expect.h"

extern "C" int fail_in_theirs(void);

__global__ void fill(int *value)
{
    *value = 7;
}

int main()
{
    int *device, host = 0;
    CHECK(fail_in_theirs() != cudaSuccess);
    OK(cudaPeekAtLastError());
    OK(cudaMalloc(&device, sizeof host));
    fill<<<1, 1>>>(device);
    OK(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost));
    CHECK(host == 7);
}
