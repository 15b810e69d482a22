/* Mapped data that two units share. */
enum { N = 14 };

#pragma xmp nodes p[*]
#pragma xmp template fixed[N]
#pragma xmp template late[ : ]
#pragma xmp distribute[block] onto p ::fixed, late

extern double grid[N][3], (*grown)[2];
#pragma xmp align grid[i][*] with fixed[i]
#pragma xmp align grown[i][*] with late[i]
#pragma xmp shadow grid[1][0]

#pragma acc routine seq
double row_total(int row);
void fill_shared(int length);
double last_element(void);
double sum_column(double column_of[N][3], int column);
