// Reductions that `kernels` finds keep their range and the sign of zero, and static chunks stay with their gangs.
#include "../support/check.h"

#include <math.h>

enum { N = 40000, ROWS = 40, COLUMNS = N / ROWS };
static double terms[N], scaled[N];
static float values[N], grid[ROWS][COLUMNS];

static void large_terms(void)
{
    terms[0] = terms[1] = terms[N - 1] = 0x1p1023;
    terms[N / 2 - 1] = -0x1p1023;
    double sum = -0x1.8p1023, cleared = sum;
#pragma acc kernels
    for (int i = 0; i < N; i++)
        sum += terms[i];
#pragma acc kernels
    for (int i = 0; i < N; i++) {
        cleared = cleared - (scaled[i] = -terms[i]) + 0 * terms[i];
        terms[i] = 0;
    }
    CHECK(sum == 0x1p1022 && cleared == sum && scaled[1] == -0x1p1023);

    float rows[ROWS], all = 0;
    for (int i = 0; i < N; i++)
        grid[i / COLUMNS][i % COLUMNS] = i % 2 ? -3e38F : 3e38F;
#pragma acc kernels
    for (int i = 0; i < ROWS; i++) {
        float row = 0;
        for (int j = 0; j < COLUMNS; j++) {
            row += grid[i][j] / 2;
            all += grid[i][j];
        }
        rows[i] = row;
    }
    CHECK(fabsf(all) < 1e37F);
    CHECK_EACH(i, ROWS, fabsf(rows[i]) < 1e37F);
}

static void zeros(float first, int place)
{
    for (int i = 0; i < N; i++)
        grid[i / COLUMNS][i % COLUMNS] = values[i] = i < place ? -2 : i == place ? first : -first;
    float most = -1, latest = -1, least = 1, from_zero = -first, of_grid = -1, rows[ROWS];
#pragma acc kernels
    {
        for (int i = 0; i < N; i++) {
            if (values[i] > most)
                most = values[i];
            least = -values[i] < least ? -values[i] : least;
            from_zero = values[i] > from_zero ? values[i] : from_zero;
        }
        for (int i = N - 1; i >= 0; i--)
            if (values[i] >= latest)
                latest = values[i];
        for (int i = 0; i < ROWS; i++) {
            float row = -1;
            for (int j = 0; j < COLUMNS; j++) {
                if (row < grid[i][j])
                    row = grid[i][j];
                if (grid[i][j] > of_grid)
                    of_grid = grid[i][j];
            }
            rows[i] = row;
        }
    }
    const float like_first[] = {most, latest, -least, -from_zero, of_grid, rows[place / COLUMNS]};
    CHECK_EACH(i, 6, like_first[i] == 0 && !signbit(like_first[i]) == !signbit(first));
}

static void static_chunks(void)
{
    int turn = 0, turns[24], sums[24];
#pragma acc parallel loop gang(static : 1) num_gangs(4) firstprivate(turn) copyout(turns)
    for (int i = 0; i < 24; i++)
        turns[i] = turn++;
    CHECK_EACH(i, 24, turns[i] == i / 4);
#pragma acc parallel num_gangs(3) firstprivate(turn) copyout(sums)
    {
#pragma acc loop gang(static : 2)
        for (int i = 0; i < 12; i++)
            turn += i;
#pragma acc loop gang(static : 2)
        for (int i = 0; i < 24; i++)
            sums[i] = turn;
    }
    CHECK_EACH(i, 24, sums[i] == 14 + i / 2 % 3 * 8);
}

int main(void)
{
    large_terms();
    zeros(-0.F, 3);
    zeros(0.F, N / 2 + 7);
    static_chunks();
}
