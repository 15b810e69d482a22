// Each misspelt clause is reported, in either standard.
void clear(int n, float *a)
{
    // error+1: did you mean 'copyout'?
#pragma acc parallel loop copyuot(a[:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;

        // error+1: did you mean 'collapse'?
#pragma omp target teams distribute parallel for colapse(1) map(from : a[:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
