// A loop that is certain to leave the present part of its array stops the program.
// devices: sim
// fails: 'a' is only partly present
#include "../support/check.h"

int main(void)
{
    int *a = counting(100);
#pragma acc data copy(a [0:50])
#pragma acc parallel loop
    for (int i = 0; i < 100; i++)
        a[i]++;
}
