// The little C++ that C-style .cu files use, and device functions of another file.
// with: other.cu
// devices: host opencl
#include "support/expect.h"
#include "support/other.h"

#include <cmath>
#include <cstdio>
#include <cuda.h>
#include <sys/stat.h>

struct node {
    node *next;
    bool is_last;
};
enum colour { RED, GREEN };
union word {
    int whole;
};

constexpr int WIDTH = 4;
const int AREA = WIDTH * LIMIT;
static int table[AREA];
const dim3 wide(WIDTH, 2);
dim3 plain = 3;

extern "C" {
static int scaled(int value, int by = 10, colour tint = GREEN)
{
    return value * by + tint;
}
}

static unsigned volume(dim3 size)
{
    return size.x * size.y * size.z;
}

// The header has a version for doubles too.
__device__ double atomicAdd(double *at, double)
{
    return *at = -1;
}

__host__ __device__ inline float halved(float x)
{
    return float(x) / 2;
}

__global__ void sum(int *sum, double *marked, node list, int)
{
    const int count = WIDTH * 2;
    __shared__ int room[count];
    room[threadIdx.x] = tripled(threadIdx.x) + static_cast<int>(halved(5));
    __syncthreads();
    switch (threadIdx.x) {
    case count - 1:
        atomicAdd(marked, 1.0);
        break;
    default:
        atomicAdd(sum, list.is_last ? room[count - 1] : 0);
    }
}

int main()
{
    node list = {nullptr, true};
    struct stat status;
    word bits = {2};
    dim3 unset, braced = {2, 3}, copied(braced), made = dim3(5, 1, 2), rounded(ceil(2.5), int(1.5));
    unset.y = 2;
    CHECK(volume(unset) == 2 && volume(copied) == 6 && volume(made) == 10 && volume(rounded) == 3);
    made = 7;
    CHECK(volume(made) == 7 && volume(4) == 4 && volume(wide) == 8 && volume(plain) == 3 && dim3(8).z == 1);
    CHECK(scaled(2) == 21 && scaled(bits.whole, 3, RED) == 6 && sizeof table == 12 * sizeof(int) &&
          !stat(".", &status));
    auto least = min(2.5f, 3.0f);
    CHECK(sizeof least == sizeof(float) && least == 2.5 && max(1UL, min(4L, 9L)) == 4 && abs(-1.5) == 1.5);
    CHECK(sizeof pow(2.0f, 2.0f) == sizeof(float) && sizeof sqrt(2) == sizeof(double) && (float(1) / 2) == halved(1));

    int *total, result = 0;
    double *marked, mark = 0;
    OK(cudaMalloc(&total, sizeof *total) | cudaMalloc(&marked, sizeof *marked));
    OK(cudaMemset(total, 0, sizeof *total));
    void (*kernel)(int *, double *, node, int) = sum;
    // clang-format off
    kernel<< <1, 16 >> 1>> >(total, marked, list, 0);
    // clang-format on
    negate<<<1, 1>>>(total);
    OK(cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost));
    OK(cudaMemcpy(&mark, marked, sizeof mark, cudaMemcpyDeviceToHost));
    CHECK(result == -7 * 23 && mark == -1 && limit() == 3);
}
