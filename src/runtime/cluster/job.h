/* job.h: the life of the job, and waiting. MPI's own errors are fatal, so its results go unchecked. */
#ifndef FERRY_JOB_H
#define FERRY_JOB_H

#include "cluster/geometry/group.h"
#include "report/events.h"

#include <mpi.h>

#define FERRY_CLUSTER_LIBRARY
#pragma GCC visibility push(default)
#include <xmp.h>
#pragma GCC visibility pop

/* All the library's messages travel on this copy of the program's communicator. */
extern MPI_Comm ferry_job_world;

enum {
    FERRY_TAG_FAILURE,
    FERRY_TAG_GROUP,
    FERRY_TAG_MEETING,
    FERRY_TAG_EVENTS,
    FERRY_TAG_OFFER,
    FERRY_TAG_HALO,
    FERRY_TAG_GMOVE,
    FERRY_TAG_POST,
    FERRY_TAG_SYNC,
    FERRY_TAG_REQUEST,
    FERRY_TAG_REPLY,
    FERRY_TAG_AUDIT
};

/* MPI counts in ints, so more is sent in pieces. */
extern long ferry_piece_bytes; /* whole elements of any type */

/* The size of the piece that starts `at` bytes into the whole. */
static inline int ferry_piece_at(long at, long bytes)
{
    return (int)ferry_least(bytes - at, ferry_piece_bytes);
}

/* Does nothing if the job runs already. */
void ferry_job_start(void);
/* Whether it runs, and has other ranks. */
bool ferry_job_has_company(void);
/* Ends every rank at once. */
_Noreturn void ferry_job_abort(int status);

/* Made on first need, which is collective over the group. It lasts at least until ferry_group_end_use. */
MPI_Comm ferry_group_communicator(ferry_group *group);
/* Every member calls this after a directive. MPI has few communicators, so where a member keeps many already, this one
 * is freed, unless something still `needs` it. Then it stays for good. */
void ferry_group_end_use(ferry_group *group, bool needs);
void ferry_group_barrier(ferry_group *group);

/* ---- placement.c ---- */

/* Collective. Gives this rank its share of the node's CPUs and devices. Returns whether ranks outnumber its CPUs. */
bool ferry_placement_start(void);
bool ferry_shares_node(int rank);

/* ---- progress.c ---- */

/* Whether some node has more ranks than CPUs. All ranks agree. */
extern bool ferry_job_is_crowded;

/* One turn of a waiting loop: it serves other ranks, and soon gives way to other processes. `turns` starts at 0. */
void ferry_pause(int *turns);
/* The same for a call on which the program itself may spin. */
void ferry_give_way(void);
void ferry_await_request(MPI_Request *request);
/* Whether a blocking collective, which is the quickest kind, can starve nobody. All ranks agree. */
bool ferry_may_block(void);

/* Sends a copy of a small message, and returns at once. */
void ferry_send_copy(const void *data, size_t bytes, int rank, int tag);
/* Likewise, but takes over `data`, which is from malloc. */
void ferry_send_and_free(void *data, size_t bytes, int rank, int tag);

typedef struct ferry_letter {
    void *data; /* the caller frees it; null if none has come */
    int bytes, sender;
} ferry_letter;

/* Receives such a message, without waiting for one. `rank` may be MPI_ANY_SOURCE. */
ferry_letter ferry_letter_take(int rank, int tag);
/* At the job's end: drops such messages that nobody asked for. True once all of this rank's have been received. */
bool ferry_letters_settle(void);

/* Something that has been started. `advance` never waits, and returns true once, when the operation is complete. */
typedef struct ferry_operation {
    bool (*advance)(struct ferry_operation *self);
    const void *subjects[2]; /* what it reads and writes, if that may go away */
    int id;
    struct ferry_operation *next;
} ferry_operation;

/* Completes it now, or with an id leaves it to wait_async. */
void ferry_operation_run(ferry_operation *operation, const int *async);
/* Completes it if it was left. */
void ferry_operation_finish(ferry_operation *operation);
void ferry_operations_finish_with(const void *subject);

typedef FERRY_LIST(MPI_Request) ferry_requests;

static inline MPI_Request *ferry_requests_add(ferry_requests *requests)
{
    requests->items = ferry_grow(requests->items, (size_t)requests->count, sizeof(MPI_Request));
    return &requests->items[requests->count++];
}

/* Once all are complete it empties the list, and returns true. */
bool ferry_requests_test(ferry_requests *requests);
void ferry_requests_await(ferry_requests *requests);

#endif
