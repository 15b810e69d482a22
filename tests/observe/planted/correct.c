// Programs that look like bugs and are none.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 100 };
volatile double sink;

static void unwritten_elements_are_never_read(void)
{
    double *a = malloc(N * sizeof *a);
#pragma acc parallel loop copyout(a[0:N])
    for (int i = 1; i < N - 1; i++)
        a[i] = i;
    sink = a[1];
    free(a);
}

static void libc_overwrites_stale_data(void)
{
    static double a[N];
#pragma acc parallel loop create(a)
    for (int i = 0; i < N; i++)
        a[i] = 1;
    strxfrm((char *)&a[6], "unseen", sizeof *a);
    sink = a[6];
    if (sscanf("0", "%lf", &a[20]) == 1) // NOLINT(cert-err34-c): libc must store the value that was there
        sink = a[20];
    sink = snprintf((char *)&a[30], 1, "%s", "only the terminator") + *(char *)&a[30];
    memset(a, 0, sizeof a);
    sink = a[50];
}

static void padding_is_copied(void)
{
    static struct padded {
        char tag;
        double value;
    } items[N], copy[N];
#pragma acc parallel loop copyout(items)
    for (int i = 0; i < N; i++) {
        items[i].tag = 'a';
        items[i].value = i;
    }
    memcpy(copy, items, sizeof copy);
    copy[0] = items[N - 1];
}

static void every_iteration_raises_one_flag(void)
{
    static char letters[N + 1];
    int found[1] = {0};
#pragma acc parallel loop copy(found, letters[1:N - 1])
    for (int i = 1; i < N; i++) {
        letters[i] = (char)i;
        found[0] = 1;
    }
    sink = found[0] + letters[0] + letters[1];
}

static void inner_loops_follow_each_other(void)
{
    static double a[4][N], b[4][N];
#pragma acc parallel loop gang copy(a, b)
    for (int row = 0; row < 4; row++) {
#pragma acc loop vector
        for (int i = 0; i < N; i++)
            a[row][i] = i;
#pragma acc loop vector
        for (int i = 1; i < N; i++)
            b[row][i] = a[row][i - 1];
    }
}

static void a_scalar_stays_on_the_device(void)
{
    static double a[N];
    double scale = 1;
#pragma acc data copyin(scale) copyout(a)
    {
#pragma acc serial present(scale)
        scale = 2;
#pragma acc kernels
        for (int i = 0; i < N; i++)
            a[i] = scale;
    }
    sink = a[3];
}

static void one_queue_waits_for_another(void)
{
    static double a[N];
#pragma acc data copy(a)
    {
#pragma acc update self(a) async(1)
#pragma acc wait(1) async(2)
#pragma acc wait(2)
        sink = a[0];
    }
}

__attribute__((noinline)) static void leave_the_stack_stale(void)
{
    double scratch[8 * N];
    memset(scratch, 0, sizeof scratch);
#pragma acc parallel loop create(scratch)
    for (int i = 0; i < 8 * N; i++)
        scratch[i] = 1;
}

__attribute__((noinline)) static void libc_fills_a_later_frame(void)
{
    char text[16 * N];
    explicit_bzero(text, sizeof text);
    for (int i = 0; i < 16 * N; i++)
        sink = text[i];
}

static void a_struct_with_unset_members_is_assigned(void)
{
    static struct particle {
        double x, spare[4];
    } old[N], new[N];
#pragma acc data create(old) copyout(new)
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            old[i].x = i;
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            new[i] = old[N - 1 - i];
    }
    sink = new[1].x;
}

static void threads_keep_apart(int is_parallel)
{
    static int sums[4], a[N], total;
    sink = is_parallel;
#pragma omp target parallel for num_threads(4)
    for (int i = 0; i < N; i++)
        sums[omp_get_thread_num()] += i;
#pragma omp target parallel for if (parallel : is_parallel)
    for (int i = 1; i < N; i++)
        a[i] = a[i - 1] + 1;
#pragma omp target map(total)
    {
        omp_lock_t lock;
        omp_init_lock(&lock);
#pragma omp parallel num_threads(4)
        {
            int *own = &sums[omp_get_thread_num()], twice = 0;
#pragma omp for
            for (int i = 0; i < N; i++)
                *own += i;
#pragma omp for
            for (int i = 0; i < N; i++) {
                twice += 2 * i;
                omp_set_lock(&lock);
                total += twice;
                omp_unset_lock(&lock);
            }
        }
        omp_destroy_lock(&lock);
    }
}

static void a_kernel_sets_the_devices_pointer(void)
{
    static struct node {
        struct node *next;
    } first, second;
    struct node *next = first.next = &second;
#pragma omp target data map(to : first, next[:1])
    {
#pragma omp target
        first.next = next;
        sink = first.next == &second;
    }
}

static void an_atomic_write_reads_nothing(void)
{
    double last;
#pragma omp target teams distribute parallel for map(from : last)
    for (int i = 0; i < N; i++) {
#pragma omp atomic write
        last = i;
    }
    sink = last;
}

int main(void)
{
    a_kernel_sets_the_devices_pointer();
    an_atomic_write_reads_nothing();
    threads_keep_apart(0);
    leave_the_stack_stale();
    libc_fills_a_later_frame();
    a_struct_with_unset_members_is_assigned();
    unwritten_elements_are_never_read();
    libc_overwrites_stale_data();
    padding_is_copied();
    every_iteration_raises_one_flag();
    inner_loops_follow_each_other();
    a_scalar_stays_on_the_device();
    one_queue_waits_for_another();
}
