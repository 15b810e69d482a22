#pragma ferry spread // error: must be followed by a parallel loop

#pragma acc devices d[2] = nvidia[0 : 3] // error: 'd' has 2 devices, but is given 3

void wrong(int n, float *a)
{
#pragma ferry spread // error: must be followed by a parallel loop
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma ferry spread chunk(0) // error: 'chunk' must be at least 1, but is 0
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma ferry spread chunk(1.5) // error: 'chunk' must be an integer
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma ferry spread no_host // error: did you mean 'nohost'?
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = 0;
#pragma ferry spraed // error: did you mean 'spread'?
    a[0] = 1;
#pragma acc update self(a [0:n]) on_device(e) // error: no 'devices' directive declares 'e'
#pragma acc parallel loop layout(a[i])        // error: no 'declare' gives 'a' a layout
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
