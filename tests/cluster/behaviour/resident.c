// A broadcast, a reduction and a gmove of data that is made on the device, and checked there.
#include <xmp.h>

enum { N = 1000 };

#pragma xmp nodes p[2]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
static double a[N], b[N], sent[N], summed[N];
#pragma xmp align[i] with t[i] ::a, b

int main(void)
{
    int rank = xmpc_node_num(), wrong = 0;
#pragma acc data create(a, b, sent, summed)
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            sent[i] = summed[i] = i + rank;
#pragma xmp loop on t[i]
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] = i;
#pragma xmp bcast(sent) from p[1] acc
#pragma xmp reduction(+ : summed) acc
#pragma xmp gmove acc
        b[:] = a [N - 1:N:-1];
#pragma xmp loop on t[i]
#pragma acc parallel loop reduction(+ : wrong)
        for (int i = 0; i < N; i++)
            wrong += sent[i] != i + 1 || summed[i] != 2 * i + 1 || b[i] != N - 1 - i;
    }
    return wrong != 0;
}
