// A loop that one gang runs alone becomes sequential.
// flags: -O2 --dump-after=forms,order
// CHECK: after forms:
// CHECK: on a GPU
// CHECK: loop gang (i = 1; < n;
// CHECK: after order:
// CHECK: on a GPU
// CHECK: for (int i = 1; i < n;
void running_sum(int n, int *a)
{
#pragma acc parallel loop gang num_gangs(1) copy(a[:n])
    for (int i = 1; i < n; i++)
        a[i] += a[i - 1];
}
