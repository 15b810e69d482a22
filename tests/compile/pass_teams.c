// A loop that may have one thread at run time gets a twin that follows the source.
// flags: -O2 --dump-after=spread,teams
// CHECK: after spread:
// CHECK: launch recurrence_
// CHECK: after teams:
// CHECK: if ((((long)threads) == 1L))
// CHECK: _exact;
// CHECK: else
void recurrence(int n, int threads, int *a)
{
#pragma omp target parallel for num_threads(threads) map(a[:n])
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] + 1;
}
