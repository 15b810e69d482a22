// Every rank holds a block of the rows, and one row of each neighbour.
#include <stdio.h>

enum { N = 512, STEPS = 200 };
static double grid[N][N], next[N][N];
#pragma xmp nodes ranks[*]
#pragma xmp template rows[N]
#pragma xmp distribute rows[block] onto ranks
#pragma xmp align grid[i][*] with rows[i]
#pragma xmp align next[i][*] with rows[i]
#pragma xmp shadow grid[1][0]

int main(void)
{
#pragma xmp loop on rows[i]
    for (int i = 0; i < N; i++)
        grid[i][0] = 100;

#pragma acc data copy(grid) create(next)
    for (int step = 0; step < STEPS; step++) {
#pragma xmp reflect(grid) acc
#pragma xmp loop on rows[i]
#pragma acc parallel loop collapse(2)
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                next[i][j] = (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]) / 4;
#pragma xmp loop on rows[i]
#pragma acc parallel loop collapse(2)
        for (int i = 1; i < N - 1; i++)
            for (int j = 1; j < N - 1; j++)
                grid[i][j] = next[i][j];
    }

    double heat = 0;
#pragma xmp loop on rows[i] reduction(+ : heat)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            heat += grid[i][j];
#pragma xmp task on ranks[0]
    printf("mean temperature: %.6g\n", heat / (N * N));
}
