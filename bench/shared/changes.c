/* Offloads over 64 MiB of shared data, as many as the argument says. Before each, and in each, a few bytes change. */
#include "../bench.h"

#include <offload.h>
#include <string.h>

enum { BYTES = 64 << 20, CHANGES = 8 };

_Cilk_shared long sum_and_mark(unsigned char _Cilk_shared *bytes)
{
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < BYTES; i++)
        sum += bytes[i];
    bytes[BYTES - 1]++;
    return sum;
}

int main(int argc, char **argv)
{
    unsigned char *bytes = memset(_Offload_shared_malloc(BYTES), 1, BYTES);
    for (int round = 0; round < (argc > 1 ? strtol(argv[1], NULL, 10) : 1); round++) {
        for (int i = 0; i < CHANGES; i++)
            bytes[i * (BYTES / CHANGES)]++;
        expect("the sum", _Cilk_offload sum_and_mark(bytes), BYTES + CHANGES + round * (CHANGES + 1), 0);
    }
    return 0;
}
