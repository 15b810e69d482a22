// Registered memory, memory in a stream's order, arrays and copies of three dimensions, and what a kernel may ask for.
#include "support/expect.h"

enum { COUNT = 64, BYTES = COUNT * sizeof(int) };

__global__ void __launch_bounds__(128) add(int *data, int amount)
{
    __shared__ int staged[COUNT];
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[threadIdx.x] + amount;
}

static cudaMemoryType type_of(const void *pointer)
{
    cudaPointerAttributes known;
    OK(cudaPointerGetAttributes(&known, pointer));
    return known.type;
}

static void check_registered(void)
{
    int *host = counting(2 * COUNT), *mapped, last = 0;
    FAILS(cudaHostGetDevicePointer(&mapped, host, 0), cudaErrorInvalidValue);
    OK(cudaHostRegister(host, 2 * BYTES, cudaHostRegisterMapped));
    FAILS(cudaHostRegister(host + 1, 1, 0), cudaErrorHostMemoryAlreadyRegistered);
    OK(cudaHostGetDevicePointer(&mapped, host + COUNT, 0));
    host[COUNT] = 1000;
    add<<<1, COUNT>>>(mapped, 5);
    OK(cudaDeviceSynchronize());
    CHECK_EACH(i, 2 * COUNT, host[i] == (i == COUNT ? 1005 : i < COUNT ? i : i + 5));
    OK(cudaMemset(mapped, 0, BYTES));
    add<<<1, COUNT>>>(mapped, 7);
    OK(cudaMemcpy(&last, mapped + COUNT - 1, sizeof last, cudaMemcpyDeviceToHost));
    CHECK(last == 7 && host[COUNT] == 7 && type_of(host) == cudaMemoryTypeHost);
    OK(cudaHostUnregister(host));
    FAILS(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
    CHECK(type_of(host) == cudaMemoryTypeUnregistered);
    free(host);
}

static void check_stream_order(void)
{
    int *results, *data, least = 1, greatest = 1;
    cudaStream_t stream;
    OK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest));
    OK(cudaMallocHost(&results, 3 * BYTES, cudaHostAllocDefault));
    for (int turn = 0; turn < 3; turn++) {
        OK(cudaMallocAsync(&data, BYTES, stream));
        CHECK(type_of(data + 1) == cudaMemoryTypeDevice);
        OK(cudaMemsetAsync(data, 0, BYTES, stream));
        add<<<1, COUNT, 0, stream>>>(data, turn);
        OK(cudaMemcpyAsync(results + turn * COUNT, data, BYTES, cudaMemcpyDeviceToHost, stream));
        OK(cudaFreeAsync(data, stream));
    }
    FAILS(cudaFreeAsync(data, stream), cudaErrorInvalidValue);
    OK(cudaStreamSynchronize(stream));
    CHECK_EACH(i, 3 * COUNT, results[i] == i / COUNT);
    OK(cudaFreeHost(results));
    OK(cudaStreamDestroy(stream));
}

// A cube of 4 goes into an array, and its inner cube of 2 comes back through pitched memory.
static void check_boxes(void)
{
    int *cube = counting(COUNT), inner[8];
    cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindSigned);
    cudaMemcpy3DParms in = {0}, across = {0}, out = {0};
    in.extent = make_cudaExtent(4, 4, 4);
    in.srcPtr = make_cudaPitchedPtr(cube, 4 * sizeof(int), 4, 4);
    in.kind = across.kind = out.kind = cudaMemcpyDefault;
    OK(cudaMalloc3DArray(&in.dstArray, &format, in.extent));
    OK(cudaMemcpy3D(&in));
    out.extent = make_cudaExtent(2 * sizeof(int), 2, 2);
    OK(cudaMalloc3D(&across.dstPtr, out.extent));
    across.srcArray = in.dstArray;
    across.extent = make_cudaExtent(2, 2, 2);
    across.srcPos = make_cudaPos(1, 3, 1);
    FAILS(cudaMemcpy3D(&across), cudaErrorInvalidValue);
    across.srcPos.y = 1;
    OK(cudaMemcpy3D(&across));
    out.srcPtr = across.dstPtr;
    out.dstPtr = make_cudaPitchedPtr(inner, 2 * sizeof(int), 2, 2);
    OK(cudaMemcpy3D(&out));
    CHECK_EACH(i, 8, inner[i] == 21 + i % 2 + i / 2 % 2 * 4 + i / 4 * 16);
    OK(cudaFreeArray(in.dstArray));
    OK(cudaFree(out.srcPtr.ptr));
    format.y = 8;
    FAILS(cudaMallocArray(&in.dstArray, &format, 4), cudaErrorInvalidChannelDescriptor);
    free(cube);
}

static void check_occupancy(void)
{
    int blocks = 0, threads = 0;
    cudaFuncAttributes attributes;
    OK(cudaFuncGetAttributes(&attributes, add));
    CHECK(attributes.sharedSizeBytes == BYTES && attributes.maxThreadsPerBlock == 128);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, add));
    CHECK(blocks > 0 && threads > 0 && threads <= 128);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 128, 0));
    CHECK(blocks > 0);
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 128, attributes.maxDynamicSharedSizeBytes + 1));
    CHECK(blocks == 0);
}

int main()
{
    check_occupancy();
    check_registered();
    check_stream_order();
    check_boxes();
}
