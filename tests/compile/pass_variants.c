// In a kernel that reduces, a variant may read its inputs through the read-only cache.
// flags: -O2 --dump-after=levels,schedule
// CHECK: after levels:
// CHECK: on a GPU
// CHECK: sum += a[i];
// CHECK: after schedule:
// CHECK: on a GPU
// CHECK: += (@read_only_load(a[i]));
float total(int n, const float *a)
{
    float sum = 0;
#pragma acc parallel loop copyin(a[:n]) reduction(+ : sum)
    for (int i = 0; i < n; i++)
        sum += a[i];
    return sum;
}
