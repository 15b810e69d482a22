// With Omni's rule, a subscript without the loop's index counts from the node's first element.
// ranks: 2
// flags: -fxmp-local-subscripts
#include "support/language.h"

#pragma xmp nodes p[2]
#pragma xmp template t[8]
#pragma xmp distribute t[block] onto p
static int a[8];
#pragma xmp align a[i] with t[i]
#pragma xmp shadow a[1]

int main(void)
{
    const int first = 4 * xmpc_node_num(), local = 1;
#pragma xmp loop on t[i]
    for (int i = 0; i < 8; i++)
        a[i] = i;
#pragma xmp loop on t[i]
    for (int i = 0; i < 8; i++)
        EXPECT(a[local] == first + 1 && a[i] == i);
    EXPECT(a[first + 2] == first + 2);
    return 0;
}
