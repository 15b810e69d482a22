// Indices in three dimensions, shared memory, and barriers under every kind of control flow.
#include "support/expect.h"

const int TILE = 8, SIZE = 21, COUNT = 1000;

__global__ void number_threads(int *out)
{
    dim3 size = blockDim;
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * size.y + threadIdx.y) * size.x + threadIdx.x;
    out[block * size.x * size.y * size.z + thread] = block * 1000 + thread;
}

__global__ void __launch_bounds__(TILE *TILE) multiply(const int *__restrict__ a, const int *b, int *c, int n)
{
    __shared__ int left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x, sum = 0, k;
    for (int start = 0; start < n; start += TILE) {
        if (row < n && start + x < n)
            left[y][x] = a[row * n + start + x];
        else
            left[y][x] = 0;
        right[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
#pragma unroll
        for (k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (row >= n || column >= n)
        return;
    int again = 0;
    for (k = 0; k < n; k++)
        again += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum == again ? sum : -1;
}

__device__ int scan(int *room, int value)
{
    unsigned own = threadIdx.x;
    room[own] = value;
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        if (own >= gap)
            value += room[own - gap];
        __syncthreads();
        room[own] = value;
    }
    if (own == 0)
        return value;
    return room[own];
}

__global__ void scan_twice(int *data)
{
    extern __shared__ int room[];
    data += blockIdx.x * blockDim.x;
    data[threadIdx.x] = 1 + scan(room, scan(room + blockDim.x, data[threadIdx.x]));
}

// Odd threads return at once, and the others leave the loop by different ways.
__global__ void part_ways(int *out, int turns)
{
    __shared__ int passed[64];
    int own = threadIdx.x, kept[3] = {1, 2, 3}, sum = 0;
    if (own % 2)
        return;
    for (int turn = 0;; turn++) {
        passed[own] = turn * own;
        __syncthreads();
        sum += passed[(own + 2) % 64];
        __syncthreads();
        if (turn == turns)
            break;
        if (own % 4)
            continue;
        kept[turn % 3] += own;
    }
    do
        sum++;
    while (__syncthreads_or(sum % 2 == 0 && own == 0));
    out[own] = sum + kept[0] + kept[1] + kept[2];
}

__global__ void stride(int *out, int n)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (size_t)n; i += blockDim.x * gridDim.x)
        out[i] = (int)i;
    __syncthreads();
    int i = threadIdx.x + blockIdx.x * blockDim.x;
    while (i < n) {
        out[i] *= 3;
        i += blockDim.x * gridDim.x;
    }
}

// Thread 0's unsigned index wraps.
__global__ void edges(int *out, unsigned n)
{
    unsigned before = threadIdx.x - 1;
    out[threadIdx.x] = 0;
    __syncthreads();
    if (before < n)
        out[before] += 1;
    __syncthreads();
    if (before >= n)
        out[threadIdx.x] += 10;
    if (threadIdx.x == 5 || threadIdx.x > 29)
        out[threadIdx.x] += 100;
    if ((int)before < 2)
        goto end;
    out[threadIdx.x] += 1000;
end:;
}

__global__ void edges_without_goto(int *out, unsigned n)
{
    unsigned before = threadIdx.x - 1;
    if (before < n)
        out[before] -= 1;
    __syncthreads();
    if (before >= n)
        out[threadIdx.x] -= 10;
    if (threadIdx.x != 5 && threadIdx.x <= 29) {
    } else {
        out[threadIdx.x] -= 100;
    }
    if (2 <= (int)before)
        out[threadIdx.x] -= 1000;
}

static int host[2 * COUNT], *device;

static void fetch()
{
    OK(cudaGetLastError());
    OK(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost));
}

static void check_product()
{
    const int cells = SIZE * SIZE;
    for (int i = 0; i < 2 * cells; i++)
        host[i] = i % 7;
    OK(cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice));
    multiply<<<dim3(3, 3), dim3(TILE, TILE)>>>(device, device + cells, device + 2 * cells, SIZE);
    fetch();
    for (int i = 0; i < cells; i++) {
        int sum = 0;
        for (int k = 0; k < SIZE; k++)
            sum += host[i / SIZE * SIZE + k] * host[cells + k * SIZE + i % SIZE];
        CHECK(host[2 * cells + i] == sum);
    }
}

static void check_parting()
{
    OK(cudaMemset(device, 0, sizeof host));
    part_ways<<<1, 64>>>(device, 4);
    fetch();
    for (int own = 0; own < 64; own++)
        CHECK(host[own] == (own % 2 ? 0 : 10 * ((own + 2) % 64) + 1 + 6 + (own % 4 ? 0 : 4 * own)));
}

__global__ void wrap(int *out, unsigned narrow, unsigned long wide)
{
    unsigned i = narrow + threadIdx.x;
    unsigned long key = wide + threadIdx.x;
    out[threadIdx.x] = 0;
    if (i < 0xfffffffcU)
        out[threadIdx.x] += 1;
    if (i == 0xffffffffU)
        out[threadIdx.x] += 2;
    if ((int)i < 0)
        out[threadIdx.x] += 4;
    if (key >= wide + 5)
        out[threadIdx.x] += 8;
    else
        out[threadIdx.x] += 16;
    for (unsigned j = narrow + threadIdx.x; j < 40; j += 32)
        out[threadIdx.x] += 100;
    for (unsigned long j = wide + threadIdx.x; j < wide + 40; j += 32)
        out[threadIdx.x] += 1000;
}

static void check_wrapping(unsigned narrow, unsigned long wide)
{
    wrap<<<1, 32>>>(device, narrow, wide);
    fetch();
    for (unsigned x = 0; x < 32; x++) {
        unsigned i = narrow + x;
        unsigned long key = wide + x;
        CHECK(host[x] == (i < 0xfffffffcU) + 2 * (i == 0xffffffffU) + 4 * ((int)i < 0) + (key >= wide + 5 ? 8 : 16) +
                             100 * ((i < 40) + (i < 8)) + 1000 * (key < wide + 40) * (1 + (key + 32 < wide + 40)));
    }
}

static void check_edges()
{
    edges<<<1, 32>>>(device, 20);
    fetch();
    for (int i = 0; i < 32; i++)
        CHECK(host[i] == (i < 20) + 10 * (i == 0 || i > 20) + 100 * (i == 5 || i > 29) + 1000 * (i > 2));
    edges_without_goto<<<1, 32>>>(device, 20);
    fetch();
    for (int i = 0; i < 32; i++)
        CHECK(host[i] == 0);
}

int main()
{
    OK(cudaMalloc(&device, sizeof host));
    number_threads<<<dim3(2, 3, 2), dim3(5, 3, 2)>>>(device);
    fetch();
    for (int i = 0; i < 12 * 30; i++)
        CHECK(host[i] == i / 30 * 1000 + i % 30);

    stride<<<3, 50>>>(device, COUNT);
    fetch();
    for (int i = 0; i < COUNT; i++)
        CHECK(host[i] == 3 * i);

    scan_twice<<<2, 50, 100 * sizeof(int)>>>(device);
    fetch();
    for (int i = 0, once = 0, twice = 0; i < 100; i++) {
        once = (i % 50 ? once : 0) + 3 * i;
        twice = (i % 50 ? twice : 0) + once;
        CHECK(host[i] == twice + 1);
    }
    check_product();
    check_parting();
    check_edges();
    check_wrapping(-10U, -10UL);
    check_wrapping(0x7ffffff0, 0x7ffffffffffffff0);
    check_wrapping(3, 0xc000000000000000);
}
