/* policy.h: who runs which iterations. It has no clock, thread or device, so a simulation drives it as the runtime
 * does. The caller locks. A worker that is given nothing asks again whenever a chunk has ended or a worker has left. */
#ifndef FERRY_POLICY_H
#define FERRY_POLICY_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ferry_chunk {
    long begin, end;
} ferry_chunk;

/* What is known of one worker's speed on one loop. It is kept from run to run; zeroed, it is unknown. */
typedef struct ferry_pace {
    double iterations, seconds;    /* sums, in which earlier runs count less */
    double latest, previous, best; /* single chunks' iterations per second */
    double startup_seconds;        /* what a run costs beside its iterations */
    int samples, runs_rested;
} ferry_pace;

typedef struct ferry_worker {
    /* The caller sets these. */
    ferry_pace pace;
    bool is_available;
    long grain, most;     /* fewer iterations leave part of it idle; more do not fit its memory */
    long multiple;        /* it runs a multiple of this, or of its halves, fastest; 0 if it does not care */
    double least_seconds; /* a shorter chunk is mostly overhead */
    double weight;        /* its part of a loop that is not FERRY_DEAL_FREELY */

    bool is_resting; /* it is not worth waking for this run */
    bool has_helped; /* with another's block */
    ferry_chunk own; /* set aside for it */
    long running, done, last_size;
    double busy_seconds, extra_seconds;
} ferry_worker;

typedef enum ferry_dealing {
    FERRY_DEAL_FREELY,  /* in order, to whoever asks */
    FERRY_DEAL_BY_DATA, /* each keeps the same block from loop to loop, unless help is worth moving the data */
    FERRY_DEAL_BLOCKS   /* each keeps its block */
} ferry_dealing;

typedef struct ferry_policy {
    /* The caller sets these. */
    ferry_worker *workers;
    int count;
    long total;
    long chunk; /* the size of each, or 0 */
    ferry_dealing dealing;
    double iteration_bytes; /* of data that stays on the devices */
    long lookahead;         /* if not 0, how far the others may run ahead of an unfinished chunk */
    bool is_even;           /* all iterations cost the same */
    bool is_repeat;         /* the paces come from a whole run */
    bool expects_more;      /* a worker may yet become available */

    long unclaimed;
    ferry_chunk rest;
    ferry_chunk *returned;
    size_t returned_count;
} ferry_policy;

static inline long ferry_chunk_size(ferry_chunk chunk)
{
    return chunk.end - chunk.begin;
}

/* Iterations per second; 0 if unknown. */
double ferry_pace_rate(const ferry_pace *pace);

void ferry_policy_start(ferry_policy *policy);
bool ferry_policy_next(ferry_policy *policy, int worker, ferry_chunk *out);
/* `extra_seconds` went on data that later chunks need not move again. */
void ferry_policy_done(ferry_policy *policy, int worker, ferry_chunk chunk, double seconds, double extra_seconds);
/* The worker has failed to run the chunk, and gets no more. */
void ferry_policy_fail(ferry_policy *policy, int worker, ferry_chunk chunk);
/* Completes the paces. */
void ferry_policy_end(ferry_policy *policy);

#endif
