// A pointer whose extent is unknown is not taken for the end of the array before it.
// devices: sim
// fails: 'b' is not present
#include "../support/check.h"

int main(void)
{
    int *a = counting(200), *b = a + 100;
#pragma acc parallel loop copyin(a [0:100])
    for (int i = 0; i < 100; i++)
        b[a[i]] = 0;
}
