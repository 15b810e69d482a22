// Copies its arrays in every round, on two queues in turn. The argument is the number of rounds.
#include <stdlib.h>

enum { N = 1000 };
static double in[N], out[N];

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (long round = 0; round < rounds; round++) {
#pragma acc parallel loop copyin(in[0:N]) copy(out[0:N]) async(round % 2)
        for (int i = 1; i < N - 1; i++)
            out[i] += in[i - 1] + in[i + 1];
#pragma acc wait
    }
}
