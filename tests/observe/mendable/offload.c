#include "mendable.h"

int main(void)
{
    int *x = ramp(), *y = ramp();
#pragma offload_transfer target(mic) in(x, y : length(N) alloc_if(1) free_if(0))
    x[8] = 1;
#pragma offload target(mic) in(x, y : length(0) alloc_if(0) free_if(0))
#pragma omp parallel for
    for (int i = 0; i < N; i++)
        y[i] = x[i] + 1;                // mend
    failures += y[8] != 2 || y[2] != 3; // mend
    free(x);                            // mend
    return failures;
}
