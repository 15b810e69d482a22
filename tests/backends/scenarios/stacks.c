/* Prints the stack limit after a kernel without recursion, and after one with it. An argument sets it first. */
#include "../../programs/cuda/support/expect.h"

#include <cuda_runtime.h>

#pragma acc routine seq
static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void print_limit(void)
{
    size_t bytes = 0;
    OK(cudaDeviceGetLimit(&bytes, cudaLimitStackSize));
    printf("%zu\n", bytes);
}

int main(int argc, char **argv)
{
    int value = 5;
    if (argc > 1)
        OK(cudaDeviceSetLimit(cudaLimitStackSize, strtoul(argv[1], NULL, 10)));
#pragma acc serial copy(value)
    value *= 2;
    print_limit();
#pragma acc serial copy(value)
    value = fibonacci(value);
    print_limit();
    CHECK(value == 55);
}
