// Work that is still queued when the program ends is completed, even if its kernel is not compiled yet.
// output: finished 7
#include <stdio.h>

int main(void)
{
    int value = 7;
#pragma acc serial async(1)
    printf("finished %d\n", value);
}
