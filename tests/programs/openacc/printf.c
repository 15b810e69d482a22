// printf and assert in a region.
// output: item 2: 0.50 two 8589934592 x%
#include <assert.h>
#include <stdio.h>

int main(void)
{
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) {
        assert(i < 4);
        if (i == 2)
            printf("item %d: %.2f %s %ld %c%%\n", i, i / 4.0, "two", (long)i << 32, 'x');
    }
}
