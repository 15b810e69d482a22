// Where C leaves a result undefined, a kernel gets a GPU's: in conversions, shifts, divisions and punned types.
#include "support/expect.h"

#include <limits.h>

enum { COUNT = 8 };

struct numbers {
    float reals[COUNT];
    double wide_reals[COUNT];
    int amounts[COUNT], divisors[COUNT];

    int ints[COUNT], of_doubles[COUNT], added[COUNT];
    unsigned naturals[COUNT];
    long long longs[COUNT], nearest[COUNT], rounded[COUNT];
    unsigned long long wide_naturals[COUNT];
    unsigned char bytes[COUNT];
    int left[COUNT], right[COUNT], quotients[COUNT], remainders[COUNT];
    unsigned logical[COUNT], updated[COUNT];
    unsigned long long wide_left[COUNT];
};

__global__ void convert(numbers *n)
{
    int i = threadIdx.x;
    n->ints[i] = (int)n->reals[i];
    n->naturals[i] = n->reals[i];
    n->longs[i] = (long long)n->reals[i];
    n->nearest[i] = llrintf(n->reals[i]);
    n->rounded[i] = lround(n->wide_reals[i]);
    n->bytes[i] = (unsigned char)n->reals[i];
    n->of_doubles[i] = (int)n->wide_reals[i];
    n->wide_naturals[i] = (unsigned long long)n->wide_reals[i];
    n->added[i] = 0;
    n->added[i] += n->reals[i];
}

__global__ void shift_and_divide(numbers *n, int least)
{
    int i = threadIdx.x, next = i;
    n->left[i] = 1 << n->amounts[i];
    n->right[i] = -8 >> n->amounts[i];
    n->logical[i] = ~0U >> n->amounts[i];
    n->wide_left[i] = 1ULL << n->amounts[i];
    n->updated[i] = 3;
    n->updated[next++] <<= n->amounts[i];
    n->quotients[i] = least / n->divisors[i];
    n->remainders[i] = least;
    n->remainders[next - 1] %= n->divisors[i];
}

/* Floats move as int4, within a thread's own array, through shared memory and between two views of one argument. */
__global__ void pun(float *values, unsigned *bits)
{
    __shared__ __align__(16) float staged[4 * COUNT];
    __align__(16) float own[6];
    *(int4 *)own = ((const int4 *)values)[threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 4; j++)
        own[j] += 1;
    ((int4 *)staged)[threadIdx.x] = *(int4 *)own;
    __syncthreads();
    float last = staged[4 * threadIdx.x + 3];
    values[4 * threadIdx.x] = -last;
    bits[4 * threadIdx.x] = __float_as_uint(last);
    values[4 * threadIdx.x + 1] = values[4 * threadIdx.x] + (*(int *)&last == __float_as_int(last));
}

static void check_conversions(numbers *n)
{
    const float reals[COUNT] = {-3.5F, 300.75F, 1e20F, -1e20F, NAN, INFINITY, 0x1p31F, -0.5F};
    const int ints[COUNT] = {-3, 300, INT_MAX, INT_MIN, 0, INT_MAX, INT_MAX, 0};
    const unsigned naturals[COUNT] = {0, 300, UINT_MAX, 0, 0, UINT_MAX, 1U << 31, 0};
    const long long longs[COUNT] = {-3, 300, LLONG_MAX, LLONG_MIN, LLONG_MIN, LLONG_MAX, 1LL << 31, 0};
    const unsigned long long wide[COUNT] = {0, 300, ULLONG_MAX, 0, 1ULL << 63, ULLONG_MAX, 1ULL << 31, 0};
    for (int i = 0; i < COUNT; i++)
        n->wide_reals[i] = n->reals[i] = reals[i];
    convert<<<1, COUNT>>>(n);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, COUNT, n->ints[i] == ints[i] && n->added[i] == ints[i]);
    CHECK_EACH(i, COUNT, n->naturals[i] == naturals[i] && n->bytes[i] == (naturals[i] & 255));
    CHECK_EACH(i, COUNT, n->longs[i] == longs[i] && n->wide_naturals[i] == wide[i]);
    CHECK(n->nearest[0] == -4 && n->nearest[7] == 0 && n->rounded[1] == 301 && n->rounded[7] == -1);
    CHECK_EACH(i, COUNT, i < 2 || i > 6 || (n->nearest[i] == longs[i] && n->rounded[i] == longs[i]));
    CHECK_EACH(i, COUNT, n->of_doubles[i] == (i == 4 ? INT_MIN : ints[i]));
}

static void check_integers(numbers *n)
{
    const int amounts[COUNT] = {0, 1, 31, 32, 33, 63, 64, 1000}, divisors[COUNT] = {0, -1, 1, 2, 3, -2, 7, 0};
    memcpy(n->amounts, amounts, sizeof amounts);
    memcpy(n->divisors, divisors, sizeof divisors);
    shift_and_divide<<<1, COUNT>>>(n, INT_MIN);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < COUNT; i++) {
        int by = amounts[i], divisor = divisors[i];
        CHECK(n->left[i] == (by < 32 ? (int)(1U << by) : 0) && n->updated[i] == (by < 32 ? 3U << by : 0));
        CHECK(n->right[i] == (by < 32 ? -8 >> by : -1) && n->logical[i] == (by < 32 ? ~0U >> by : 0));
        CHECK(n->wide_left[i] == (by < 64 ? 1ULL << by : 0));
        CHECK(!divisor || n->quotients[i] == (int)((long)INT_MIN / divisor));
        CHECK(!divisor || n->remainders[i] == (long)INT_MIN % divisor);
    }
}

int main()
{
    numbers *n;
    float *values;
    OK(cudaMallocManaged(&n, sizeof *n));
    OK(cudaMallocManaged(&values, 4 * COUNT * sizeof *values));
    check_conversions(n);
    check_integers(n);
    for (int i = 0; i < 4 * COUNT; i++)
        values[i] = (float)i;
    pun<<<1, COUNT>>>(values, (unsigned *)values);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, COUNT, values[4 * i] == 4 * i + 4 && values[4 * i + 1] == 4 * i + 5);
}
