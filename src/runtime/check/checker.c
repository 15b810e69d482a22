/* checker.c: the checker's start, and the back end that it puts in front of sim's. */
#include "check/access.h"
#include "check/ownership.h"
#include "check/validity.h"
#include "device/messages.h"
#include "report/events.h"

#include <pthread.h>
#include <string.h>

enum { LEAST_GUARD = 4096, MOST_GUARD = 1 << 20, SCALAR_BYTES = 16 };

bool ferry_checking;
static const ferry_backend *sim;

static void start(void)
{
    ferry_shadow_start();
    ferry_checking = true;
    ferry_report_start();
}

uint8_t *ferry_checker_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return ferry_states;
}

/* Guards on both sides keep a stray access from landing in other data. */
static ferry_status allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out)
{
    if (kind != FERRY_MEMORY_DEVICE || bytes > PTRDIFF_MAX)
        return sim->allocate(driver, kind, bytes, out);
    size_t guard = LEAST_GUARD;
    while (guard < bytes && guard < MOST_GUARD)
        guard *= 2;
    FERRY_TRY(sim->allocate(driver, kind, bytes + 2 * guard, out));
    *out = (char *)*out + guard;
    ferry_places_add_allocation((uintptr_t)*out, bytes, guard);
    return FERRY_OK;
}

static void release(ferry_driver *driver, ferry_memory kind, void *address)
{
    size_t guard = kind == FERRY_MEMORY_DEVICE ? ferry_places_forget_allocation((uintptr_t)address) : 0;
    sim->release(driver, kind, (char *)address - guard);
}

static ferry_status queue_create(ferry_driver *driver, bool concurrent, ferry_queue **out)
{
    FERRY_TRY(sim->queue_create(driver, false, out));
    ferry_ownership_add_point(*out, !concurrent);
    return FERRY_OK;
}

static void queue_destroy(ferry_queue *queue)
{
    ferry_ownership_reach(queue);
    ferry_ownership_remove_point(queue);
    sim->queue_destroy(queue);
}

static void each_run(const ferry_transfer *transfer, void (*visit)(ferry_direction, uintptr_t, uintptr_t, size_t))
{
    for (size_t plane = 0; plane < transfer->planes || !plane; plane++)
        for (size_t row = 0; row < transfer->rows || !row; row++)
            visit(transfer->direction,
                  (uintptr_t)transfer->to + plane * transfer->to_plane_pitch + row * transfer->to_pitch,
                  (uintptr_t)transfer->from + plane * transfer->from_plane_pitch + row * transfer->from_pitch,
                  transfer->bytes);
}

static void settle_source(ferry_direction direction, uintptr_t to, uintptr_t from, size_t bytes)
{
    (void)direction, (void)to;
    ferry_validity_settle(from, from + bytes);
}

static ferry_status copy(ferry_queue *queue, const ferry_transfer *transfer)
{
    uintptr_t original = (uintptr_t)transfer->from - ferry_copies_at((uintptr_t)transfer->from)->bias;
    if (transfer->direction == FERRY_FROM_DEVICE && original != (uintptr_t)transfer->to &&
        transfer->bytes <= SCALAR_BYTES)
        ferry_findings_withdraw(original);
    each_run(transfer, settle_source);
    FERRY_TRY(sim->copy(queue, transfer));
    each_run(transfer, ferry_validity_copy);
    ferry_ownership_copy(queue, transfer);
    return FERRY_OK;
}

void ferry_checker_merged(uintptr_t host, uintptr_t device, size_t bytes)
{
    ferry_validity_copy(FERRY_FROM_DEVICE, host, device, bytes);
}

static ferry_status fill(ferry_queue *queue, void *address, unsigned char value, size_t bytes)
{
    ferry_validity_copy(FERRY_TO_DEVICE, (uintptr_t)address, 0, bytes);
    return sim->fill(queue, address, value, bytes);
}

static ferry_status launch(ferry_queue *queue, const ferry_dispatch *dispatch)
{
    ferry_findings_launching();
    return ferry_access_launch(sim->launch, queue, dispatch);
}

static ferry_status follow(ferry_queue *queue, ferry_queue *earlier)
{
    ferry_ownership_order(queue, earlier);
    return sim->follow(queue, earlier);
}

static ferry_status wait(ferry_queue *queue)
{
    ferry_ownership_reach(queue);
    return sim->wait(queue);
}

static ferry_status mark(ferry_queue *queue, ferry_mark **out)
{
    FERRY_TRY(sim->mark(queue, out));
    ferry_ownership_add_point(*out, false);
    ferry_ownership_order(*out, queue);
    return FERRY_OK;
}

static ferry_status mark_follow(ferry_queue *queue, ferry_mark *earlier)
{
    ferry_ownership_order(queue, earlier);
    return sim->mark_follow(queue, earlier);
}

static ferry_status mark_wait(ferry_mark *awaited, bool block)
{
    ferry_ownership_reach(awaited);
    return sim->mark_wait(awaited, block);
}

static void mark_destroy(ferry_mark *old)
{
    ferry_ownership_remove_point(old);
    sim->mark_destroy(old);
}

const ferry_backend *ferry_checker_watch(const ferry_backend *backend)
{
    static ferry_backend watched;
    if (strcmp(backend->name, "sim") != 0) {
        ferry_fail(FERRY_UNAVAILABLE, "the checker sees only sim devices, so work on %s is not checked", backend->name);
        ferry_warn(NULL, NULL);
        return backend;
    }
    sim = backend;
    watched = *backend;
    watched.allocate = allocate;
    watched.release = release;
    watched.queue_create = queue_create;
    watched.queue_destroy = queue_destroy;
    watched.copy = copy;
    watched.fill = fill;
    watched.launch = launch;
    watched.follow = follow;
    watched.wait = watched.poll = wait;
    watched.mark = mark;
    watched.mark_follow = mark_follow;
    watched.mark_wait = mark_wait;
    watched.mark_destroy = mark_destroy;
    return &watched;
}
