// A nest is collapsed, given its levels and its gangs' copies, and then becomes a grid-stride loop.
// flags: -O2 --dump-after=order,collapse,levels,gang-copies,schedule
// CHECK: after order:
// CHECK: on a GPU
// CHECK: loop free (i = 0; < n; += 1L) reduce +(sum) {
// CHECK: loop free (j = 0; < 8;
// CHECK: after collapse:
// CHECK: on a GPU
// CHECK: loop free (i = 0; < n; += 1L) (j = 0; < 8; += 1L)
// CHECK: after levels:
// CHECK: on a CPU
// CHECK: loop gang vector free
// CHECK: on a GPU
// CHECK: loop gang thread free
// CHECK: after gang-copies:
// CHECK: on a GPU
// CHECK: float partial_
// CHECK: reduce +(sum_
// CHECK: finish on a GPU
// CHECK: loop thread (gang_
// CHECK: after schedule:
// CHECK: on a GPU
// CHECK: fork thread {
// CHECK: ((long)@gang) * ((long)@threads)
// CHECK: for (long number_
// CHECK: combine {
float total(int n, float a[n][8])
{
    float sum = 0;
#pragma acc parallel loop copyin(a[:n]) reduction(+ : sum)
    for (int i = 0; i < n; i++)
#pragma acc loop reduction(+ : sum)
        for (int j = 0; j < 8; j++)
            sum += a[i][j];
    return sum;
}
