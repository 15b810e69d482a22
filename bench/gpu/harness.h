/* harness.h: the main function of each GPU benchmark, in C and in CUDA.
 * NAME.h poses a problem and checks the answer. NAME.c takes a step with directives, and ../cuda/NAME.cu by hand.
 * Every step does the same work and waits for it. The first is not timed.
 * usage: NAME SIZE [SHAPE], where NAME.h says what they mean */
#ifndef FERRY_BENCH_GPU_HARNESS_H
#define FERRY_BENCH_GPU_HARNESS_H

#include "../bench.h"

struct problem;
static struct problem *pose(int size, int shape);
static void step(struct problem *problem);
/* Exits on a wrong answer. Returns the least bytes that a step moves, or 0 where memory is not the bound. */
static double verify(const struct problem *problem);

/* The arrays that stay on the device while the steps run. */
static struct array {
    void *host, *device;
    size_t bytes;
} arrays[8];
static int array_count;

#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))
static inline void *new_array(size_t count, size_t size)
{
    arrays[array_count].bytes = count * size;
    return arrays[array_count++].host = allocate(count, size);
}

static inline float *random_array(size_t count, float low, float high)
{
    arrays[array_count].bytes = count * sizeof(float);
    return (float *)(arrays[array_count++].host = random_floats(count, low, high));
}

static inline void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(2);
    }
}

#ifdef __NVCC__
#include "../cuda/common.h"

static void upload(struct array *array)
{
    array->device = to_device((char *)array->host, array->bytes);
}

static void download(const struct array *array)
{
    check(cudaMemcpy(array->host, array->device, array->bytes, cudaMemcpyDeviceToHost));
}

template <typename T> static T *on_device(T *host)
{
    const struct array *array = arrays;
    while (array->host != host)
        array++;
    return (T *)array->device;
}
#else
#include <openacc.h>

static void upload(struct array *array)
{
    acc_copyin(array->host, array->bytes);
}

static void download(const struct array *array)
{
    acc_copyout(array->host, array->bytes);
}
#endif

int main(int argc, char **argv)
{
    int size = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0, shape = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    require(size > 0 && shape >= 0, "usage: PROGRAM SIZE [SHAPE]");
    struct problem *problem = pose(size, shape);
    struct timer timer = {0, 0, 0, 0};
    for (int i = 0; i < array_count; i++)
        upload(&arrays[i]);
    while (timer_again(&timer))
        step(problem);
    for (int i = 0; i < array_count; i++)
        download(&arrays[i]);
    report("step", timer.best, verify(problem));
    printf("steps: %d\n", timer.steps);
}

#endif
