// A kernel that crashes on a CPU is named.
// devices: host sim
// fails: error_crash.cu:7: error: the kernel 'wild' crashed: invalid memory access
#include <signal.h>

__global__ void wild(int *nowhere)
{
    nowhere[threadIdx.x] = 1;
}

int main()
{
    signal(SIGSEGV, _Exit);
    wild<<<64, 32>>>((int *)sizeof(float4));
    cudaDeviceSynchronize();
}
