// The values in braces are found in order, although calls become statements before them.
// flags: --emit=cuda
// CHECK: FERRY_KERNEL ferry_kernel_ordered
// CHECK: += 111
// CHECK: + 222
// CHECK: += 111
__device__ int next(int *state)
{
    *state += 111;
    return *state;
}

__global__ void ordered(int *state)
{
    int values[3] = {next(state), *state + 222, next(state)};
    *state = values[1];
}
