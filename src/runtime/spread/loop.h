/* loop.h: one run of a spread loop, as the files of this folder share it. One such loop runs at a time. */
#ifndef FERRY_SPREAD_LOOP_H
#define FERRY_SPREAD_LOOP_H

#include "spread/operands.h"

/* CPU code may run this many neighbouring iterations in vector lanes, and what is left over one by one. */
enum { FERRY_STRIP = 32 };

/* A copy keeps the original's alignment, up to this. */
enum { FERRY_COPY_ALIGNMENT = 64 };

static inline size_t ferry_room_for(ferry_interval run)
{
    return ferry_interval_bytes(run) ? (ferry_interval_bytes(run) / FERRY_COPY_ALIGNMENT + 2) * FERRY_COPY_ALIGNMENT
                                     : 0;
}

static inline uintptr_t ferry_bias_for(uintptr_t room, ferry_interval run)
{
    return room + run.begin % FERRY_COPY_ALIGNMENT - run.begin;
}

typedef enum ferry_readiness { FERRY_UNASKED, FERRY_PREPARING, FERRY_READY, FERRY_UNABLE } ferry_readiness;

/* What is remembered of one loop of the program. */
typedef struct ferry_spread_history {
    bool has_run;
    atomic_bool has_warned;
    struct {
        ferry_pace pace;
        ferry_readiness readiness; /* the crew's lock guards it */
    } on[];                        /* indexed by ferry_device_index, as members and workers are */
} ferry_spread_history;

/* An operand that is kept on a device. */
typedef struct ferry_holding {
    ferry_block *block; /* null if resident, or if it is the host's own copy */
    uintptr_t bias;
    ferry_intervals have, fetched, written;
} ferry_holding;

/* What one thread needs to run chunks on a device. With two, one's copies overlap the other's kernel. */
typedef struct ferry_feeder {
    ferry_stream *stream; /* null on the host */
    ferry_block *window;  /* for a chunk's slices of the operands that are not kept */
    ferry_block *staging; /* on the host, for results that must arrive whole before they count */
    ferry_block *table;   /* of globals */
    void *arguments;
    uintptr_t *globals;
    uintptr_t *biases, *staging_biases; /* each operand's, for the present chunk */
} ferry_feeder;

/* A device's part in the run. */
typedef struct ferry_member {
    ferry_device *device;
    bool is_invited;
    atomic_bool wants_overlap;
    ferry_feeder feeders[FERRY_FEEDERS];
    pthread_mutex_t kernel_lock;

    pthread_mutex_t lock; /* guards the rest */
    ferry_plan *plan;     /* null until it is set up */
    ferry_holding *holdings;
    bool has_links;
} ferry_member;

/* Bytes of a contested operand, as they were at the start. */
typedef struct ferry_rim {
    char *bytes; /* room for its extent */
    ferry_intervals saved;
} ferry_rim;

typedef struct ferry_loop {
    const ferry_site *site;
    ferry_device *home;
    ferry_kernel *kernel;
    const ferry_call *call;
    const ferry_spread *spread;
    ferry_spread_history *history;
    ferry_operands operands;
    size_t global_slots;
    ferry_size float_mode; /* of the program's thread */
    ferry_member *members;
    ferry_policy policy; /* the crew's lock guards it */

    /* For each resident operand, its replicas as they were at the start. No iteration reads what another writes, so
     * those bytes serve the whole run, and chunks need not hear of each other. */
    ferry_replica **sources;
    pthread_mutex_t rims_lock;
    ferry_rim *rims; /* for each operand */
    pthread_mutex_t totals_lock;
    char **totals; /* for each reduction, the merged results of the finished chunks; then what a chunk starts from */
} ferry_loop;

/* The time that a chunk took, as the policy wants it. */
typedef struct ferry_timing {
    double seconds, extra_seconds;
} ferry_timing;

/* member.c */
/* The most iterations whose data fits the device at once; 0 if none do. */
long ferry_member_capacity(const ferry_loop *loop, const ferry_member *member, long grain);
/* If it fails, the chunk has had no effect that a second run would double. */
ferry_status ferry_member_run(ferry_loop *loop, ferry_member *member, int feeder, ferry_chunk chunk, ferry_timing *out);
void ferry_member_destroy(const ferry_loop *loop, ferry_member *member);

/* rims.c. A chunk saves its rims before it copies or writes anything. */
ferry_status ferry_rims_save(ferry_loop *loop, size_t index, ferry_chunk chunk);
/* Copies those of an operand's `wanted` bytes that were saved, as ferry_replicas_read would, and removes them. */
ferry_status ferry_rims_send(ferry_loop *loop, size_t index, ferry_stream *stream, uintptr_t bias,
                             ferry_intervals *wanted);
void ferry_rims_destroy(ferry_loop *loop);

/* shards.c, for a loop with spilled operands */
bool ferry_shards_are_needed(const ferry_operands *operands);
/* Weighs the available accelerators by their memory. Returns whether they have room for all; else the host has the
 * rest. */
bool ferry_shards_weigh(ferry_loop *loop);
/* Gives each accelerator room for its block of a started policy, and for its halos. */
ferry_status ferry_shards_place(ferry_loop *loop);

/* results.c */
void ferry_results_start(ferry_loop *loop);
/* A chunk's partial result of a reduction: its first value, and its merging. */
void ferry_results_seed(const ferry_loop *loop, size_t index, void *partial);
void ferry_results_merge(ferry_loop *loop, size_t index, const void *partial);
/* Makes the linked pointers of one device lead to its own replicas; or with `restores`, to where they are attached.
 * `stream` is null on the host. */
ferry_status ferry_results_set_links(const ferry_loop *loop, const ferry_device *device, ferry_stream *stream,
                                     bool restores);
/* Records who now has which bytes, and merges the reductions into their variables. */
ferry_status ferry_results_finish(ferry_loop *loop);
/* Warns that the device is lost, or stops the program if it has taken data with it. */
void ferry_results_lose(ferry_loop *loop, ferry_member *member);

/* crew.c */
/* Has the invited devices build the kernel, in the background if that may take long, and waits until the loop can
 * start. Sets which workers are available. */
void ferry_crew_gather(ferry_loop *loop);
void ferry_crew_invite_host(ferry_loop *loop);
/* Runs all iterations of a started policy. The calling thread works for the host. */
void ferry_crew_run(ferry_loop *loop);

#endif
