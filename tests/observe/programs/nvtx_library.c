// Stands in for the NVTX library, and prints the ranges.
#include <stdio.h>

int nvtxRangePushA(const char *name)
{
    return printf("push %s\n", name);
}

int nvtxRangePop(void)
{
    return printf("pop\n");
}
