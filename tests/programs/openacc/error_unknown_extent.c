// No extent is guessed for a pointer whose copy moves in a way that the loops do not show.
// devices: sim
// fails: 'a' is not present
#include "../support/check.h"

int main(void)
{
    int *a = counting(100);
#pragma acc parallel loop
    for (int i = 0; i < 10; i++) {
        int *walker = a + 10 * i;
        a[10 * i] = 0;
        for (int k = 0; k < 10; k++)
            walker += *walker % 2;
        *walker += 1;
    }
}
