// A region that has fallen back may wait for a thread that offloads: one that it starts, or one that is running.
// fallback: opencl cuda
#include "../support/check.h"

#include <pthread.h>
#include <unistd.h>

enum { N = 100 };

static void *fill(void *data)
{
    int *a = data, own[N];
#pragma acc data copyout(own)
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        own[i] = i;
    int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += own[i];
    *a += sum;
    return NULL;
}

static void in_a_thread(int *a)
{
    pthread_t thread;
    pthread_create(&thread, NULL, fill, a);
    pthread_join(thread, NULL);
}

static int halves[N], to_thread[2], to_region[2];

static void pass_turn(int from, int to)
{
    char turn = 0;
    CHECK(write(to, &turn, 1) == 1 && read(from, &turn, 1) == 1);
}

static void *fill_odd(void *unused)
{
    pass_turn(to_thread[0], to_region[1]);
#pragma acc parallel loop present(halves) async
    for (int i = 1; i < N; i += 2)
        halves[i] = i;
    pass_turn(to_thread[0], to_region[1]);
    return unused;
}

static void wait_for_running_thread(void)
{
    pthread_t thread;
    CHECK(!pipe(to_thread) && !pipe(to_region));
#pragma acc data copy(halves)
    {
        pthread_create(&thread, NULL, fill_odd, NULL);
#pragma acc serial
        {
            pass_turn(to_region[0], to_thread[1]);
            for (int i = 0; i < N; i += 2)
                halves[i] = i;
            pass_turn(to_region[0], to_thread[1]);
        }
        pthread_join(thread, NULL);
#pragma acc wait
    }
    CHECK_EACH(i, N, halves[i] == i);
}

int main(void)
{
    int a[4] = {0};
    alarm(30);
#pragma acc data copy(a)
#pragma acc parallel loop gang num_gangs(4)
    for (int i = 0; i < 4; i++) {
        a[i] = i;
        in_a_thread(&a[i]);
    }
    CHECK_EACH(i, 4, a[i] == i + N * (N - 1) / 2);
    wait_for_running_thread();
}
