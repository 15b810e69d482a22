// Rules of OpenMP that Ferry enforces in device code, where the host compiler cannot.
void run(int *x, int n, int scale)
{
    int i;
#pragma omp target teams distribute parallel for map(x [0:n]) default(none) shared(x, n)
    for (i = 0; i < n; i++)
        x[i] *= scale; // error: 'scale' needs a data-sharing clause
#pragma omp target parallel for
    for (i = 0; i < n; i++) {
        for (;;)
            break;
        if (x[i])
            break; // error: a 'break' leaves it
    }
#pragma omp target
    {
// error+1: not for devices
#pragma omp error message("not for devices")
// error+1: 'scan' must stand directly in a loop
#pragma omp scan inclusive(n)
    }
}
