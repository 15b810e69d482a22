// A thread that a region starts may offload too, also after the region has fallen back and while it holds the device.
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
}
