// The Cilk keywords: shared variables across files, offloaded calls, spawns and loops.
// devices: host sim,sim opencl cuda
// with: tree.c
// warns: the parallel code in 'team_size' runs on one thread
#include "../support/check.h"
#include "support/tree.h"

#include <cilk/cilk.h>
#include <offload.h>
#include <string.h>
#include <unistd.h>

enum { N = 1000 };

typedef struct {
    int first, step;
} run;
typedef _Cilk_shared char shared_byte;

shared_byte bytes[N];
static _Cilk_shared double scale = 1.5, *not_shared_itself;
int _Cilk_shared *_Cilk_shared cursor;

_Cilk_shared int fill(char _Cilk_shared *place, run part, char value)
{
    int count = 0;
    for (int i = part.first; i < N; i += part.step, count++)
        place[i] = value;
    return count;
}

_Cilk_shared void advance(const int *limit, const char *text)
{
    cursor += !limit && text[0] == 'y';
}

_Cilk_shared int _Cilk_shared *current(void)
{
    return cursor;
}

static void calls(void)
{
    static const int keys[] = {50, 20, 70, 30, 25};
    for (int i = 0; i < 5; i++)
        insert(keys[i]);
    CHECK(_Cilk_offload depth_of(keys[4]) + _Cilk_offload_to(1) depth_of(_Cilk_offload depth_of(70) + 29) == 5);
    CHECK(probes[0] == 106);

    /* A GPU runs another file's parallel loop on one thread. */
    const char *devices = getenv("FERRY_DEVICES");
    int is_gpu = strstr(devices, "cuda") || strstr(devices, "opencl");
    CHECK(_Cilk_offload team_size() == (is_gpu ? 1 : 2));

    cursor = probes;
    if (cursor)
        _Cilk_offload advance(0, "yes");
    int *seen = _Cilk_offload current();
    CHECK(seen == &probes[1] && cursor == seen);
}

static void spawn_and_return(void)
{
    cilk_spawn _Cilk_offload fill(bytes, (run){0, 1}, 7);
}

/* Two devices and the host write every third byte each. */
static void spawns(void)
{
    int counts[2];
    int first = cilk_spawn _Cilk_offload_to(0) fill(bytes, (run){0, 3}, 1);
    for (int device = 1; device < 2; device++)
        counts[device] = _Cilk_spawn _Cilk_offload_to(device) fill(bytes, (run){device, 3}, 2);
    counts[0] = _Cilk_spawn fill(bytes, (run){2, 3}, 3);
    cilk_sync;
    CHECK(first == 334 && counts[0] == 333 && counts[1] == 333);
    CHECK_EACH(i, N, bytes[i] == 1 + i % 3);
    spawn_and_return();
    CHECK_EACH(i, N, bytes[i] == 7);
}

_Cilk_shared int slowly(int value)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
    return value;
}

static void iterations_wait_for_their_spawns(void)
{
    int results[4] = {0};
    cilk_for(int i = 0; i < 4; i++) results[i] = cilk_spawn _Cilk_offload_to(i) slowly(i + 1);
    CHECK_EACH(i, 4, results[i] == i + 1);
}

static void loops(void)
{
    double *values = _Offload_shared_aligned_malloc(N * sizeof *values, 8192), sum = 0;
    CHECK((uintptr_t)values % 8192 == 0);
    not_shared_itself = values;
    cilk_for(int i = 0; i < N; i++) values[i] = i * scale;
    scale = 2;
    _Cilk_offload _Cilk_for(int i = 0; i < N; i++) not_shared_itself[i] *= scale;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += values[i] * scale;
    CHECK(sum == 3.0 * N * (N - 1));
    _Offload_shared_aligned_free(values);
}

static void system_calls(void)
{
    int ends[2], seen = 0, scale = 3;
    CHECK(pipe(ends) == 0 && write(ends[1], "abc", 3) == 3 && read(ends[0], bytes, 3) == 3);
#pragma offload target(mic)
    seen = bytes[2] + scale;
    CHECK(seen == 'f');
}

int main(void)
{
    calls();
    spawns();
    iterations_wait_for_their_spawns();
    loops();
    system_calls();
    return 0;
}
