// The CUDA form is a kernel that does the loop's work.
// flags: --emit=cuda
// CHECK: __global__
// CHECK: ferry_kernel_clear
void clear(int n, float *a)
{
#pragma acc parallel loop copyout(a[:n])
    for (int i = 0; i < n; i++)
        a[i] = 0;
}
