// An atomic that keeps the larger value becomes one instruction.
// flags: -O2 --dump-after=checker,atomics
// CHECK: after checker:
// CHECK: on a GPU
// CHECK: atomic value(location_
// CHECK: after atomics:
// CHECK: on a GPU
// CHECK: int operand_
// CHECK: atomic max value(location_
void largest(int n, const int *a, int *most)
{
#pragma omp target teams distribute parallel for map(a[:n], most[:1])
    for (int i = 0; i < n; i++) {
#pragma omp atomic compare
        if (*most < a[i]) {
            *most = a[i];
        }
    }
}
