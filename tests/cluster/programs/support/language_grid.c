#include "language_grid.h"

#include <xmp.h>

double grid[N][3], (*grown)[2];

double row_total(int row)
{
    return grid[row][0] + grid[row][1] + grid[row][2];
}

void fill_shared(int length)
{
#pragma xmp template_fix late[length]
    grown = xmp_malloc(xmp_desc_of(grown), length, 2);
#pragma xmp array on late[ : ]
    grown[:][:] = 2;
#pragma xmp loop on fixed[i]
    for (int i = 0; i < N; i++)
        grid[i][:] = i;
}

double last_element(void)
{
    double element = 0;
#pragma xmp gmove in
    element = grid[N - 1][2];
    return element;
}

/* clang-format off */
double sum_column(double column_of[N][3], int column)
#pragma xmp align column_of[i][*] with fixed[i]
#pragma xmp shadow column_of[1][0]
{
    double sum = 0;
#pragma xmp reflect(column_of)
#pragma xmp loop on fixed[i] reduction(+ : sum)
    for (int i = 1; i < N; i++)
        sum += column_of[i - 1][column];
    return sum;
}
