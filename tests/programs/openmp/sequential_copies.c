// A reduction has its private copy also where one thread runs the loop, and the counters of simd keep their final
// values.
#include "../support/check.h"

enum { ROWS = 6, COLUMNS = 9 };

static void reductions(void)
{
    int sum = 100, seen = -1, bins[2] = {10, 20};
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1) reduction(+ : sum) map(seen)
    for (int i = 0; i < 1; i++) {
        seen = sum;
        sum = 1;
    }
    CHECK(seen == 0 && sum == 101);
#pragma acc serial loop reduction(* : sum) copy(seen)
    for (int i = 0; i < 1; i++) {
        seen = sum;
        sum = 2;
    }
    CHECK(seen == 1 && sum == 202);
#pragma acc serial copy(bins, seen)
#pragma acc loop seq reduction(+ : bins)
    for (int i = 0; i < 2; i++)
        seen = bins[i] = 1;
    CHECK(bins[0] == 11 && bins[1] == 21);
#pragma acc serial copy(bins)
#pragma acc loop seq reduction(+ : bins)
    for (int i = 0; i < 4; i++)
        bins[i % 2] += i;
    CHECK(bins[0] == 13 && bins[1] == 25);
    int rows[ROWS];
#pragma omp target teams distribute parallel for map(from : rows)
    for (int row = 0; row < ROWS; row++) {
        int found = row;
#pragma omp simd reduction(+ : found)
        for (int i = 0; i < COLUMNS; i++)
            if (i == 3)
                found = 5;
        rows[row] = found;
    }
    CHECK_EACH(row, ROWS, rows[row] == row + 5);
}

static void counters(void)
{
    static int cells[ROWS][COLUMNS];
    long row = -1, column = -1;
    int ends[3];
#pragma omp target map(from : row, column)
#pragma omp teams distribute parallel for simd collapse(2)
    for (row = 0; row < ROWS; row++)
        for (column = 0; column < COLUMNS; column++)
            cells[row][column] = 1;
    CHECK(row == ROWS && column == COLUMNS && cells[ROWS - 1][COLUMNS - 1]);
#pragma omp target teams loop map(row)
    for (row = ROWS - 1; row > 0; row -= 2)
        cells[row][0] = 2;
    CHECK(row == -1);
#pragma omp target map(from : ends)
    {
        int i = -1;
#pragma omp simd
        for (i = 0; i < COLUMNS; i += 4)
            cells[0][i] = 3;
        ends[0] = i;
#pragma omp simd safelen(2)
        for (i = 2; i < COLUMNS; i++)
            cells[1][i] = cells[1][i - 2];
        ends[1] = i;
#pragma omp parallel for
        for (i = 0; i < ROWS; i++)
            cells[i][1] = 4;
        ends[2] = i;
    }
    CHECK(ends[0] == 12 && ends[1] == COLUMNS && ends[2] == COLUMNS);
}

int main(void)
{
    reductions();
    counters();
}
