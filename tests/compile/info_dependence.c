// -Minfo says which loop stays sequential.
// flags: -Minfo
// CHECK: info_dependence.c:8: note:
// CHECK: sequential
void prefix_sums(int n, float *a)
{
#pragma acc kernels copy(a[:n])
    for (int i = 1; i < n; i++)
        a[i] += a[i - 1];
}
