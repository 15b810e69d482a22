// Intel's compiler knows these names without a header.
#include "../support/check.h"

enum { N = 64 };

_Cilk_shared long odd, most = 3;

static __forceinline float twice(float x)
{
    return 2 * x;
}

_Cilk_shared void count_odd(int limit)
{
#pragma omp parallel for reduction(+ : odd) firstprivate(most)
    for (int k = 0; k < limit; k++)
        odd += k & 1 ? most : 0;
}

int main(void)
{
    float *x = _mm_malloc(N * sizeof *x, 256), results[4];
    int grid[3][4] = {{1, 2}, {0, 9}, {4}}, *shared = _Offload_shared_malloc(sizeof *shared);
    kmp_set_defaults("KMP_AFFINITY=compact");
    for (int i = 0; i < N; i++)
        x[i] = (float)(i * 7 % N);
#pragma offload target(mic) in(x : length(N))
    {
        __assume_aligned(x, 16);
        __assume(N % 16 == 0);
        results[0] = __sec_reduce_add(x [0:N]);
        results[1] = __sec_reduce_max(twice(x [1:3]));
        results[2] = (float)__sec_reduce_min_ind(x [5:N - 5]);
        results[3] = __sec_reduce_add(x [0:2] * x [1:2:2] / __sec_reduce_max(x [0:2]));
        *shared = 5;
    }
    CHECK(results[0] == N * (N - 1) / 2 && results[1] == 42 && results[2] == 50 && results[3] == 21 && *shared == 5);
    CHECK(__sec_reduce_add(grid[:][:]) == 16 && __sec_reduce_any_zero(grid[:][0]) &&
          __sec_reduce_mul(grid[0] [0:2]) == 2);
    CHECK((size_t)x % 256 == 0 && _Offload_number_of_devices() >= 0);
    _Cilk_offload count_odd(500);
    count_odd(10);
    CHECK(odd == 3 * 255);
    _mm_free(x);
    _Offload_shared_free(shared);
}
