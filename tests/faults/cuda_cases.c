// Cases for the CUDA stand-in, chosen as in cases.c. Calls of the driver play the part of a library such as cuBLAS.
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <ferry.h>
#include <openacc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1024, MIB = 1 << 20 };

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "wrong: %s\n", what);
        exit(2);
    }
}

static void *from_driver(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static void fill_as_a_library(void *memory, unsigned char value, void *stream)
{
    int (*fill)(void *, unsigned char, size_t, void *) = from_driver("cuMemsetD8Async");
    require(fill(memory, value, BYTES, stream) == 0, "the library's context is that of the memory");
}

static void *current_context(void)
{
    int (*get)(void **) = from_driver("cuCtxGetCurrent");
    void *context = NULL;
    get(&context);
    return context;
}

static void *use_library_on_this_thread(void *data)
{
    char *text = data;
#pragma acc data copy(text[:BYTES])
#pragma acc host_data use_device(text)
    fill_as_a_library(text, 5, NULL);
    return NULL;
}

static void libraries_get_the_chosen_device(void)
{
    static char text[BYTES];
    pthread_t thread;
    pthread_create(&thread, NULL, use_library_on_this_thread, text);
    pthread_join(thread, NULL);
    require(text[BYTES - 1] == 5, "a copy follows the default stream");

    acc_set_device_num(1, acc_device_nvidia);
    void *second = current_context();
    cudaSetDevice(0);
    require(second && current_context() && current_context() != second, "each choice sets the context");
}

static void waits_include_libraries(void)
{
    char *managed = NULL;
    cudaSetDevice(0);
    cudaMallocManaged((void **)&managed, BYTES, cudaMemAttachGlobal);
    fill_as_a_library(managed, 1, NULL);
    require(cudaDeviceSynchronize() == cudaSuccess && managed[0] == 1, "the device is idle");
    fill_as_a_library(managed, 2, NULL);
    require(cudaStreamSynchronize(NULL) == cudaSuccess && managed[0] == 2, "the default stream is idle");
    fill_as_a_library(managed, 3, NULL);
    char copied = 0;
    require(cudaMemcpy(&copied, managed, 1, cudaMemcpyDefault) == cudaSuccess && copied == 3, "a copy comes later");
}

static void memory_outlasts_a_librarys_work(void)
{
    static char dropped[BYTES], kept[BYTES] = {7};
    void *stream = acc_get_cuda_stream(1);
    fill_as_a_library(acc_create(dropped, BYTES), 1, stream);
    acc_delete_async(dropped, BYTES, 1);
    acc_copyin(kept, BYTES);
    acc_wait(1);
    acc_copyout(kept, BYTES);
    require(kept[0] == 7, "the block was not handed out too early");
}

static void count_on_device(int *cell, int queue)
{
    require(queue >= acc_async_sync, "the queue is valid");
#pragma acc serial copy(cell[:1]) async(queue)
    *cell += acc_on_device(acc_device_nvidia);
}

void begin_copyin(int *cell);
void end_copyin(void);

static void a_queue_waits_for_another_threads_copy(void)
{
    static int cell = 41;
    begin_copyin(&cell);
    count_on_device(&cell, 1);
    acc_wait(1);
    end_copyin();
    acc_copyout(&cell, sizeof cell);
    require(cell == 42, "the kernel followed the copy");
}

static void idle_memory_makes_room_for_stacks(void)
{
    size_t room = 0, total = 0;
    int cell = 0;
    acc_free(acc_malloc(128 * MIB));
    cudaMemGetInfo(&room, &total);
    require(room < total && acc_malloc(room - 129 * MIB), "what is free can be allocated");
    count_on_device(&cell, acc_async_sync);
    require(cell == 1, "the kernel ran");
}

static void managed_memory_takes_turns(void)
{
    static int cell;
    count_on_device(&cell, 1);
    int *shared = ferry_shared_malloc(sizeof *shared);
    *shared = 1;
    void *rows = acc_malloc(2 * BYTES);
    cudaMemcpy2D((char *)rows + BYTES, 8, rows, 8, 4, 100, cudaMemcpyDeviceToDevice);
    ++*shared;
    count_on_device(shared, 1);
    require(*shared == 3 && cell == 1, "both kernels ran");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"libraries_get_the_chosen_device", libraries_get_the_chosen_device},
                 {"waits_include_libraries", waits_include_libraries},
                 {"memory_outlasts_a_librarys_work", memory_outlasts_a_librarys_work},
                 {"a_queue_waits_for_another_threads_copy", a_queue_waits_for_another_threads_copy},
                 {"idle_memory_makes_room_for_stacks", idle_memory_makes_room_for_stacks},
                 {"managed_memory_takes_turns", managed_memory_takes_turns}};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            puts("ok");
        }
}
