// The CUDA form is a kernel with no directive left in it.
// flags: --emit=cuda
// CHECK: __global__
// CHECK-NOT: #pragma acc
void clear(int n, float *a)
{
#pragma acc parallel loop copyout(a[:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
