// Routines at each level, in this file and another, and the globals that they use.
// with: library.c
#include "../support/check.h"
#include "support/library.h"
#include <openacc.h>

enum { ROWS = 9, COLUMNS = 50 };

#pragma acc routine seq
static void divide(int value, int by, int *quotient, int *remainder)
{
    *quotient = value / by;
    *remainder = value % by;
}

#pragma acc routine gang
static void fill(int *values, int count)
{
#pragma acc loop gang
    for (int i = 0; i < count; i++) {
        int quotient, remainder;
        divide(i, COLUMNS, &quotient, &remainder);
        values[i] = library_scaled(quotient) + remainder;
    }
}

static int on_device(int value)
{
    return -value;
}

static int on_host(int value)
{
    return value;
}

// A directive at file scope may follow functions that hold directives.
#pragma acc routine(on_host) seq bind(on_device)

int main(void)
{
    int values[ROWS * COLUMNS], sums[ROWS];
    library_set_scale(100);
#pragma acc parallel num_gangs(4)
    fill(values, ROWS * COLUMNS);
    CHECK_EACH(i, ROWS * COLUMNS, values[i] == 100 * (i / COLUMNS) + i % COLUMNS);

#pragma acc parallel loop gang
    for (int r = 0; r < ROWS; r++)
        sums[r] = library_sum(values + r * COLUMNS, COLUMNS);
    CHECK_EACH(r, ROWS, sums[r] == 100 * r * COLUMNS + COLUMNS * (COLUMNS - 1) / 2);

#pragma acc serial
    sums[0] = on_host(7);
    CHECK(sums[0] == (acc_get_device_type() == acc_device_host ? 7 : -7) && on_host(7) == -on_device(7));
}
