// Launches the same kernels again and again, and says on standard error where each round starts.
#include <stdio.h>

enum { COUNT = 1 << 20 };
static double x[COUNT];

// Like a clock, a function that Ferry does not read could tell when a region ends.
static void mark_round(void)
{
    fputs("round\n", stderr);
    fflush(stderr);
}

struct factors {
    double first, second;
};

static void scale(struct factors factors)
{
#pragma acc parallel loop
    for (int i = 0; i < COUNT; i++)
        x[i] = factors.first * x[i] + factors.second;
}

int main(void)
{
    double sum = 0;
#pragma acc data create(x, sum)
    for (int round = 0; round < 4; round++) {
        mark_round();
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

    mark_round();
#pragma acc data create(x)
    for (int step = 0; step < 3; step++) {
        struct factors factors = {step, 2};
        scale(factors);
#pragma acc parallel loop
        for (int i = 0; i < COUNT; i++)
            x[i] += step;
    }
    mark_round();
}
