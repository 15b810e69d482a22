/* loop.h: one run of a spread loop, as the files of this folder share it. One such loop runs at a time. */
#ifndef FERRY_SPREAD_LOOP_H
#define FERRY_SPREAD_LOOP_H

#include "spread/operands.h"

/* CPU code may run this many neighbouring iterations in vector lanes, and what is left over one by one. */
enum { FERRY_STRIP = 32 };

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
     * those bytes serve the whole run, and chunks need not hear of each other. A slice is a hull, so its copy may take
     * in bytes that another chunk is writing. No iteration uses them, and they never count as valid afterwards. */
    ferry_replica **sources;
    pthread_mutex_t totals_lock;
    void **totals; /* for each reduction, the merged results of the finished chunks */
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

/* results.c */
void ferry_results_start(ferry_loop *loop);
/* Records who now has which bytes, and merges the reductions into their variables. */
ferry_status ferry_results_finish(ferry_loop *loop);
/* Warns that the device is lost, or stops the program if it has taken data with it. */
void ferry_results_lose(ferry_loop *loop, ferry_member *member);

/* crew.c */
/* Has the invited devices build the kernel, in the background if that may take long, and waits until the loop can
 * start. Sets which workers are available. */
void ferry_crew_gather(ferry_loop *loop);
/* Runs all iterations of a started policy. The calling thread works for the host. */
void ferry_crew_run(ferry_loop *loop);

#endif
