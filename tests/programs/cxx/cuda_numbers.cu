// The 16-bit reals, cuRAND's generators and cuComplex.h.
// flags: -O1 -march=native
// devices: host opencl cuda
#include "../cuda/support/expect.h"

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>

enum { THREADS = 64, DRAWS = 64 };

struct results {
    unsigned short bits[6];
    __half sums[2];
    uint4 words;
    unsigned skipped;
    float uniform, squares;
    cuComplex quotient;
};

__global__ void use_halves(results *out, float one)
{
    __half2 pair = __floats2half2_rn(one, 3 * one);
    atomicAdd(&out->sums[threadIdx.x % 2], __high2half(__shfl_xor_sync(~0U, pair * pair, 1)));
    if (threadIdx.x)
        return;
    out->bits[0] = __half_as_ushort(2049 * one);                             // a tie goes to the even
    out->bits[1] = __half_as_ushort(65520 * one);                            // overflow
    out->bits[2] = __half_as_ushort(__half(1e-7f * one) * __half(2));        // subnormal
    out->bits[3] = __half_as_ushort(__hfma(pair.y, 683 * one, 6e-8f * one)); // just above a tie
    out->bits[4] = __half_as_ushort(__double2half(2049.00000001 * one));     // likewise
    out->bits[5] = __bfloat16_as_ushort(__nv_bfloat16(one) / __nv_bfloat16(3));
    out->quotient = cuCdivf(make_cuComplex(-5e30f * one, 1e31f), make_cuComplex(3e30f, 4e30f));
}

__global__ void draw(results *out)
{
    curandState state;
    curand_init(7, threadIdx.x, 0, &state);
    for (int i = 0; i < DRAWS; i++) {
        float normal = curand_normal(&state);
        atomicAdd(&out->squares, normal * normal / (THREADS * DRAWS));
        atomicAdd(&out->uniform, curand_uniform(&state) / (THREADS * DRAWS));
    }
    if (threadIdx.x)
        return;
    curandStatePhilox4_32_10_t philox;
    curand_init(0, 0, 0, &philox);
    out->words = curand4(&philox);
    curand_init(0, 0, 3, &philox);
    out->skipped = curand(&philox);
}

int main()
{
    results *out;
    OK(cudaMallocManaged(&out, sizeof *out));
    *out = results();
    use_halves<<<1, THREADS>>>(out, 1);
    draw<<<1, THREADS>>>(out);
    OK(cudaDeviceSynchronize());
    static const unsigned short bits[] = {0x6800, 0x7c00, 4, 0x6801, 0x6801, 0x3eab};
    CHECK_EACH(i, 6, out->bits[i] == bits[i]);
    CHECK_EACH(i, 2, __half2float(out->sums[i]) == 9 * THREADS / 2);
    CHECK(cuCabsf(cuCsubf(out->quotient, make_cuComplex(1, 2))) < 1e-5f);
    // Philox's published answer for a counter and a key of 0.
    CHECK(out->words.x == 0x6627e8d5 && out->words.w == 0x9b00dbd8 && out->skipped == out->words.w);
    CHECK(fabsf(out->uniform - 0.5f) < 0.02f && fabsf(out->squares - 1) < 0.1f);

    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) == CURAND_STATUS_SUCCESS);
    CHECK(!curandSetGeneratorOffset(generator, 1) && !curandGenerate(generator, &out->skipped, 1));
    CHECK(!curandDestroyGenerator(generator) && out->skipped == out->words.y);
}
