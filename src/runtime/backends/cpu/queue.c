/* queue.c: queues of a device made of CPU threads. A concurrent queue has a worker thread and a ring of tasks;
 * any other does its work at once, on the caller's thread. */
#include "backends/cpu/cpu.h"

#include "backends/rows.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RING_TASKS = 1024, ARGUMENT_ALIGNMENT = 64 };

struct ferry_mark {
    ferry_queue *queue;
    unsigned long tasks; /* it is passed once the queue has finished so many */
    double seconds;
    atomic_int holders; /* the caller, and the task that notes the time */
};

typedef struct task {
    enum { TASK_COPY, TASK_FILL, TASK_LAUNCH, TASK_FOLLOW, TASK_MARK } kind;
    ferry_size float_mode; /* of the thread that queued a launch */
    union {
        ferry_transfer transfer;
        ferry_dispatch dispatch; /* in the ring, it owns its arguments */
        struct {
            ferry_queue *queue;
            unsigned long tasks;
        } earlier;
        struct {
            void *address;
            unsigned char value;
            size_t bytes;
        } fill;
        ferry_mark *mark;
    };
} task;

struct ferry_queue {
    ferry_driver *driver;
    task *ring; /* null unless concurrent */
    pthread_t worker;
    pthread_mutex_t lock;
    pthread_cond_t added, progressed;
    unsigned long submitted, finished;
    bool closing;
};

static unsigned long submitted_tasks(ferry_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    unsigned long tasks = queue->submitted;
    pthread_mutex_unlock(&queue->lock);
    return tasks;
}

static void await_tasks(ferry_queue *queue, unsigned long tasks)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->finished < tasks)
        pthread_cond_wait(&queue->progressed, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
}

static ferry_status poll_tasks(ferry_queue *queue, unsigned long tasks)
{
    pthread_mutex_lock(&queue->lock);
    bool busy = queue->finished < tasks;
    pthread_mutex_unlock(&queue->lock);
    return busy ? FERRY_BUSY : ferry_cpu_check(queue->driver, 0);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void run_slowed(const ferry_dispatch *dispatch, double slowdown)
{
    if (slowdown <= 1) {
        ferry_cpu_run(dispatch);
        return;
    }
    double start = seconds_now();
    ferry_cpu_run(dispatch);
    long delay = (long)((seconds_now() - start) * (slowdown - 1) * 1e9);
    nanosleep(&(struct timespec){delay / 1000000000, delay % 1000000000}, NULL);
}

static void perform(const ferry_queue *queue, const task *work)
{
    switch (work->kind) {
    case TASK_COPY:
        ferry_rows_copy(&work->transfer);
        break;
    case TASK_MARK:
        work->mark->seconds = seconds_now();
        ferry_cpu_mark_destroy(work->mark);
        break;
    case TASK_FILL:
        memset(work->fill.address, work->fill.value, work->fill.bytes);
        break;
    case TASK_LAUNCH:
        run_slowed(&work->dispatch, queue->driver->options.slowdown);
        break;
    case TASK_FOLLOW:
        await_tasks(work->earlier.queue, work->earlier.tasks);
        break;
    }
}

static void *serve(void *context)
{
    ferry_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->finished < queue->submitted || !queue->closing) {
        if (queue->finished == queue->submitted) {
            pthread_cond_wait(&queue->added, &queue->lock);
            continue;
        }
        task work = queue->ring[queue->finished % RING_TASKS];
        pthread_mutex_unlock(&queue->lock);
        if (work.kind == TASK_LAUNCH)
            ferry_swap_float_mode(work.float_mode);
        perform(queue, &work);
        if (work.kind == TASK_LAUNCH)
            free((void *)work.dispatch.arguments);
        pthread_mutex_lock(&queue->lock);
        queue->finished++;
        pthread_cond_broadcast(&queue->progressed);
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

static void append(ferry_queue *queue, const task *work)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->submitted - queue->finished == RING_TASKS)
        pthread_cond_wait(&queue->progressed, &queue->lock);
    queue->ring[queue->submitted++ % RING_TASKS] = *work;
    if (work->kind == TASK_MARK)
        work->mark->tasks = queue->submitted;
    pthread_cond_signal(&queue->added);
    pthread_mutex_unlock(&queue->lock);
}

