// A farm's order, bound and devices; then the program's own threads, each on a device and all in spread loops.
#include "../../programs/support/check.h"

#include <errno.h>
#include <ferry.h>
#include <omp.h>
#include <openacc.h>
#include <pthread.h>

enum { BATCHES = 400, N = 64, MOST_DEVICES = 4, MOST_WAITING_PER_THREAD = 16 };

struct tally {
    _Atomic long started, merged;
    long threads, by_device[MOST_DEVICES + 1];
};

static long sum_on_openacc_device(long batch)
{
    long sum = 0;
#pragma ferry spread
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += batch * i;
    return sum;
}

static void *work(size_t batch, void *context)
{
    struct tally *tally = context;
    CHECK(++tally->started - tally->merged <= tally->threads * MOST_WAITING_PER_THREAD + tally->threads);
    int *device = zeroed(1, sizeof *device), where = -2;
    *device = ferry_farm_device();
#pragma omp target map(from : where)
    where = omp_is_initial_device() ? -1 : omp_get_device_num();
    CHECK(where == *device);
    CHECK(*device < 0 ? acc_get_device_type() == acc_device_host : acc_get_device_num(acc_device_not_host) == *device);
    CHECK(sum_on_openacc_device((long)batch) == (long)batch * N * (N - 1) / 2);
    return device;
}

static void merge(size_t batch, void *result, void *context)
{
    struct tally *tally = context;
    CHECK((long)batch == tally->merged);
    tally->by_device[*(int *)result + 1]++;
    tally->merged++;
    free(result);
}

static void *offload_from_thread(void *number)
{
    int *a = counting(N);
    acc_set_device_num(*(int *)number, acc_device_not_host);
#pragma acc data copy(a [0:N])
    for (int round = 0; round < 20; round++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] += 1;
#pragma ferry spread
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] += 2;
    }
    CHECK_EACH(i, N, a[i] == i + 60);
    free(a);
    return NULL;
}

int main(void)
{
    int devices = omp_get_num_devices();
    CHECK(devices <= MOST_DEVICES && ferry_farm_device() == -1);
    struct tally tally = {.threads = devices + omp_get_max_threads()};
    CHECK(ferry_farm(0, work, merge, &tally) == 0 && tally.started == 0);
    CHECK(ferry_farm(1, NULL, merge, &tally) == EINVAL);
    CHECK(ferry_farm(BATCHES, work, merge, &tally) == 0 && tally.merged == BATCHES);
    CHECK_EACH(i, devices + 1, tally.by_device[i] > 0);
    struct tally single = {.threads = 1};
    CHECK(ferry_farm(1, work, merge, &single) == 0 && single.merged == 1);

    pthread_t threads[MOST_DEVICES];
    int *numbers = counting(MOST_DEVICES);
    for (int i = 0; i < devices; i++)
        CHECK(pthread_create(&threads[i], NULL, offload_from_thread, &numbers[i]) == 0);
    for (int i = 0; i < devices; i++)
        pthread_join(threads[i], NULL);
    free(numbers);
}
