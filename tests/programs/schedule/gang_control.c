// Control flow around parallel loops and barriers, which a GPU block must pass through as one.
#include <omp.h>
#include <string.h>

enum { ROWS = 9, COLUMNS = 301 };
typedef struct {
    int low, high;
} span;

static void widen(span *range, int value)
{
    range->low = value < range->low ? value : range->low;
    range->high = value > range->high ? value : range->high;
}

#pragma acc routine vector
static int row_sum(int columns, const int row[columns])
{
    int sum = 0;
    if (row[0] == 3)
        return -1;
#pragma acc loop vector reduction(+ : sum)
    for (int c = 0; c < columns; c++)
        sum += row[c];
    return sum;
}

static void rounds(int grid[ROWS][COLUMNS], int *results, int offload)
{
#pragma acc parallel loop gang copy(grid) copyout(results[:ROWS]) if (offload)
    for (int r = 0; r < ROWS; r++) {
        int weights[4] = {1, [2] = r}, round = 0;
        span range = (span){0, 0};
        results[r] = 0;
        if (r == 1)
            continue;
        do {
            if (++round == r)
                break;
            if (round % 2 == 0) {
#pragma acc loop vector
                for (int c = 1; c < COLUMNS; c++)
                    grid[r][c] += weights[c % 4];
            } else if (r == 5) {
                goto done;
            } else {
                int sum = row_sum(COLUMNS, grid[r]);
                widen(&range, sum);
            }
        } while (round < 5);
        results[r] = range.high - range.low;
    done:
        results[r] += round;
    }
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the point is one long, flat sum
#define TEN(x) x + x + x + x + x + x + x + x + x + x

static int nested_rounds(void)
{
    int cube[3][4][COLUMNS], wrong = 0;
#pragma acc parallel loop gang copyout(cube)
    for (int r = 0; r < 3; r++)
        for (int q = 0; q < 4; q++) {
#pragma acc loop vector
            for (int c = 0; c < COLUMNS; c++)
                cube[r][q][c] = TEN(TEN(r)) + TEN(TEN(q)) + TEN(TEN(c));
#pragma acc loop vector
            for (int c = 0; c < COLUMNS; c++)
                cube[r][q][c] /= 100;
        }
    for (int c = 0; c < COLUMNS; c++)
        wrong += cube[2][3][c] != 5 + c || cube[0][1][c] != 1 + c;
    return wrong;
}

static int scan_with_barriers(void)
{
    int sums[64], team = 0, wrong = 0;
#pragma omp target parallel num_threads(37) map(from : sums, team)
    {
        int me = omp_get_thread_num();
#pragma omp single
        team = omp_get_num_threads();
        sums[me] = me;
        for (int gap = 1; gap < team; gap *= 2) {
#pragma omp barrier
            int left = me >= gap ? sums[me - gap] : 0;
#pragma omp barrier
            sums[me] += left;
        }
    }
    for (int i = 0; i < team; i++)
        wrong += sums[i] != i * (i + 1) / 2;
    return wrong + (team < 1);
}

int main(void)
{
    static int grids[2][ROWS][COLUMNS];
    int results[2][ROWS];
    for (int offload = 0; offload < 2; offload++) {
        for (int r = 0; r < ROWS; r++)
            for (int c = 0; c < COLUMNS; c++)
                grids[offload][r][c] = r + c % 7;
        rounds(grids[offload], results[offload], offload);
    }
    if (memcmp(grids[0], grids[1], sizeof grids[0]) != 0 || memcmp(results[0], results[1], sizeof results[0]) != 0)
        return 1;
    if (results[1][1] != 0 || results[1][2] != 1507 || results[1][3] != 4 || results[1][5] != 1)
        return 2;
    return scan_with_barriers() ? 3 : nested_rounds() ? 4 : 0;
}
