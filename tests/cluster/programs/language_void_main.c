// A `main` without a result ends the job with success.
// ranks: 1
// output: reached
#include <stdio.h>

#pragma xmp nodes p[*]

void main(void)
{
    if (puts("reached") >= 0)
        return;
}
