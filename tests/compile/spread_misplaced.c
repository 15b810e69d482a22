void misplaced(int n, float *a)
{
#pragma ferry spread // error: parallel loop that is offloaded
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma ferry spread // error: parallel loop that is offloaded
#pragma acc update self(a [0:n])
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
#pragma ferry spread // error: parallel loop that is offloaded
#pragma acc loop
        for (int j = 0; j < n; j++)
            a[i * n + j] = 0;
}
