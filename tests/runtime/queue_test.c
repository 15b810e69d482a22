/* Asynchronous queues. A kernel that waits at a gate keeps its queue busy for as long as a test needs. */
#include "support.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static atomic_bool gate_open;

static void add(const void *arguments, int gang)
{
    const test_arguments *given = arguments;
    ((long *)given->data)[gang] += given->value;
}

static void add_at_gate(const void *arguments, int gang)
{
    while (!gate_open)
        sched_yield();
    add(arguments, gang);
}

static void twice(const void *arguments, int gang)
{
    ((long *)((const test_arguments *)arguments)->data)[gang] *= 2;
}

static void run_on(int queue, ferry_cpu_code *code, long *x, long value)
{
    ferry_construct construct = region(queue, ITEMS(SECTION(x, 0, 1, TO | FROM)));
    launch(&construct, code, x, value);
    ferry_end(&construct);
}

static void queues_run_independently(void)
{
    long x = 1;
    long y = 1;
    run_on(1, add_at_gate, &x, 2);
    run_on(2, add, &y, 5);
    int queues[] = {1, acc_async_sync, 2};
    CHECK(ferry_acc_wait_any(3, queues) == 2);
    CHECK(y == 6 && !ferry_acc_async_test(1) && !ferry_acc_async_test_all());
    gate_open = true;
    ferry_acc_wait(1);
    CHECK(x == 3 && ferry_acc_async_test_all());
}

static void one_queue_follows_another(void)
{
    long x = 1;
    ENTER(WHOLE(x, TO));
    ferry_acc_set_default_async(7);
    run_on(FERRY_QUEUE_NOVAL, add_at_gate, &x, 2);
    ferry_acc_wait_async(7, 2);
    run_on(2, twice, &x, 0);
    ferry_acc_copyout_async(&x, sizeof x, 2);
    CHECK(!ferry_acc_async_test(2));
    gate_open = true;
    ferry_acc_wait(2);
    CHECK(x == 6);
}

static void memory_in_use_is_not_handed_out(void)
{
    long x = 1;
    long y = 10;
    void *first = ferry_acc_copyin(&x, sizeof x);
    run_on(1, add_at_gate, &x, 2);
    ferry_acc_delete(&x, sizeof x);
    CHECK(ferry_acc_copyin(&y, sizeof y) != first);
    gate_open = true;
    ferry_acc_wait_all();
    CHECK(ferry_acc_copyin(&x, sizeof x) == first);
}

static void memory_stays_flat_without_waits(void)
{
    long x = 0;
    for (int i = 0; i < 20000; i++)
        run_on(3, add, &x, 1);
    ferry_acc_wait(3);
    CHECK(x == 20000 && ferry_machine_get()->devices[0]->memory.idle_bytes <= 256);
}

static void print_late(const void *arguments, int gang)
{
    usleep(50000);
    printf("gang %d of %d ran\n", gang, ((const ferry_frame *)arguments)->gangs);
}

static void pending_work_completes_at_exit(void)
{
    static long x;
    run_on(1, print_late, &x, 0);
}

static void host_threads_share_a_device(void)
{
    long shared = 0;
    long sums[8] = {0};
#pragma omp parallel for num_threads(4)
    for (int job = 0; job < 8; job++) {
        for (int i = 0; i < 300; i++) {
            ferry_construct data = REGION(WHOLE(shared, TO));
            run_on(job % 2 ? job : FERRY_QUEUE_SYNC, add, &sums[job], job);
            ferry_end(&data);
        }
    }
    ferry_acc_wait_all();
    for (int job = 0; job < 8; job++)
        CHECK(sums[job] == 300L * job);
    CHECK(total(0, FERRY_EVENT_LAUNCH) == 2400 && !ferry_acc_is_present(&shared, 1));
}

static void a_lost_device(void)
{
    long x = 0;
    run_on(FERRY_QUEUE_SYNC, add, &x, 1);
    run_on(FERRY_QUEUE_SYNC, add, &x, 1);
    CHECK(x == 2);
    run_on(FERRY_QUEUE_SYNC, add, &x, 1);
}

static void a_negative_queue(void)
{
    ferry_acc_wait(-9);
}

int main(void)
{
    static const test_case cases[] = {
        CASE(queues_run_independently),
        CASE(one_queue_follows_another),
        CASE(memory_in_use_is_not_handed_out),
        CASE(memory_stays_flat_without_waits),
        CASE(host_threads_share_a_device),
        CASE(pending_work_completes_at_exit, .prints = "gang 0 of 1 ran"),
        FAILING(a_lost_device, "user.c:42: error: device 0 (sim): the device was lost", .devices = "sim:fail_after=2"),
        FAILING(a_negative_queue, "-9 is not a valid queue"),
    };
    return RUN_CASES(cases);
}
