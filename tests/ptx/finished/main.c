// Two files whose kernels each reach a global through a routine, so that one's globals do not start the table.
#include <stdio.h>

int offset = 100;
#pragma acc declare copyin(offset)
long scaled_sum(int n);

static int shifted(int i)
{
    return i + offset;
}

int main(void)
{
    long sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < 10; i++)
        sum += shifted(i);
    printf("%ld %ld\n", sum, scaled_sum(10));
}
