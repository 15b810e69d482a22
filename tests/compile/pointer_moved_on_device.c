// The host's pointer cannot follow one that a kernel moves.
double *fill(int n, double *p)
{
#pragma acc kernels copy(p[:n])
    for (int i = 0; i < n; i++)
        if (i % 3)
            *p++ = i; // error: the device changes the pointer 'p'
    return p;
}
