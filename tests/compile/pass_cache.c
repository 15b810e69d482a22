// A cached section is copied for each tile, and read from the copy.
// flags: -O2 --dump-after=collapse,cache
// CHECK: after collapse:
// CHECK: on a GPU
// CHECK: b[i] = (a[(i - 1)] + a[(i + 1)]);
// CHECK: after cache:
// CHECK: on a GPU
// CHECK: loop gang (tile_
// CHECK: [1026];
// CHECK: loop thread (element_
// CHECK: loop thread (i = first_
// CHECK: ? cached_
void smooth(int n, const float *a, float *b)
{
#pragma acc parallel loop copyin(a[:n]) copy(b[:n])
    for (int i = 1; i < n - 1; i++) {
#pragma acc cache(a [i - 1:3])
        b[i] = a[i - 1] + a[i + 1];
    }
}
