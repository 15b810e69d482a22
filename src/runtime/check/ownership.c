#include "check/ownership.h"

#include "check/shadow.h"
#include "report/dialect.h"
#include "report/events.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CLAIMS = 1024 }; /* later copies go unwatched until the program waits */

/* A point has a bit for each claim that ends when it is reached. */
typedef struct point {
    const void *handle;
    bool is_synchronous;
    uint64_t claims[MOST_CLAIMS / 64];
} point;

typedef struct claim {
    uintptr_t begin, end; /* the host's side */
    size_t bytes, pitch;  /* of its rows */
    bool is_arriving, is_kernels;
    ferry_site site;
} claim;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static point *points;
static size_t point_count;
static point tasks; /* stands for the queue of OpenMP's `nowait` constructs */
static claim *claims;
static atomic_int claim_limit; /* no later one is in use */

static point *find_point(const void *handle)
{
    for (size_t i = 0; i < point_count; i++)
        if (points[i].handle == handle)
            return &points[i];
    return handle == &tasks ? &tasks : NULL;
}

void ferry_ownership_add_point(const void *handle, bool is_synchronous)
{
    pthread_mutex_lock(&lock);
    point *added = find_point(NULL);
    if (!added) {
        points = ferry_grow(points, point_count, sizeof *points);
        added = &points[point_count++];
    }
    *added = (point){.handle = handle, .is_synchronous = is_synchronous};
    pthread_mutex_unlock(&lock);
}

void ferry_ownership_remove_point(const void *handle)
{
    pthread_mutex_lock(&lock);
    point *old = find_point(handle);
    if (old)
        old->handle = NULL;
    pthread_mutex_unlock(&lock);
}

static bool has_claim(const point *at, int index)
{
    return at->claims[index / 64] >> (index % 64) & 1;
}

static void set_claim(point *at, int index, bool value)
{
    at->claims[index / 64] &= ~((uint64_t)1 << (index % 64));
    at->claims[index / 64] |= (uint64_t)value << (index % 64);
}

static void end_claim(int index)
{
    if (claims[index].is_arriving)
        ferry_shadow_clear(claims[index].begin, claims[index].end, FERRY_STATE_OWNED);
    claims[index] = (claim){0};
    set_claim(&tasks, index, false);
    for (size_t i = 0; i < point_count; i++)
        set_claim(&points[i], index, false);
}

static void reach(const point *reached)
{
    for (int i = 0; reached && i < claim_limit; i++)
        if (has_claim(reached, i))
            end_claim(i);
    while (claim_limit && !claims[claim_limit - 1].end)
        claim_limit--;
}

void ferry_ownership_reach(const void *handle)
{
    pthread_mutex_lock(&lock);
    reach(find_point(handle));
    pthread_mutex_unlock(&lock);
}

void ferry_checker_tasks_done(void)
{
    if (!claim_limit)
        return;
    pthread_mutex_lock(&lock);
    reach(&tasks);
    pthread_mutex_unlock(&lock);
}

void ferry_ownership_order(const void *later, const void *earlier)
{
    pthread_mutex_lock(&lock);
    point *to = find_point(later);
    const point *from = find_point(earlier);
    if (!to || to->is_synchronous)
        reach(from);
    for (int i = 0; to && from && i < MOST_CLAIMS / 64; i++)
        to->claims[i] |= from->claims[i];
    pthread_mutex_unlock(&lock);
}

static void add_claim(point *queue, const claim *added)
{
    if (!claims)
        claims = ferry_new(MOST_CLAIMS * sizeof *claims);
    int index = 0;
    while (index < MOST_CLAIMS && claims[index].end)
        index++;
    if (index == MOST_CLAIMS)
        return;
    claims[index] = *added;
    set_claim(queue, index, true);
    if (index >= claim_limit)
        claim_limit = index + 1;
    ferry_shadow_set(added->begin, added->end, added->is_arriving ? FERRY_STATE_OWNED : FERRY_STATE_TWINNED);
}

/* Inside a parallel region, OpenMP has more ways to complete a task than the checker sees. */
const void *ferry_ownership_point_of(const void *queue)
{
    return ferry_directive_has(ferry_events_site()->directive, "nowait") && omp_get_level() == 0 ? &tasks : queue;
}

static void claim_copy(const void *queue, const ferry_transfer *transfer, bool is_left_running)
{
    if (transfer->direction == FERRY_WITHIN_DEVICE)
        return;
    bool is_arriving = transfer->direction == FERRY_FROM_DEVICE;
    claim added = {.begin = (uintptr_t)(is_arriving ? transfer->to : transfer->from),
                   .bytes = transfer->bytes,
                   .pitch = is_arriving ? transfer->to_pitch : transfer->from_pitch,
                   .is_arriving = is_arriving};
    if (transfer->rows <= 1 || !added.pitch)
        added.pitch = added.bytes;
    added.end = added.begin + (transfer->rows > 1 ? transfer->rows - 1 : 0) * added.pitch + added.bytes;
    pthread_mutex_lock(&lock);
    point *own = find_point(ferry_ownership_point_of(queue));
    if (own && own->is_synchronous == is_left_running && added.bytes) {
        added.site = ferry_user_site();
        add_claim(own, &added);
    }
    pthread_mutex_unlock(&lock);
}

void ferry_ownership_copy(const void *queue, const ferry_transfer *transfer)
{
    claim_copy(queue, transfer, false);
}

void ferry_checker_left_running(const ferry_queue *queue, const ferry_transfer *transfer)
{
    claim_copy(queue, transfer, true);
}

/* A loop of launches claims the same memory only once. */
void ferry_ownership_kernel(const void *handle, uintptr_t begin, uintptr_t end)
{
    claim added = {begin, end, end - begin, end - begin, true, true, *ferry_events_site()};
    pthread_mutex_lock(&lock);
    point *own = find_point(handle);
    if (own && !(*ferry_state_of(begin) & *ferry_state_of(end - 1) & FERRY_STATE_OWNED))
        add_claim(own, &added);
    pthread_mutex_unlock(&lock);
}

/* The first byte of the access that the claim covers, or 0. */
static uintptr_t first_claimed(const claim *each, const ferry_access *access)
{
    uintptr_t at = access->address > each->begin ? access->address : each->begin;
    if (at >= each->end || !(each->is_arriving || access->is_write))
        return 0;
    size_t column = (at - each->begin) % each->pitch;
    at += column < each->bytes ? 0 : each->pitch - column;
    return at < access->address + access->bytes ? at : 0;
}

void ferry_ownership_check(const ferry_access *access)
{
    if (!claim_limit || ferry_is_reported(access->code))
        return;
    ferry_access part = *access;
    claim owner = {0};
    part.address = 0;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < claim_limit && !part.address; i++) {
        part.address = first_claimed(&claims[i], access);
        owner = claims[i];
    }
    pthread_mutex_unlock(&lock);
    if (part.address)
        ferry_report_owned(&part, &owner.site, owner.is_kernels);
}
