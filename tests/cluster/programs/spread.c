// A grid is split over the ranks, and each rank's part over its devices. Halos cross both kinds of border.
// ranks: 1 3
// devices: sim,sim
#include "../../programs/support/check.h"

enum { N = 61, M = 23, STEPS = 6 };

#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
static int u[N][M], v[N][M];
#pragma xmp align u[i][*] with t[i]
#pragma xmp align v[i][*] with t[i]
#pragma xmp shadow u[1][0]

static int whole[N][M], next[N][M];

static void step_plainly(void)
{
    for (int i = 1; i < N - 1; i++)
        for (int j = 0; j < M; j++)
            next[i][j] = (3 * whole[i - 1][j] + whole[i + 1][j]) % 1009;
    for (int i = 1; i < N - 1; i++)
        for (int j = 0; j < M; j++)
            whole[i][j] = next[i][j];
}

int main(void)
{
    for (int k = 0; k < N * M; k++)
        whole[k / M][k % M] = k;
#pragma xmp loop on t[i]
#pragma ferry spread
#pragma acc parallel loop copy(u)
    for (int i = 0; i < N; i++)
        for (int j = 0; j < M; j++)
            u[i][j] = i * M + j;

    int rows = 0;
#pragma acc data copy(u) create(v)
    for (int step = 0; step < STEPS; step++) {
#pragma xmp reflect(u) acc
#pragma xmp loop on t[i]
#pragma ferry spread nohost
#pragma acc parallel loop collapse(2)
        for (int i = 1; i < N - 1; i++)
            for (int j = 0; j < M; j++)
                v[i][j] = (3 * u[i - 1][j] + u[i + 1][j]) % 1009;
#pragma ferry spread nohost
#pragma xmp loop on t[i]
#pragma acc parallel loop reduction(+ : rows)
        for (int i = 1; i < N - 1; i++) {
            rows++;
            for (int j = 0; j < M; j++)
                u[i][j] = v[i][j];
        }
        step_plainly();
    }
#pragma xmp reduction(+ : rows)
    CHECK(rows == STEPS * (N - 2));
#pragma xmp loop on t[i]
    for (int i = 0; i < N; i++)
        CHECK_EACH(j, M, u[i][j] == whole[i][j]);
}
