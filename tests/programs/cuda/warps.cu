// Shuffles, votes, atomics, vector types, math and printf.
// output: thread 33 has 2.5 and text
#include "support/expect.h"

enum { THREADS = 64, RESULTS = 10 };

__device__ double warp_sum(double value)
{
    for (int gap = warpSize / 2; gap > 0; gap /= 2)
        value += __shfl_down_sync(0xffffffff, value, gap);
    return value;
}

__global__ void exchange(int (*out)[RESULTS])
{
    int own = threadIdx.y * blockDim.x + threadIdx.x, *results = out[own];
    results[0] = (int)warp_sum(own);
    results[1] = __shfl_sync(~0U, own, 3, 8);
    results[2] = __shfl_up_sync(~0U, own, 2);
    results[3] = (int)__shfl_xor_sync(~0U, (float)own, 5);
    results[4] = __popc(__ballot_sync(~0U, own % 3 == 0));
    results[5] = __any_sync(~0U, own == 40) + 2 * __all_sync(~0U, own < 40);
    results[6] = __syncthreads_count(own < 7) + 100 * __syncthreads_and(own < 63);
    results[7] = own < 32 ? __shfl_sync(~0U, own, 31) : -1;
}

// One warp finishes the sum, with no barrier for the block.
__global__ void sum_in_step(int *out)
{
    __shared__ int room[THREADS];
    unsigned own = threadIdx.x;
    room[own] = own;
    __syncthreads();
    if (own < 32) {
        volatile int *shared = room;
        for (int gap = 32; gap; gap /= 2) {
            int sum = shared[own] + shared[own + gap];
            __syncwarp();
            shared[own] = sum;
            __syncwarp();
        }
    }
    if (own == 0)
        *out = room[0];
}

struct totals {
    int sum, least, bits, swapped, bins[4];
    unsigned wrapped;
    unsigned long long greatest;
    float real;
    double wide;
};

__global__ void accumulate(totals *all)
{
    __shared__ int bins[4];
    int own = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x < 4)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[own % 4], 1);
    atomicSub(&all->sum, own);
    atomicMin(&all->least, 5 - own);
    atomicOr(&all->bits, 1 << own % 9);
    atomicInc(&all->wrapped, 9);
    atomicMax(&all->greatest, (unsigned long long)own << 33);
    atomicAdd(&all->real, 0.5f);
    atomicAdd(&all->wide, 0.25);
    atomicCAS(&all->swapped, 0, 7);
    __threadfence();
    __syncthreads();
    if (threadIdx.x < 4)
        atomicAdd(all->bins + threadIdx.x, bins[threadIdx.x]);
}

struct scaling {
    float4 *data;
    float by;
};

__global__ void calculate(scaling how)
{
    float4 v = how.data[threadIdx.x];
    how.by = max(how.by, 1.0f) + __float_as_int(0.0f) +
             1e8f * (__fmul_rn(1 + v.y / 32768, 1 + v.y / 32768) - (1 + v.y / 16384));
    how.data[threadIdx.x] = make_float4(sqrt(v.x) * how.by, rsqrtf(v.y), __expf(v.z) + abs(-0.5f),
                                        sizeof(sqrt(v.x)) + min(__clz(1), __ffs(__brev(1))));
    if (threadIdx.x == 33)
        printf("thread %d has %.1f and %s\n", threadIdx.x, how.by, "text");
}

static void check_exchange()
{
    int(*device)[RESULTS], host[THREADS][RESULTS];
    OK(cudaMalloc(&device, sizeof host));
    exchange<<<1, dim3(16, 4)>>>(device);
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDefault));
    CHECK(host[0][0] == 496 && host[32][0] == 1520);
    for (int own = 0; own < THREADS; own++) {
        const int *results = host[own];
        CHECK(results[1] == own / 8 * 8 + 3 && results[2] == (own % 32 < 2 ? own : own - 2));
        CHECK(results[3] == (own ^ 5) && results[4] == 11 && results[5] == (own < 32 ? 2 : 1));
        CHECK(results[6] == 7 && results[7] == (own < 32 ? 31 : -1));
    }
    sum_in_step<<<1, THREADS>>>(device[0]);
    OK(cudaMemcpy(host, device, sizeof(int), cudaMemcpyDeviceToHost));
    CHECK(host[0][0] == 2016);
}

static void check_atomics()
{
    totals *device, host;
    OK(cudaMalloc(&device, sizeof host));
    OK(cudaMemset(device, 0, sizeof host));
    accumulate<<<4, THREADS>>>(device);
    OK(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDeviceToHost));
    CHECK(host.sum == -255 * 128 && host.least == -250 && host.bits == 511 && host.wrapped == 6 && host.swapped == 7);
    CHECK(host.greatest == 255ULL << 33 && host.real == 128 && host.wide == 64 && host.bins[3] == 64);
}

int main()
{
    check_exchange();
    check_atomics();
    float4 values[THREADS];
    scaling how = {NULL, 2.5f};
    for (int i = 0; i < THREADS; i++)
        values[i] = make_float4(16, 4, 0, 0);
    OK(cudaMalloc(&how.data, sizeof values));
    OK(cudaMemcpy(how.data, values, sizeof values, cudaMemcpyHostToDevice));
    calculate<<<1, THREADS>>>(how);
    OK(cudaMemcpy(values, how.data, sizeof values, cudaMemcpyDeviceToHost));
    float4 last = values[THREADS - 1];
    CHECK(fabs(last.x - 10) + fabs(last.y - 0.5) + fabs(last.z - 1.5) < 1e-4 && last.w == 4 + 31);
    OK(cudaDeviceSynchronize());
}
