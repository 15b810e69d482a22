// Each run adds to 4 MB in place, so an iteration that ran twice, or never, would show. Usage: streamed [CHUNK]
#include "../../programs/support/check.h"

enum { N = 1 << 20, TABLE = 1024, RUNS = 3 };

int main(int argc, char **argv)
{
    int *a = counting(N), *table = counting(TABLE);
    long iterations = 0, chunk = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
    for (int run = 0; run < RUNS; run++) {
        if (chunk >= 0) {
#pragma ferry spread nohost chunk(chunk)
#pragma acc parallel loop copy(a [0:N]) copyin(table [0:TABLE]) reduction(+ : iterations)
            for (int i = 0; i < N; i++)
                a[i] += table[i % TABLE], iterations++;
        } else {
#pragma ferry spread nohost
#pragma acc parallel loop copy(a [0:N]) copyin(table [0:TABLE]) reduction(+ : iterations)
            for (int i = 0; i < N; i++)
                a[i] += table[i % TABLE], iterations++;
        }
    }
    CHECK(iterations == (long)RUNS * N);
    CHECK_EACH(i, N, a[i] == i + RUNS * (i % TABLE));
    free(a);
    free(table);
}
