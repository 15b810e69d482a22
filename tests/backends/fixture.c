#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

const ferry_backend *backend;
ferry_device_info info;
ferry_driver *driver;
ferry_queue *queue;

void name_backend(int argc, char **argv)
{
    static const ferry_backend *const backends[] = {
        &ferry_host_backend,
        &ferry_sim_backend,
        &ferry_cuda_backend,
#ifdef FERRY_HAVE_OPENCL
        &ferry_opencl_backend,
#endif
    };
    if (argc != 2) {
        fprintf(stderr, "usage: %s BACKEND\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++) {
        if (strcmp(backends[i]->name, argv[1]) == 0)
            backend = backends[i];
    }
    if (!backend) {
        printf("skipped: this build has no %s back end\n", argv[1]);
        exit(SKIPPED);
    }
}

void require_device(int argc, char **argv)
{
    name_backend(argc, argv);
    if (backend->describe(0, "", &info) != FERRY_OK) {
        printf("skipped: %s\n", ferry_failure());
        exit(SKIPPED);
    }
    printf("device: %s (%s)\n", info.name, info.driver);
}

static ferry_status build_uncached(const ferry_backend *kind, ferry_driver *device, const char *text, unsigned flags,
                                   ferry_program **out, bool *was_cached)
{
    ferry_binary binary = {0};
    *was_cached = false;
    assert_ok(kind->compile(device, text, flags, out, &binary));
    free(binary.data);
    return FERRY_OK;
}

int open_device(void **state)
{
    (void)state;
    assert_ok(backend->open(0, "", &driver));
    if (backend->set_builder)
        backend->set_builder(driver, build_uncached);
    assert_ok(backend->queue_create(driver, false, &queue));
    return 0;
}

int close_device(void **state)
{
    (void)state;
    backend->queue_destroy(queue);
    backend->close(driver);
    return 0;
}

void assert_failure_mentions(const char *text)
{
    if (!strstr(ferry_failure(), text))
        fail_msg("'%s' is missing from: %s", text, ferry_failure());
}

void *device_memory(size_t bytes)
{
    void *address = NULL;
    assert_ok(backend->allocate(driver, FERRY_MEMORY_DEVICE, bytes, &address));
    return address;
}

void enqueue_copy(ferry_queue *on, ferry_direction direction, void *to, const void *from, size_t bytes)
{
    ferry_transfer transfer = {.direction = direction, .to = to, .from = from, .bytes = bytes, .rows = 1};
    assert_ok(backend->copy(on, &transfer));
}

void upload(void *to, const void *from, size_t bytes)
{
    enqueue_copy(queue, FERRY_TO_DEVICE, to, from, bytes);
    assert_ok(backend->wait(queue));
}

void download(void *to, const void *from, size_t bytes)
{
    enqueue_copy(queue, FERRY_FROM_DEVICE, to, from, bytes);
    assert_ok(backend->wait(queue));
}

/* A system call reports a bad address instead of faulting. */
bool host_can_read(const void *address)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    bool readable = syscall(SYS_write, ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

const char *with_prelude(const char *text)
{
    static const char *const preludes[FERRY_GPU_LANGUAGES] = {
        [FERRY_CUDA] = "#define KERNEL(name) extern \"C\" __global__ void name(struct arguments a)\n"
                       "#define GLOBAL\n"
                       "#define SHARED __shared__\n"
                       "#define BARRIER __syncthreads()\n"
                       "#define GANG ((long)blockIdx.x)\n"
                       "#define THREAD ((long)threadIdx.x)\n"
                       "#define THREADS ((long)blockDim.x)\n",
        [FERRY_OPENCL] = "#define KERNEL(name) __kernel void name(struct arguments a)\n"
                         "#define GLOBAL __global\n"
                         "#define SHARED __local\n"
                         "#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
                         "#define GANG ((long)get_group_id(0))\n"
                         "#define THREAD ((long)get_local_id(0))\n"
                         "#define THREADS ((long)get_local_size(0))\n",
    };
    static char whole[16 << 10];
    snprintf(whole, sizeof whole, "struct arguments { unsigned long frame[%zu], data; long count, value; };\n%s%s",
             sizeof(ferry_frame) / sizeof(long), preludes[backend->language], text);
    return whole;
}

ferry_program *compile(const char *text, unsigned flags)
{
    ferry_program *program = NULL;
    ferry_binary binary = {0};
    assert_ok(backend->compile(driver, with_prelude(text), flags, &program, &binary));
    free(binary.data);
    return program;
}

ferry_dispatch dispatch_of(ferry_program *program, const char *name, struct arguments *arguments, int gangs,
                           int threads)
{
    arguments->frame.gangs = gangs;
    arguments->frame.threads = threads;
    ferry_dispatch dispatch = {
        .arguments = arguments, .argument_bytes = sizeof *arguments, .gangs = gangs, .threads = threads};
    if (program) {
        int max_threads = 0;
        assert_ok(backend->find(program, name, &dispatch.entry, &max_threads));
        assert_in_range(max_threads, 1, info.max_threads);
    }
    return dispatch;
}
