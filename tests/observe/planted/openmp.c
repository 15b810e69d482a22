// Each function has one bug. A comment gives what the checker must say about its line.
#include <ferry.h>
#include <omp.h>

enum { N = 100 };
volatile double sink;

static void update_is_missing(void)
{
    static int a[N];
#pragma omp target data map(tofrom : a[0:N])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < N; i++)
            a[i] = i; // note: the device wrote it here
        sink = a[9];  // error: the host reads a[9], which is stale
    }
}

static void reduction_is_missing(void)
{
    double sum = 0;
#pragma omp target teams distribute parallel for map(tofrom : sum)
    for (int i = 1; i < N; i++)
        sum += i; // error: the device reads sum, and so conflicts with another iteration
    sink = sum;
}

static void scalar_is_shared(void)
{
    int total = 0;
#pragma omp target teams distribute parallel for
    for (int i = 1; i < N; i++)
        total += i; // error: the device reads total, and so conflicts
    sink = total;
}

static void taskwait_is_missing(void)
{
    static int a[N];
#pragma omp target teams distribute parallel for map(from : a) nowait // note: the copy started here
    for (int i = 0; i < N; i++)
        a[i] = i;
    sink = a[4]; // error: the host reads a[4], which an unfinished copy owns
#pragma omp taskwait
    sink = a[5];
}

static void second_device_has_an_old_copy(void)
{
    static int a[N], b[N];
#pragma omp target enter data map(to : a) device(0)
#pragma omp target enter data map(to : a) device(1)
#pragma omp target device(0)
    a[3] = 1; // note: another device wrote it here
#pragma omp target device(1) map(tofrom : b)
    b[0] = a[3]; // error: the device reads a[3], which is stale
}

static void pointer_to_the_stack_is_not_mapped(void)
{
    int local = 0;
    struct {
        int *pointer;
    } holder = {&local};
#pragma omp target map(to : holder)
    *holder.pointer = 1; // error: through a pointer to host memory
}

static void private_is_missing(void)
{
    static int a[N][N];
    int j, half;
#pragma omp target teams distribute parallel for map(from : a)
    for (int i = 0; i < N; i++) {
        half = i / 2;           // error: the device writes half, and so conflicts with another iteration
        for (j = 0; j < N; j++) // error: the device writes j, and so conflicts with another iteration
            a[i][j] = half;
    }
}

static void threads_share_a_teams_variable(void)
{
    static int a[4];
#pragma omp target teams distribute map(from : a)
    for (int row = 0; row < 4; row++) {
        int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp for
        for (int i = 1; i < N; i++)
            sum += i; // error: the device reads sum, and so conflicts with another iteration
        a[row] = sum;
    }
}

#pragma omp declare target
static int steps;
static double weights[4] = {1, 2, 3, 4};
#pragma omp end declare target

// The first write comes before any device is in use.
static void globals_are_not_updated(void)
{
    double result = 0;
    steps = 5; // note: the host wrote it here
#pragma omp target map(from : result)
    result = steps; // error: the device reads steps, which is stale
    sink = result;
    weights[2] = 0; // note: the host wrote it here
#pragma omp target map(from : result)
    result = weights[1] + weights[2]; // error: the device reads weights[2], which is stale
    sink = result;
}

static void accepting_lasts_until_the_next_write(void)
{
    static int a[N];
#pragma omp target data map(to : a)
    {
#pragma omp target
        a[0] = a[1] = 1;
        ferry_accept_stale(a, sizeof a);
#pragma omp target
        a[1] = 2; // note: the device wrote it here
        sink = a[0];
        sink = a[1]; // error: the host reads a[1], which is stale
    }
}

// One team of one thread would keep the order, but this run has four.
static void teams_are_counted_at_run_time(int teams __attribute__((unused)))
{
    static int a[N];
#pragma omp target teams distribute num_teams(teams) map(a)
    for (int i = 1; i < N; i++)
        a[i] = a[i - 1] + 1; // error: the device reads a[1], and so conflicts with another iteration
}

static void locks_differ(void)
{
    int level = 0, sum = 0, safe = 0;
#pragma omp target parallel for map(level, safe)
    for (int i = 0; i < N; i++) {
#pragma omp critical(up)
        safe += i < N - 1 ? level++ : 0; // note: no lock is common to both
#pragma omp critical(up)
        safe++;
        if (i == N - 1) {
#pragma omp critical(down)
            sum = level; // error: the device reads level, and so conflicts with another iteration
        }
    }
    sink = sum;
}

static void critical_spans_teams(void)
{
    int count = 0;
#pragma omp target teams distribute parallel for num_teams(4) map(count)
    for (int i = 0; i < N; i++) {
#pragma omp critical
        count++; // error: the device reads count, and so conflicts with another iteration
    }
}

static void elements_take_the_wrong_lock(void)
{
    int counts[2] = {0};
#pragma omp target map(counts)
    {
        omp_lock_t locks[2];
        omp_init_lock(&locks[0]);
        omp_init_lock(&locks[1]);
#pragma omp parallel for
        for (int i = 0; i < N; i++) {
            omp_set_lock(&locks[i % 2]);
            counts[i / 2 % 2]++; // error: the device reads counts[0], and so conflicts with another iteration
            omp_unset_lock(&locks[i % 2]);
        }
    }
}

int main(void)
{
    locks_differ();
    critical_spans_teams();
    elements_take_the_wrong_lock();
    teams_are_counted_at_run_time(4);
    globals_are_not_updated();
    private_is_missing();
    threads_share_a_teams_variable();
    accepting_lasts_until_the_next_write();
    update_is_missing();
    reduction_is_missing();
    scalar_is_shared();
    taskwait_is_missing();
    second_device_has_an_old_copy();
    pointer_to_the_stack_is_not_mapped();
}
