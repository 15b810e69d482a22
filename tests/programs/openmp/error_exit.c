// A region's error path prints its message and ends the program, on a GPU too.
// output: skipped
// fails: bad count 7
#include "../support/check.h"

int main(void)
{
    for (int limit = 8; limit > 6; limit--) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 8; i++)
            if (i >= limit) {
                fputs("bad ", stderr);
                fprintf(stderr, "count %d\n", i);
                exit(3);
            }
        puts("skipped");
    }
}
