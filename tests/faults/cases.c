// Each case is chosen by its name, and prints "ok" if it gets to its end.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1000, ROUNDS = 50 };
static long values[COUNT];

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "wrong: %s\n", what);
        exit(2);
    }
}

static void add_to_all(long amount, int queue)
{
    require(queue >= acc_async_sync, "the queue is valid");
#pragma acc parallel loop async(queue)
    for (int i = 0; i < COUNT; i++)
        values[i] += amount + acc_on_device(acc_device_host);
}

static void keep_busy(void)
{
#pragma acc enter data copyin(values)
    for (int round = 0; round < ROUNDS; round++)
        add_to_all(1, 1);
}

static char *untouched(size_t bytes)
{
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(pages != MAP_FAILED, "the host has the address space");
    return pages;
}

static void too_large(void)
{
    size_t bytes = acc_get_property(0, acc_device_current, acc_property_memory) + 1;
    char *large = untouched(bytes);
    require(!acc_is_present(large, bytes) && !acc_malloc(bytes), "acc_malloc gives null");
#pragma acc enter data create(large[:bytes])
}

static void many_steps(void)
{
    for (int step = 0; step < 5; step++) {
        add_to_all(1, acc_async_sync);
        printf("step %d\n", step);
    }
}

// The work after the failed kernel succeeds.
static void failure_in_a_queue(void)
{
    keep_busy();
#pragma acc exit data copyout(values) async(1)
#pragma acc wait
}

static void copy_onto_itself(void)
{
    void *memory = acc_copyin(values, sizeof values);
    acc_memcpy_device(memory, memory, sizeof values);
}

// A call through a pointer makes the region fall back.
static void offload_in_a_fallback(void)
{
    void (*volatile offload)(long, int) = add_to_all;
#pragma acc serial
    offload(1, acc_async_sync);
}

static void exit_while_busy(void)
{
    keep_busy();
}

static void fork_while_busy(void)
{
    keep_busy();
    int status = 0;
    pid_t child = fork();
    if (!child)
        exit(7);
    require(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7, "the child exits");
#pragma acc exit data copyout(values) wait(1)
    require(values[COUNT - 1] == ROUNDS, "the parent's work is whole");
}

static void require_child_to_stop(void)
{
    int status = 0;
    pid_t child = fork();
    if (!child) {
        add_to_all(1, 1);
#pragma acc wait
        exit(0);
    }
    require(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 1, "the child stops");
}

static void offload_in_child(void)
{
    keep_busy();
    require_child_to_stop();
}

static void count_then_fork(void)
{
    require(acc_get_num_devices(acc_device_not_host) > 0, "there is a device");
    require_child_to_stop();
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void million_launches(void)
{
    long early = 0;
#pragma acc data copy(values)
    {
        for (int launch = 0; launch < 1000000; launch++) {
            add_to_all(1, launch % 100000 < 50000 ? acc_async_sync : 1);
            if (launch % 100000 == 99999) {
#pragma acc wait
                early = early ? early : peak_kilobytes();
            }
        }
    }
    require(values[0] == 1000000, "every launch ran");
    require(peak_kilobytes() < early + 16384, "memory is flat");
}

static void long_loop(void)
{
    long count = (1L << 32) + 77, last = 0, odd = 0;
#pragma acc parallel loop reduction(max : last) reduction(+ : odd)
    for (long i = 0; i < count; i++) {
        last = i > last ? i : last;
        odd += i & 1;
    }
    require(last == count - 1 && odd == count / 2, "every iteration ran");
}

// Only a few pages are touched.
static void large_array(void)
{
    size_t bytes = ((size_t)4 << 30) + 4096, stride = (size_t)1 << 28;
    char *large = untouched(bytes);
#pragma acc data create(large[:bytes])
    {
#pragma acc parallel loop
        for (size_t at = 9; at < bytes; at += stride)
            large[at] = (char)(at / stride + acc_on_device(acc_device_not_host));
#pragma acc update self(large [bytes - 4096:4096])
    }
    require(large[bytes - 4096 + 9] == 17 && large[9] == 0, "the end came back, and only that");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"too_large", too_large},
                 {"many_steps", many_steps},
                 {"failure_in_a_queue", failure_in_a_queue},
                 {"copy_onto_itself", copy_onto_itself},
                 {"offload_in_a_fallback", offload_in_a_fallback},
                 {"exit_while_busy", exit_while_busy},
                 {"fork_while_busy", fork_while_busy},
                 {"offload_in_child", offload_in_child},
                 {"count_then_fork", count_then_fork},
                 {"million_launches", million_launches},
                 {"long_loop", long_loop},
                 {"large_array", large_array}};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(cases[i].name, argv[1]) == 0) {
            cases[i].run();
            puts("ok");
        }
}
