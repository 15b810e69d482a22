// A loop over many pointers is parallel, under one test that compares their ranges in a loop.
// flags: -O2 -Minfo --emit=c
// CHECK: ferry_lie_apart(9L
// CHECK: a run-time test for overlap chooses
void copies(int n, int *a, int *b, int *c, int *d, int *e, int *f, int *g, int *h, const int *from)
{
#pragma acc kernels
    for (int i = 0; i < n; i++)
        a[i] = b[i] = c[i] = d[i] = e[i] = f[i] = g[i] = h[i] = from[i];
}
