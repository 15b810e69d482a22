// Heat spreads through a square plate whose left edge is held at 100 degrees.
#include <stdio.h>
#include <string.h>

enum { N = 512, STEPS = 200 };
static double grid[N][N], next[N][N];

int main(void)
{
    for (int i = 0; i < N; i++)
        grid[i][0] = next[i][0] = 100;

    for (int step = 0; step < STEPS; step++) {
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                next[i][j] = (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) / 4;
        memcpy(grid, next, sizeof grid);
    }

    double heat = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            heat += grid[i][j];
    printf("mean temperature: %.6g\n", heat / (N * N));
}
