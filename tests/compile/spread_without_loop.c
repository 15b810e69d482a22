void without_loop(int n, float *a)
{
#pragma ferry spread // error: parallel loop that is offloaded
#pragma acc serial loop
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma ferry spread // error: parallel loop that is offloaded
#pragma acc parallel copy(a [0:n])
    a[0] = 1;
}