static ferry_status submit(ferry_queue *queue, task work)
{
    FERRY_TRY(ferry_cpu_check(queue->driver, work.kind == TASK_LAUNCH));
    if (!queue->ring) {
        perform(queue, &work);
        return FERRY_OK;
    }
    if (work.kind == TASK_LAUNCH) {
        work.float_mode = ferry_float_mode();
        void *arguments = NULL;
        if (posix_memalign(&arguments, ARGUMENT_ALIGNMENT, work.dispatch.argument_bytes) != 0)
            return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
        work.dispatch.arguments = memcpy(arguments, work.dispatch.arguments, work.dispatch.argument_bytes);
    }
    append(queue, &work);
    return FERRY_OK;
}

ferry_status ferry_cpu_queue_create(ferry_driver *driver, bool concurrent, ferry_queue **out)
{
    ferry_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    *queue = (ferry_queue){.driver = driver,
                           .ring = concurrent ? malloc(RING_TASKS * sizeof(task)) : NULL,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .added = PTHREAD_COND_INITIALIZER,
                           .progressed = PTHREAD_COND_INITIALIZER};
    if (concurrent && (!queue->ring || pthread_create(&queue->worker, NULL, serve, queue) != 0)) {
        free(queue->ring);
        free(queue);
        return ferry_fail(FERRY_NO_MEMORY, "cannot start a queue's thread");
    }
    *out = queue;
    return FERRY_OK;
}

void ferry_cpu_queue_destroy(ferry_queue *queue)
{
    if (queue->ring) {
        pthread_mutex_lock(&queue->lock);
        queue->closing = true;
        pthread_cond_signal(&queue->added);
        pthread_mutex_unlock(&queue->lock);
        pthread_join(queue->worker, NULL);
    }
    free(queue->ring);
    free(queue);
}

ferry_status ferry_cpu_copy(ferry_queue *queue, const ferry_transfer *transfer)
{
    return submit(queue, (task){.kind = TASK_COPY, .transfer = *transfer});
}

ferry_status ferry_cpu_fill(ferry_queue *queue, void *address, unsigned char value, size_t bytes)
{
    return submit(queue, (task){.kind = TASK_FILL, .fill = {address, value, bytes}});
}

ferry_status ferry_cpu_launch(ferry_queue *queue, const ferry_dispatch *dispatch)
{
    return submit(queue, (task){.kind = TASK_LAUNCH, .dispatch = *dispatch});
}

ferry_status ferry_cpu_follow(ferry_queue *queue, ferry_queue *earlier)
{
    return submit(queue, (task){.kind = TASK_FOLLOW, .earlier = {earlier, submitted_tasks(earlier)}});
}

ferry_status ferry_cpu_wait(ferry_queue *queue)
{
    if (queue->ring)
        await_tasks(queue, submitted_tasks(queue));
    return ferry_cpu_check(queue->driver, 0);
}

ferry_status ferry_cpu_poll(ferry_queue *queue)
{
    return poll_tasks(queue, submitted_tasks(queue));
}

/* ---- Marks ---- */

ferry_status ferry_cpu_mark(ferry_queue *queue, ferry_mark **out)
{
    ferry_mark *mark = malloc(sizeof *mark);
    if (!mark)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    *mark = (ferry_mark){.queue = queue, .holders = 2};
    ferry_status status = submit(queue, (task){.kind = TASK_MARK, .mark = mark});
    if (status == FERRY_OK)
        *out = mark;
    else
        free(mark);
    return status;
}

ferry_status ferry_cpu_mark_follow(ferry_queue *queue, ferry_mark *mark)
{
    return submit(queue, (task){.kind = TASK_FOLLOW, .earlier = {mark->queue, mark->tasks}});
}

ferry_status ferry_cpu_mark_wait(ferry_mark *mark, bool block)
{
    if (block)
        await_tasks(mark->queue, mark->tasks);
    return poll_tasks(mark->queue, mark->tasks);
}

ferry_status ferry_cpu_mark_seconds(ferry_mark *from, ferry_mark *to, double *out)
{
    *out = to->seconds - from->seconds;
    return FERRY_OK;
}

void ferry_cpu_mark_destroy(ferry_mark *mark)
{
    if (--mark->holders == 0)
        free(mark);
}
