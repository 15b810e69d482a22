/* Each function is one case of run.py, which finds a message's line by the comment that ends it. */
#include <ferry.h>
#include <offload.h>
#include <stdlib.h>
#include <string.h>

enum { N = 16, MEGABYTE = 1 << 20 };

static int numbers[N], *data = numbers;

static void missing_block(void)
{
#pragma offload target(mic) in(data : length(0) alloc_if(0) free_if(0)) // missing_block
    data[0] = 1;
}

static void unlisted_pointer(void)
{
    int *neighbour = numbers + 4;
#pragma offload target(mic) in(data : length(4)) // unlisted_pointer
    data[0] = neighbour[0];
}

static void short_block(void)
{
#pragma offload_transfer target(mic) in(data : length(4) free_if(0))
#pragma offload_transfer target(mic) out(data : length(N) alloc_if(0)) // short_block
}

static void second_wait(void)
{
#pragma offload_transfer target(mic : 0) in(data : length(N))signal(data)
#pragma offload_wait target(mic : 0) wait(data)
#pragma offload_wait target(mic : 0) wait(data) // second_wait
}

static void wrong_device(void)
{
#pragma offload_transfer target(mic : 0) in(data : length(N))signal(data)
#pragma offload_wait target(mic : 1) wait(data) // wrong_device
}

static void mandatory(void)
{
#pragma offload target(mic) mandatory // mandatory
    numbers[0] = 1;
}

_Cilk_shared int first_of(const int *values)
{
    return values[0];
}

static void unshared(void)
{
    _Cilk_offload first_of(data + 1); // unshared
}

static void crash(void)
{
    long address = 8;
#pragma offload target(mic) // crash
    *(volatile int *)address = 1;
}

static void leave(void)
{
#pragma offload target(mic) signal(data)
    exit(0); // leave
#pragma offload_wait target(mic) wait(data)
}

static void foreign_free(void)
{
    _Offload_shared_free(data);
}

static void statuses(void)
{
    _Offload_status status;
    char *large = calloc(MEGABYTE, 4);
    int ran = 0;
#pragma offload target(mic) mandatory status(status) in(data : length(N))in(large : length(4 * MEGABYTE))
    ran += 1;
    printf("mandatory %d %d\n", status.result, ran);
#pragma offload target(mic) status(status) in(large : length(4 * MEGABYTE))
    ran += 10;
    printf("optional %d %d\n", status.result, ran);
    printf("left %d\n", _Offload_number_of_devices() && omp_target_is_present(data, 0));
    free(large);
}

static void exhaustion(void)
{
    static void *blocks[64];
    int count = 0;
    while (count < 64 && (blocks[count] = ferry_shared_malloc(MEGABYTE)))
        count++;
    ferry_shared_free(blocks[0]);
    printf("%s, %s\n", count > 12 && count <= 16 ? "full" : "wrong", ferry_shared_malloc(MEGABYTE) ? "reused" : "lost");
}

static void changed_pages(void)
{
    char *bytes = memset(ferry_shared_malloc(MEGABYTE), 1, MEGABYTE);
    for (int round = 0; round < 3; round++) {
        bytes[0]++;
#pragma offload target(mic)
        bytes[MEGABYTE / 2] += bytes[0];
    }
}

static void surroundings(void)
{
    for (int device = 0; device < _Offload_number_of_devices(); device++) {
#pragma offload target(mic : device)
        printf("%d is %d: %s, %d threads\n", _Offload_get_device_number(), _Offload_get_physical_device_number(),
               getenv("COLOUR") ? getenv("COLOUR") : "none", omp_get_max_threads());
    }
    printf("%d devices\n", _Offload_number_of_devices());
}

static void reported(void)
{
#pragma offload_transfer target(mic) in(data : length(N)) // reported
    _Offload_report(OFFLOAD_REPORT_OFF);
#pragma offload_transfer target(mic) in(data : length(1))
}

#define CASE(name)               \
    if (!strcmp(argv[1], #name)) \
    return name(), 0

int main(int argc, char **argv)
{
    (void)argc;
    CASE(missing_block);
    CASE(unlisted_pointer);
    CASE(short_block);
    CASE(second_wait);
    CASE(wrong_device);
    CASE(mandatory);
    CASE(unshared);
    CASE(crash);
    CASE(leave);
    CASE(foreign_free);
    CASE(statuses);
    CASE(exhaustion);
    CASE(changed_pages);
    CASE(surroundings);
    CASE(reported);
    return 2;
}
