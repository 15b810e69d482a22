// Threads use every interface of the runtime at once, from its first call on. It is built with ThreadSanitizer.
#include <cuda_runtime.h>
#include <ferry.h>
#include <offload.h>
#include <omp.h>
#include <openacc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 6, ROUNDS = 12, COUNT = 64 };
static long table[COUNT] = {[COUNT - 1] = 3};
static long factor = 2;
#pragma acc declare copyin(factor)
static cudaEvent_t common_event;

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "wrong: %s\n", what);
        exit(2);
    }
}

#pragma acc routine seq
static long scaled(long value)
{
    return factor * value;
}

static void use_openacc(int thread, long *own)
{
    long sum = 0;
    acc_set_default_async(thread % 2);
#pragma acc data copy(own[:COUNT]) copyin(table)
    {
#pragma acc parallel loop async
        for (int i = 0; i < COUNT; i++)
            own[i] = scaled(table[i]);
#pragma acc parallel loop reduction(+ : sum) wait(acc_get_default_async())
        for (int i = 0; i < COUNT; i++)
            sum += own[i];
        require(acc_hostptr(acc_deviceptr(own)) == own, "the addresses correspond");
    }
    acc_async_test_all();
    require(sum == 6 && own[COUNT - 1] == 6, "OpenACC's result");
}

static void use_openmp(int thread, long *own)
{
    int device = thread % omp_get_num_devices(), other = (thread + 1) % omp_get_num_devices();
    long *first = omp_target_alloc(sizeof *own, device), *second = omp_target_alloc(sizeof *own, other);
#pragma omp target is_device_ptr(first) device(device)
    *first = thread;
    omp_target_memcpy(second, first, sizeof *own, 0, 0, other, device);
    omp_target_memcpy(own, second, sizeof *own, 0, 0, omp_get_initial_device(), other);
    omp_target_free(first, device);
    omp_target_free(second, other);
    require(*own == thread, "OpenMP's result");
}

static void use_shared_heap(int thread, long *own)
{
    (void)own;
    long *shared = ferry_shared_malloc((size_t)8 << 3 * thread);
    *shared = thread;
#pragma acc serial
    ++*shared;
    require(*shared == thread + 1, "the shared result");
    ferry_shared_free(shared);
}

static void use_cuda(int thread, long *own)
{
    cudaStream_t stream = NULL;
    void *memory = NULL;
    cudaStreamCreate(&stream);
    cudaMalloc(&memory, sizeof *own);
    cudaMemsetAsync(memory, thread, sizeof *own, stream);
    cudaEventRecord(common_event, stream);
    cudaStreamWaitEvent(NULL, common_event, 0);
    cudaEventSynchronize(common_event);
    cudaMemcpy(own, memory, sizeof *own, cudaMemcpyDeviceToHost);
    cudaStreamDestroy(stream);
    cudaFree(memory);
    require(cudaGetLastError() == cudaSuccess && *own % 256 == thread, "CUDA's result");
}

static void use_offload(int thread, long *own)
{
#pragma offload target(mic : thread) out(own : length(1)) signal(own)
    *own = thread;
    _Offload_signaled(thread, own);
#pragma offload_wait target(mic : thread) wait(own)
    require(*own == thread, "the offload's result");
}

static void *work(void *number)
{
    static void (*const uses[])(int, long *) = {use_openacc, use_openmp, use_shared_heap, use_cuda, use_offload};
    int thread = *(int *)number;
    long own[COUNT] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        uses[(thread + round) % 5](thread, own);
        acc_set_device_num((thread + round) % 2, acc_device_not_host);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    cudaEventCreate(&common_event);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        pthread_create(&threads[i], NULL, work, &numbers[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}
