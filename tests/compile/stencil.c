// A stencil prefetches only the row that comes from memory, wherever the source names it. Long subscripts are not
// arithmetic, and so earn no version for AVX-512.
// flags: -O2 --emit=c
// CHECK: + 3072L
// CHECK-NOT: + 1))]) + 3072L
// CHECK-NOT: avx512
#define AT(i, j) u[((i)-first * parts - halo) * (n / 2 + 2 * halo) + (j)]
float slopes(int n, int halo, int first, int parts, const float *u)
{
    float sum = 0;
#pragma acc parallel loop collapse(2) present(u) reduction(+ : sum)
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
#ifndef CONTRAST
            sum += AT(i, j + 1) - AT(i + 1, j);
#else
            sum += AT(i, j + 1) - AT(i - 1, j);
    float *v = (float *)u;
#pragma acc parallel loop present(v)
    for (int i = 0; i < n; i++)
        for (int k = 0; k < halo; k++)
            v[i] = v[i] * v[i] + sum;
#endif
    return sum;
}
