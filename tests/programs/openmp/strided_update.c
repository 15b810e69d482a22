/* Checks that a strided update with a non-zero start moves the named elements and no others. */
#include <ferry.h>

enum { LEN = 40, FIRST = 2, STEP = 3, TAKEN = 9 };

int main(void)
{
    int cell[LEN], separate = 0;
    for (int k = 0; k < LEN; k++)
        cell[k] = -1;

#pragma omp target data map(to : cell)
    {
#pragma omp target teams distribute parallel for
        for (int k = 0; k < LEN; k++)
            cell[k] = 500 + k;

        /* With shared storage every element has already changed. */
        ferry_accept_stale(cell, sizeof cell);
        separate = cell[0] == -1;
#pragma omp target update from(cell [FIRST:TAKEN:STEP])
    }

    for (int k = 0; k < LEN; k++) {
        int named = k >= FIRST && (k - FIRST) % STEP == 0 && (k - FIRST) / STEP < TAKEN;
        int want = named || !separate ? 500 + k : -1;
        if (cell[k] != want)
            return 1;
    }
    return 0;
}
