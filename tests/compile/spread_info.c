// flags: -Minfo
static int calls;

static float counted(float x)
{
    calls++;
    return x;
}

static float tallied(float x)
{
#pragma acc atomic
    calls++;
    return x;
}

static void clear(float *row, int m)
{
    if (m > 0) { /* recursion keeps it from being inlined */
        row[m - 1] = 0;
        clear(row, m - 1);
    }
}

void loops(int n, int m, float *a, const float *x, const int *order)
{
    float sum = 0, last;
    int found = 0;
#pragma ferry spread
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            sum += a[i * m + j] * x[j];
// CHECK: warning: this loop runs on one device, because where it writes 'a' does not follow from the loop's index
#pragma ferry spread
#pragma acc parallel loop copy(a [0:n])
    for (int i = 0; i < n; i++)
        a[order[i]] = sum;
// CHECK: one device, because the parts of 'a' that its iterations write do not lie one after another
#pragma ferry spread
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[j * n + i] = 0;
// CHECK: one device, because its atomic access to 'a' is not a plain count, sum or store
#pragma ferry spread
#pragma acc parallel loop copy(a [0:n])
    for (int i = 0; i < n; i++)
#pragma acc atomic
        a[i / 2] *= 2;
// CHECK: one device, because 'counted' may write 'calls'
#pragma ferry spread
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = counted(x[i]);
// CHECK: one device, because it passes 'a' to a function that may write through it
#pragma ferry spread
#pragma acc parallel loop copy(a [0:n * m])
    for (int i = 0; i < n; i++)
        clear(a + i * m, m);
// CHECK: one device, because its iterations all write 'found', and read it
#pragma ferry spread
#pragma acc parallel loop copy(found)
    for (int i = 0; i < n; i++)
        if (x[i] < found)
            found = i;
// CHECK: one device, because its iterations all write 'found', and use it in other ways too
#pragma ferry spread
#pragma acc parallel loop copy(found)
    for (int i = 0; i < n; i++) {
#pragma acc atomic
        found += x[i] < 0;
        a[i] = found;
    }
// CHECK: one device, because 'tallied' may write 'calls'
#pragma ferry spread
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        a[i] = tallied(x[i]);
// CHECK: one device, because it is not one loop that is known to be parallel
#pragma ferry spread
#pragma acc parallel loop auto
    for (int i = 1; i < n; i++)
        a[i] += a[i - 1];
// CHECK: one device, because 'a' is the address of one device's memory
#pragma ferry spread
#pragma omp target teams distribute parallel for firstprivate(a)
    for (int i = 0; i < n; i++)
        a[i] = 0;
// CHECK: one device, because 'last' gets its value from the order of the iterations
#pragma ferry spread
#pragma omp target teams distribute parallel for lastprivate(last) map(to : x [0:n])
    for (int i = 0; i < n; i++)
        last = x[i];
// CHECK: one device, because it is not one loop that is known to be parallel
#pragma ferry spread
#pragma acc kernels loop
    for (int i = 1; i < n; i++)
        a[i] = a[i - 1] + last;
}
// CHECK: spread over the devices and the host; a in slices; x whole on each device; sum merged
