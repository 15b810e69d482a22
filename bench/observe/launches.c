// Launches an empty kernel many times, and prints the time.
// Usage: launches COUNT sync|async
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long launches = strtol(argv[1], NULL, 10), done[1] = {0};
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): the directive reads it
    int queue = strcmp(argv[2], "async") == 0 ? 1 : acc_async_sync;
    double start = now();
#pragma acc data copy(done)
    {
        for (long i = 0; i < launches; i++) {
#pragma acc serial present(done) async(queue)
            done[0]++;
        }
#pragma acc wait
    }
    printf("launch: %.4f us a step\n", 1e6 * (now() - start) / launches);
    return done[0] != launches;
}
