#include "plate.h"

#include <math.h>

double step(struct plate *plate)
{
    const int n = plate->n, m = plate->m;
    double change = 0;
#pragma xmp reflect(plate->now) orthogonal acc
#pragma xmp loop on cells[i][j] reduction(max : change)
#pragma acc parallel loop collapse(2) reduction(max : change)
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < m - 1; j++) {
            plate->next[i][j] =
                (plate->now[i - 1][j] + plate->now[i + 1][j] + plate->now[i][j - 1] + plate->now[i][j + 1]) / 4;
            change = fmax(change, fabs(plate->next[i][j] - plate->now[i][j]));
        }
    void *spare = plate->now;
    plate->now = plate->next;
    plate->next = spare;
    return change;
}
