__device__ int twice(int value)
{
    return 2 * value;
}

__global__ void kernel(short *value)
{
    atomicAdd(value, 1);   // error: 'atomicAdd' has no version for these arguments
    kernel<<<1, 1>>>(0);   // error: a launch from device code is not supported
    *value = threadIndx.x; // error: did you mean 'threadIdx'
}

void host(void)
{
    kernel(0);              // error: needs <<<grid, block>>>
    kernel<<<1>>>(0);       // error: a launch is written
    kernel<<<1, 1>>>();     // error: too few arguments
    host<<<1, 1>>>();       // error: not a __global__ function
    twice(1);               // error: host code cannot call it
    cudaDeviceSyncronize(); // error: did you mean 'cudaDeviceSynchronize'
}

const int usual = 3;
void repeat(int times = usual);

void hide(int usual)
{
    repeat();              // error: a local 'usual' hides the one in the default for 'times'
    dim3 sizes[] = {4, 8}; // error: write a dim3 as dim3(...)
}
// clang: none
