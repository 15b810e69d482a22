// Elements of one array may each be reduced.
#include "../support/check.h"

int main(void)
{
    long a[4] = {1, 2, 3, 4}, *p = a;
    int at = 2;
#pragma omp target teams distribute parallel for map(a) reduction(+ : a[0], a[1])
    for (int i = 0; i < 100; i++) {
        a[0] += i;
        a[1] += a[3];
    }
    CHECK(a[0] == 4951 && a[1] == 402);
#pragma acc parallel loop copy(p[:4]) reduction(max : p[0]) reduction(+ : p[3])
    for (int i = 0; i < 100; i++) {
        p[0] = p[0] > 100L * i ? p[0] : 100L * i;
        p[3]++;
    }
    CHECK(a[0] == 9900 && a[3] == 104);
#pragma acc parallel loop copy(a) reduction(+ : a[at])
    for (int i = 0; i < 100; i++)
        a[at] += 2;
    CHECK(a[1] == 402 && a[2] == 203);
#pragma acc parallel loop copy(a) reduction(+ : a[0])
    for (int i = 0; i < 3; i++)
        a[0] += a[i + 1];
    CHECK(a[0] == 9900 + 402 + 203 + 104);
}
