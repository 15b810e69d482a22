#include "mendable.h"

// The host's loop writes too, so an update inside it would undo that.
static void host_reads_stale_data(int *a)
{
#pragma acc data copyin(a [0:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] *= 2;
        for (int i = 1; i < N; i++)
            a[i] += a[0] + 1; // mend
    }
    failures += a[7] != 15;
}

static void device_reads_stale_data(int *a, int *b)
{
#pragma acc data copyin(a [0:N]) copyout(b [0:N])
    {
        a[5] = -1;
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            b[i] = a[i]; // mend
    }
    failures += b[5] != -1;
}

static void clauses_copy_too_little(int *a, int *b, int *c, int *d)
{
#pragma acc parallel loop copyin(a [0:N])
    for (int i = 0; i < N; i++)
        a[i] = 0;
    failures += a[3] != 0; // mend
#pragma acc parallel loop copyout(b [0:N])
    for (int i = 1; i < N; i++)
        b[i] = 7;
    failures += b[0] != 0; // mend
#pragma acc parallel loop create(c [0:N]) copy(d [0:N])
    for (int i = 0; i < N; i++)
        d[i] += c[i]; // mend
    failures += d[4] != 8;
}

static void exit_drops_the_result(int *a)
{
#pragma acc enter data copyin(a [0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        a[i]++;
#pragma acc exit data delete (a [0:N])
    failures += a[3] != 4; // mend
}

struct state {
    int *store, *window, step;
};

static void host_changes_members(struct state *s, int *sums)
{
    s->window = s->store;
#pragma acc data copyin(s [0:1], s->store [0:N]) copy(sums [0:N])
    {
        s->step = 2;
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            sums[i] = s->step; // mend
    }
    failures += sums[1] != 2;
}

static void host_moves_a_pointer(struct state *s, int *sums)
{
    s->window = s->store;
#pragma acc data copyin(s [0:1], s->store [0:N]) copy(sums [0:N])
    {
        s->window = s->store + 16;
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            sums[i] = s->window[i]; // mend
    }
    failures += sums[7] != 23;
}

static void mapped_memory_is_freed(int *a)
{
#pragma acc enter data copyin(a [0:N])
    free(a); // mend
}

static void host_does_not_wait(int *a)
{
#pragma acc parallel loop copy(a [0:N]) async
    for (int i = 0; i < N; i++)
        a[i] = 1;
    failures += a[2] != 1; // mend
#pragma acc wait
}

static void atomic_is_missing(int *a)
{
    int bins[4] = {0};
#pragma acc parallel loop copyin(a [0:N]) copy(bins)
    for (int i = 0; i < N; i++)
        bins[a[i] % 4]++; // mend
    failures += bins[1] != N / 4;
}

int main(void)
{
    host_reads_stale_data(ramp());
    device_reads_stale_data(ramp(), ramp());
    clauses_copy_too_little(ramp(), ramp(), ramp(), ramp());
    exit_drops_the_result(ramp());
    host_changes_members(&(struct state){.store = ramp()}, ramp());
    host_moves_a_pointer(&(struct state){.store = ramp()}, ramp());
    host_does_not_wait(ramp());
    atomic_is_missing(ramp());
    mapped_memory_is_freed(ramp());
    return failures;
}
