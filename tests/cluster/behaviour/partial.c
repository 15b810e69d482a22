// Sums that lack other nodes' parts get a warning, and whole ones get none.
#include <stdio.h>
#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p

static int count_from(int first)
{
    int count = 0;
#pragma xmp loop on t[i] reduction(+ : count)
    for (int i = first; i < 8; i++)
        count++;
    return count;
}

int main(void)
{
    int part = 0, whole = 0, later = 0, own = 0;
#pragma xmp loop on t[i] reduction(+ : whole)
#pragma acc parallel loop reduction(+ : whole, part, later)
    for (int i = 0; i < 8; i++)
        part++, whole++, later++;
#pragma xmp reduction(+ : later)
#pragma xmp task on p[1]
    {
#pragma xmp loop on t[i + 1] reduction(+ : own)
        for (int i = 6; i > 2; i--)
            own++;
        printf("%d %d %d %d %d %d\n", part, whole, later, own, count_from(0), count_from(1));
    }
}
