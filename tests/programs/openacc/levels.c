// Gang, worker and vector loops, with sequential code and reductions between the levels.
#include "../support/check.h"

enum { PLANES = 7, ROWS = 19, COLUMNS = 70 };

static void three_levels(void)
{
    long planes[PLANES], total = 5;
#pragma acc parallel loop gang num_gangs(3) num_workers(4) vector_length(32) reduction(+ : total)
    for (int p = 0; p < PLANES; p++) {
        long plane = 1000 * p;
#pragma acc loop worker reduction(+ : plane)
        for (int r = 0; r < ROWS; r++) {
            int row = r;
#pragma acc loop vector reduction(+ : row)
            for (int c = 0; c < COLUMNS; c++)
                row += p;
            plane += row;
        }
        planes[p] = plane;
        total += plane;
    }
    CHECK_EACH(p, PLANES, planes[p] == (1000 + ROWS * COLUMNS) * p + ROWS * (ROWS - 1) / 2);
    for (int p = 0; p < PLANES; p++)
        total -= planes[p];
    CHECK(total == 5);
}

// The second vector loop reads what other lanes wrote in the first, under control flow that differs by gang.
static void staged(void)
{
    int result[ROWS][COLUMNS] = {0}, stage[COLUMNS];
#pragma acc parallel loop gang private(stage)
    for (int r = 0; r < ROWS; r++) {
        for (int round = 0; round < r % 3; round++) {
#pragma acc loop vector
            for (int c = 0; c < COLUMNS; c++)
                stage[c] = r + c;
#pragma acc loop vector
            for (int c = 0; c < COLUMNS; c++)
                result[r][c] += stage[COLUMNS - 1 - c];
        }
        result[r][0]++;
    }
    for (int r = 0; r < ROWS; r++)
        CHECK_EACH(c, COLUMNS, result[r][c] == r % 3 * (r + COLUMNS - 1 - c) + (c == 0));
}

static void redundant(void)
{
    int gangs = 0;
#pragma acc parallel num_gangs(6) reduction(+ : gangs)
    gangs++;
    CHECK(gangs >= 1 && gangs <= 6);
}

int main(void)
{
    three_levels();
    staged();
    redundant();
}
