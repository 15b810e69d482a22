// Threads of one block may wait for each other, as from Volta on; and barriers may stand amid any control flow.
#include "support/expect.h"

enum { THREADS = 40, BLOCKS = 2 };

__device__ int lock, next_ticket, serving;

__device__ void acquire(int *mutex)
{
    while (atomicCAS(mutex, 0, 1))
        ;
    __threadfence();
}

__device__ void release(int *mutex)
{
    __threadfence();
    atomicExch(mutex, 0);
}

__global__ void count_under_locks(volatile int *out)
{
    acquire(&lock);
    int seen = out[0];
    out[0] = seen + 1;
    release(&lock);

    int ticket = atomicAdd(&next_ticket, 1);
    while (atomicAdd(&serving, 0) != ticket)
        ;
    out[1] = out[1] + 1;
    __threadfence();
    atomicAdd(&serving, 1);

retry:
    if (atomicExch(&lock, 1))
        goto retry;
    out[2] = out[2] + 1;
    release(&lock);
}

/* Each thread waits for the next higher one, and a barrier waits for them all. */
__global__ void pass_down(int *out)
{
    __shared__ volatile int sums[THREADS];
    int own = threadIdx.x, above = 0;
    sums[own] = -1;
    __syncthreads();
    if (own + 1 < THREADS)
        do
            above = sums[own + 1];
        while (above < 0);
    sums[own] = above + own;
    __syncthreads();
    out[own] = sums[THREADS - 1 - own];
}

/* Two threads in different branches take turns. The first one's warp then shuffles, and waits for it. */
__global__ void take_turns(int *out)
{
    __shared__ volatile int ball;
    int own = threadIdx.x, hits = 0;
    if (own == 0)
        ball = 0;
    __syncthreads();
    if (own == 0) {
        for (; hits < 5; hits++) {
            while (ball != 2 * hits)
                ;
            ball = 2 * hits + 1;
        }
    } else if (own == THREADS - 1) {
        while (hits < 5)
            if (ball % 2)
                ball = 2 * ++hits;
    }
    out[own] = own < warpSize ? __shfl_sync(~0U, hits, 0) : hits;
}

__global__ void meet_across_branches(int *out)
{
    __shared__ int room[32];
    int own = threadIdx.x;
    if (own % 2) {
        room[own] = 100 + own;
        __syncwarp();
        out[own] = room[own - 1];
    } else {
        room[own] = 200 + own;
        __syncwarp();
        out[own] = room[own + 1];
    }
}

__global__ void rotate(int *out, int turns)
{
    __shared__ int room[THREADS];
    int own = threadIdx.x, value = own;
again:
    room[own] = value;
    switch (turns % 2) {
    case 0:
        __syncthreads();
        value = room[(own + 1) % THREADS];
        break;
    default:
        __syncthreads();
        value = room[(own + 2) % THREADS];
    }
    __syncthreads();
    if (--turns)
        goto again;
    out[own] = value;
}

int main()
{
    int *out;
    OK(cudaMallocManaged(&out, THREADS * sizeof *out));
    memset(out, 0, THREADS * sizeof *out);
    count_under_locks<<<BLOCKS, THREADS>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, 3, out[i] == BLOCKS * THREADS);

    pass_down<<<1, THREADS>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, THREADS, out[i] == (2 * THREADS - 2 - i) * (i + 1) / 2);

    take_turns<<<1, THREADS>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, THREADS, out[i] == (i < 32 || i == THREADS - 1 ? 5 : 0));

    meet_across_branches<<<1, 32>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, 32, out[i] == (i % 2 ? 199 : 101) + i);

    rotate<<<1, THREADS>>>(out, 3);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, THREADS, out[i] == (i + 5) % THREADS);
}
