// What C++ does without a word: it keeps a program's functions apart from the C library's, and constructs each dim3.
// devices: host opencl
#include "support/expect.h"

#include <dlfcn.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"

int getpid(void);
static int reads;

void read(float *values, int count = 2)
{
    reads++;
    values[count - 1] = 5;
}

/* No header has declared this one. */
int mmap(int value)
{
    return -value;
}

__host__ __device__ int index(int row, int column)
{
    return row * 10 + column;
}

__global__ void select(int *out)
{
    out[threadIdx.x] = index(blockDim.y + gridDim.z, threadIdx.x);
}

static void check_functions()
{
    float values[2];
    int ends[2];
    char letter = 0;
    read(values);
    CHECK(pipe(ends) == 0 && write(ends[1], "x", 1) == 1 && read(ends[0], &letter, 1) == 1 && letter == 'x');
    CHECK(reads == 1 && values[1] == 5 && getpid() > 0 && *index("abc", 'c') == 'c');
    int (*own)(int) = mmap;
    CHECK(own(3) == -3 && dlsym(RTLD_DEFAULT, "mmap") != (void *)own);
}

struct launch {
    int count;
    dim3 grid, block;
};
struct empty {
};

launch lasting[3] = {{1}, {2, {4, 2}}};

static unsigned volume(dim3 extents)
{
    return extents.x * extents.y * extents.z;
}

static void check_extents()
{
    launch given = {32}, none = {}, braced{7}, named = {.block = dim3(5)}, zero = {0}, made = launch();
    dim3 row[3] = {dim3(2, 3)};
    static launch kept = {1};
    const launch all[] = {given, none, braced, zero, made, kept, lasting[0], lasting[2], (launch){4}};
    CHECK_EACH(i, 9, volume(all[i].grid) == 1 && volume(all[i].block) == 1);
    CHECK(volume(named.grid) == 1 && volume(named.block) == 5 && volume(lasting[1].grid) == 8);
    CHECK(volume(row[0]) == 6 && volume(row[2]) == 1 && braced.count == 7 && sizeof(empty) == 1);

    int *out;
    OK(cudaMallocHost(&out, given.count * sizeof *out));
    given.block.x = given.count;
    select<<<given.grid, given.block>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, given.count, out[i] == 20 + i);
}

int main()
{
    check_functions();
    check_extents();
}
