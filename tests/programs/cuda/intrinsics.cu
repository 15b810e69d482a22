// The device library beyond <math.h>: directed rounding against the host's, special functions, bits and warps.
// flags: -O1 -march=native
#include "support/expect.h"

#include <fenv.h>
#include <float.h>

enum { VALUES = 10, PAIRS = VALUES * VALUES, OPERATIONS = 7, DIRECTIONS = 3, LANES = 32 };

static const double values[VALUES] = {1, -3, 0.1, -0.1, 7e-310, 0, DBL_MAX, -1e-40, 1e200, INFINITY};

#define ROUND(out, mode)                                                                                             \
    (out)[0] = __dadd_##mode(a, b), (out)[1] = __dmul_##mode(a, b), (out)[2] = __ddiv_##mode(a, b),                  \
    (out)[3] = __dsqrt_##mode(a), (out)[4] = __double2float_##mode(a), (out)[5] = __fsub_##mode((float)a, (float)b), \
    (out)[6] = __ll2float_##mode(whole)

__host__ __device__ long long whole_number(int i)
{
    return i ? (long long)(i * 0x9e3779b97f4a7c15ULL) : LLONG_MAX;
}

__global__ void round_all(const double *in, double (*out)[DIRECTIONS][OPERATIONS])
{
    int i = threadIdx.x;
    double a = in[i / VALUES], b = in[i % VALUES];
    long long whole = whole_number(i);
    ROUND(out[i][0], ru);
    ROUND(out[i][1], rd);
    ROUND(out[i][2], rz);
}

static void check_rounding(void)
{
    static const int modes[DIRECTIONS] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    double *in, (*out)[DIRECTIONS][OPERATIONS];
    OK(cudaMallocManaged(&in, sizeof values));
    OK(cudaMallocManaged(&out, PAIRS * sizeof *out));
    memcpy(in, values, sizeof values);
    round_all<<<1, PAIRS>>>(in, out);
    OK(cudaDeviceSynchronize());
    for (int i = 0; i < PAIRS * DIRECTIONS; i++) {
        int pair = i / DIRECTIONS;
        volatile double a = values[pair / VALUES], b = values[pair % VALUES];
        volatile float narrow_a = (float)a, narrow_b = (float)b;
        volatile long long whole = whole_number(pair);
        fesetround(modes[i % DIRECTIONS]);
        volatile double wanted[OPERATIONS] = {a + b,       a * b, a / b, sqrt(a), (float)a, narrow_a - narrow_b,
                                              (float)whole};
        fesetround(FE_TONEAREST);
        const double *got = out[pair][i % DIRECTIONS];
        CHECK_EACH(k, OPERATIONS,
                   isnan(wanted[k]) ? isnan(got[k]) : got[k] == wanted[k] && !signbit(got[k]) == !signbit(wanted[k]));
    }
}

// Each gives 1, but for rounding.
__global__ void invert(double *out)
{
    double x = 0.01 + threadIdx.x * 0.8;
    float y = 0.01f + threadIdx.x * 0.25f;
    out += 6 * threadIdx.x;
    out[0] = erfcinv(erfc(x)) / x;
    out[1] = erf(erfinv(x / 25)) / (x / 25);
    out[2] = normcdfinv(normcdf(-x)) / -x;
    out[3] = erfcx(x) / (erfc(x) * exp(x * x));
    out[4] = (sinpi(x) * sin(M_PI * x) + cospi(x) * cos(M_PI * x)) * rnorm3d(x, 2 * x, 2 * x) * 3 * x;
    out[5] = 1 + (erfcinvf(erfcf(y)) / y - 1) * 1e-8;
}

__global__ void use_bits(int *right, int one)
{
    long long before = clock64();
    int lane = threadIdx.x, are_equal = 0;
    bool holds = __byte_perm(0x11223344, 0x55667788, 0x4123 * one) == 0x88332211 && __brevll(one) == 1ULL << 63;
    holds &= __mul64hi(-one, 5) == -1 && __umul64hi(-one, -one) == ~1ULL && __sad(-one, 4, 1) == 6;
    holds &= __funnelshift_l(1U << 31, one, 33) == 3 && __funnelshift_rc(5, one, 40) == 1;
    holds &= __dp4a(0xff02 * one, 0x0304, 1) == 6 && __hiloint2double(__double2hiint(-one), 0) == -1;
    holds &= __float2uint_ru(one + 0.5f) == 2 && __double2int_rd(-1e30 * one) == INT_MIN && __ldcg(right + 1) == 0;
    holds &= __reduce_min_sync(~0U, lane - 5) == -5 && __reduce_add_sync(~0U, lane) == 496;
    holds &= __match_any_sync(~0U, lane % 4 * 0.5f) == 0x11111111U << lane % 4;
    holds &= __match_all_sync(~0U, one, &are_equal) == ~0U;
    atomicAdd_system((unsigned long long *)(right + 2), 1);
    atomicAdd_block(right, holds && are_equal && clock64() >= before && clock() != 0);
}

int main()
{
    check_rounding();
    double *ones;
    int *right;
    OK(cudaMallocManaged(&ones, 6 * LANES * sizeof *ones));
    OK(cudaMallocManaged(&right, 4 * sizeof *right));
    memset(right, 0, 4 * sizeof *right);
    invert<<<1, LANES>>>(ones);
    use_bits<<<1, LANES>>>(right, 1);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, 6 * LANES, fabs(ones[i] - 1) < 2e-13);
    CHECK(right[0] == LANES && right[2] == LANES);
}
