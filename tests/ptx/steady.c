// Launches the same kernels again and again, and says on standard error where each round starts.
#include <stdio.h>

enum { COUNT = 1 << 20 };
static double x[COUNT];

int main(void)
{
    double sum = 0;
#pragma acc data create(x, sum)
    for (int round = 0; round < 4; round++) {
        fputs("round\n", stderr);
#pragma acc parallel loop
        for (int i = 0; i < COUNT; i++)
            x[i] = round;
#pragma acc parallel loop reduction(+ : sum) async
        for (int i = 0; i < COUNT; i++)
            sum += x[i];
#pragma acc wait
        double most = 0, least = 0;
#pragma acc parallel loop reduction(max : most) reduction(min : least)
        for (int i = 0; i < COUNT; i++) {
            most = x[i] > most ? x[i] : most;
            least = x[i] < least ? x[i] : least;
        }
    }
}
