// Variables that only the serial code between two loops uses stay in its kernel, so the loops still get all gangs.
// flags: -O2 -Minfo
// CHECK: GPU: shared among gangs
// CHECK-NOT: one gang runs this region
struct range {
    double ends[40];
};

static double from_first(const double *values)
{
    const double *walker = values + (int)values[0];
    while (*walker < 0)
        walker += (int)values[1];
    return *walker;
}

void steps(int n, double *a, double *b)
{
#pragma acc kernels copy(a[:n], b[:n])
    for (int t = 0; t < 10; t++) {
#ifdef CONTRAST
    again:
#endif
        for (int i = 0; i < n; i++)
            a[i] += 1;
        b[t] = from_first(a);
        struct range range = {{a[0], a[1]}};
        range.ends[(int)a[2]] += 1;
        a[0] = range.ends[t];
#ifdef CONTRAST
        if (a[0] < 0)
            goto again;
#endif
    }
}
