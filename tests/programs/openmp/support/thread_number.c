// A function that asks for its thread's number where its caller's file cannot see that.
#include <omp.h>

#pragma omp declare target
int thread_number(void)
{
    return omp_get_thread_num();
}
#pragma omp end declare target
