// An array reduction counts in each block's own bins.
// flags: -O2 --dump-after=variants,histograms
// CHECK: after variants:
// CHECK: on a GPU
// CHECK: reduce +(bins[:256])
// CHECK: after histograms:
// CHECK: on a GPU
// CHECK: [256];
// CHECK: loop thread (bin_
// CHECK: atomic value((&counts_
// CHECK: loop thread (bin_
// CHECK: atomic value((bins + bin_
void count(int n, const unsigned char *key, int *bins)
{
#pragma acc parallel loop copyin(key[:n]) reduction(+ : bins[:256])
    for (int i = 0; i < n; i++)
        bins[key[i]]++;
}
