// The runtime API: memory of each kind, symbols, streams, events and error codes; then directives beside kernels.
// with: plain.c
// devices: host sim,sim opencl cuda
#include "support/expect.h"

#include <omp.h>
#include <openacc.h>

enum { COUNT = 256, BYTES = COUNT * sizeof(int) };

__constant__ int offsets[2] = {1, 2};
__device__ int counter;
__managed__ int managed_total = 5;

extern "C" void check_plain_api(void);

extern "C" __global__ void add(int *data, int amount)
{
    data[blockIdx.x * blockDim.x + threadIdx.x] += amount;
}

__global__ void __launch_bounds__(64) use_symbols(int *data)
{
    data[threadIdx.x] = offsets[0] * offsets[1];
    atomicAdd(&counter, 1);
    atomicAdd(&managed_total, 2);
}

static int host[COUNT], *device;

static bool device_holds(int value)
{
    OK(cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost));
    return host[0] == value && host[COUNT - 1] == value;
}

static void check_errors()
{
    int *freed, count;
    cudaDeviceProp properties;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDeviceProperties(&properties, 0));
    FAILS(cudaSetDevice(count), cudaErrorInvalidDevice);
    add<<<1, properties.maxThreadsPerBlock + 1>>>(device, 1);
    FAILS(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
    add<<<0, 1>>>(device, 1);
    FAILS(cudaPeekAtLastError(), cudaErrorInvalidConfiguration);
    add<<<1, 1, properties.sharedMemPerBlock + 1>>>(device, 1);
    FAILS(cudaPeekAtLastError(), cudaErrorInvalidValue);
    use_symbols<<<1, 65>>>(device);
    FAILS(cudaPeekAtLastError(), cudaErrorLaunchOutOfResources);
    FAILS(cudaMemcpy(host, device, BYTES, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(device, host, BYTES, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(device, host, BYTES, (cudaMemcpyKind)9), cudaErrorInvalidMemcpyDirection);
    FAILS(cudaMemcpy(device + 1, host, BYTES, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpyToSymbol(host, host, 4), cudaErrorInvalidSymbol);
    FAILS(cudaMemcpyToSymbol(offsets, host, 8, 4), cudaErrorInvalidValue);
    FAILS(cudaMalloc(&freed, (size_t)1 << 50), cudaErrorMemoryAllocation);
    OK(cudaMalloc(&freed, 3 * BYTES));
    OK(cudaFree(freed));
    FAILS(cudaFree(freed), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(freed, host, BYTES, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaFree(host), cudaErrorInvalidValue);
    CHECK(!strcmp(cudaGetErrorName(cudaErrorNotReady), "cudaErrorNotReady") && device_holds(0));
}

static void check_symbols()
{
    int seven = 7, count = 0, *managed;
    OK(cudaMemcpyToSymbol(offsets, &seven, sizeof seven));
    OK(cudaMallocManaged(&managed, BYTES));
    managed[64] = 3;
    use_symbols<<<1, 64>>>(managed);
    add<<<1, 65>>>(managed, 1);
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpyFromSymbol(&count, counter, sizeof count));
    CHECK(managed[63] == 15 && managed[64] == 4 && count == 64 && managed_total == 133);
    OK(cudaFree(managed));
}

static void check_rows()
{
    int grid[3][5] = {{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}, {11, 12, 13, 14, 15}}, corner[2][2], *rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, sizeof grid[0], 3));
    OK(cudaMemcpy2D(rows, pitch, grid, sizeof grid[0], sizeof grid[0], 3, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2D(corner, 8, (char *)rows + pitch + 12, pitch, 8, 2, cudaMemcpyDeviceToHost));
    CHECK(corner[0][0] == 9 && corner[1][1] == 15);
    FAILS(cudaMemcpy2D(corner, 4, rows, pitch, 8, 2, cudaMemcpyDeviceToHost), cudaErrorInvalidPitchValue);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

static void check_streams()
{
    cudaStream_t first, second;
    cudaEvent_t start, middle, end;
    int *pinned, *mapped, *seen, calls = 0;
    float milliseconds = -1;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start) | cudaEventCreate(&end) | cudaEventCreateWithFlags(&middle, cudaEventDisableTiming));
    OK(cudaMallocHost(&pinned, BYTES));
    OK(cudaHostAlloc(&mapped, BYTES, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&seen, mapped, 0));
    mapped[1] = 4;
    OK(cudaEventRecord(start));
    add<<<4, 64>>>(device, 1);
    add<<<4, 64, 0, first>>>(device, 10);
    OK(cudaEventRecord(middle, first));
    OK(cudaStreamWaitEvent(second, middle));
    add<<<4, 64, 0, second>>>(device, 100);
    add<<<1, 64, 0, second>>>(seen, 2);
    OK(cudaMemcpyAsync(pinned, device, BYTES, cudaMemcpyDeviceToHost, second));
    OK(cudaLaunchHostFunc(second, count_call, &calls));
    OK(cudaEventRecord(end, second));
    OK(cudaEventSynchronize(end));
    CHECK(pinned[COUNT - 1] == 111 && mapped[1] == 6 && calls == 1);
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    CHECK(milliseconds >= 0);
    FAILS(cudaEventElapsedTime(&milliseconds, start, middle), cudaErrorInvalidResourceHandle);
    OK(cudaStreamSynchronize(second));
    OK(cudaStreamQuery(second) | cudaStreamDestroy(first) | cudaEventDestroy(end));
    FAILS(cudaStreamDestroy(first), cudaErrorInvalidResourceHandle);
    FAILS(cudaEventRecord(end), cudaErrorInvalidResourceHandle);
    OK(cudaFreeHost(pinned) | cudaFreeHost(mapped));
}

static void check_directives()
{
    int *data = device, values[COUNT] = {0};
    OK(cudaMemset(data, 0, BYTES));
    add<<<4, 64>>>(data, 2);
#pragma acc parallel loop deviceptr(data) async(1)
    for (int i = 0; i < COUNT; i++)
        data[i] = max(data[i] * 3, 1);
    add<<<4, 64>>>(data, 1);
#pragma omp target teams distribute parallel for is_device_ptr(data)
    for (int i = 0; i < COUNT; i++)
        data[i] *= 2;
    CHECK(device_holds(14));
#pragma acc data copy(values)
    {
#pragma acc host_data use_device(values)
        {
            OK(cudaMemcpy(values, data, BYTES, cudaMemcpyDeviceToDevice));
            add<<<4, 64, 0, (cudaStream_t)acc_get_cuda_stream(1)>>>(values, 1);
        }
#pragma acc wait(1)
    }
    int *pointer = values;
#pragma omp target data map(pointer[:COUNT]) use_device_ptr(pointer)
    add<<<4, 64>>>(pointer, 5);
    CHECK(values[0] == 20 && values[COUNT - 1] == 20);
}

int main()
{
    OK(cudaMalloc(&device, BYTES));
    OK(cudaMemset(device, 1, BYTES));
    CHECK(device_holds(0x01010101));
    OK(cudaMemset(device, 0, BYTES));
    check_errors();
    check_rows();
    check_streams();
    check_symbols();
    check_directives();
    check_plain_api();
    OK(cudaDeviceReset());
    FAILS(cudaFree(device), cudaErrorInvalidValue);
}
