// The lanes of a group share the inner loop, and the first stores the result.
// flags: -O2 --dump-after=cache,lane-groups
// CHECK: after cache:
// CHECK: on a GPU
// CHECK: loop gang (row = 0;
// CHECK: loop thread vector (k = start[row];
// CHECK: after lane-groups:
// CHECK: @choose_lanes(
// CHECK: on a GPU
// CHECK: loop gang thread in groups (row = 0;
// CHECK: for (long number_
// CHECK: reduce vector
// CHECK: if ((!lane_
// CHECK: y[row] = sum;
void multiply(int n, const int *start, const float *value, float *y)
{
#pragma acc parallel loop gang default(present)
    for (int row = 0; row < n; row++) {
        float sum = 0;
#pragma acc loop vector reduction(+ : sum)
        for (int k = start[row]; k < start[row + 1]; k++)
            sum += value[k];
        y[row] = sum;
    }
}
