// Two of three nodes allocate an array. One asks for the other's device memory while that waits in a barrier.
// ranks: 3
// devices: sim
#include "support/language.h"

#include <xmp.h>

enum { N = 8 };

#pragma xmp nodes p[3]
#pragma xmp nodes pair[2] = p[0 : 2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto pair
static int *a;
#pragma xmp align a[i] with t[i]

static void fetch_from_the_device(void)
{
    int got = 0;
    a = xmp_malloc(xmp_desc_of(a), N);
#pragma acc data create(a)
    {
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma xmp barrier
#pragma xmp task on pair[1]
#pragma acc data copy(got)
        {
#pragma xmp gmove in acc
            got = a[3];
        }
#pragma xmp barrier
    }
    EXPECT(got == 3 * xmpc_node_num());
}

int main(void)
{
#pragma xmp task on pair
    fetch_from_the_device();
}
