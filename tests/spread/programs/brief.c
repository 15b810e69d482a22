// The host finishes this loop, and the program, before a GPU has its kernel.
#include "../../programs/support/check.h"

int main(void)
{
    int squares[100];
#pragma ferry spread
#pragma acc parallel loop
    for (int i = 0; i < 100; i++)
        squares[i] = i * i;
    CHECK_EACH(i, 100, squares[i] == i * i);
}
