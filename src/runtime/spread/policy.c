#include "spread/policy.h"

#include "base/entry.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBE_PARTS = 2048, /* so that even a very slow worker soon returns from its first chunk */
    LARGEST_PARTS = 64, /* cheap iterations say nothing of the next ones, so no chunk is much of a share */
    DOMINANT_PARTS = 16,
    ROUNDED_PARTS = 64,   /* rounding up never makes a chunk a larger part of the loop */
    TAPER = 3,            /* a worker takes a third of its share of what remains */
    TAIL_PARTS = 200,     /* chunks shrink to this part of the loop's time */
    GROWTH = 4,           /* from one chunk to the next */
    MOST_RUNS_RESTED = 64 /* then a worker is measured again */
};
static const double wake_seconds = 150e-6;    /* a shorter loop is over before help arrives */
static const double least_useful_part = 0.04; /* of the best rate; less help is lost in its own overhead */
static const double dominant_part = 0.85;     /* of the summed rates */
static const double moving_seconds = 2e-9;    /* for each byte that leaves its device and comes back */
static const double least_theft_seconds = 2e-3;

#define EACH_WORKER(worker, policy) \
    for (ferry_worker * (worker) = (policy)->workers; (worker) < (policy)->workers + (policy)->count; (worker)++)

double ferry_pace_rate(const ferry_pace *pace)
{
    return pace->samples ? pace->iterations / pace->seconds : 0;
}

static double rate_of(const ferry_worker *worker)
{
    return ferry_pace_rate(&worker->pace);
}

static bool is_working(const ferry_worker *worker)
{
    return worker->is_available && !worker->is_resting;
}

static int working_count(const ferry_policy *policy)
{
    int count = 0;
    EACH_WORKER(worker, policy)
    count += is_working(worker);
    return count;
}

/* A worker that has not been measured counts as `unknown`. */
static double summed_rate(const ferry_policy *policy, double unknown)
{
    double sum = 0;
    EACH_WORKER(worker, policy)
    if (is_working(worker))
        sum += worker->pace.samples ? rate_of(worker) : unknown;
    return sum;
}

static ferry_chunk take_front(ferry_chunk *from, long size)
{
    ferry_chunk taken = {from->begin, size < ferry_chunk_size(*from) ? from->begin + size : from->end};
    from->begin = taken.end;
    return taken;
}

static ferry_chunk take_back(ferry_chunk *from, long size)
{
    ferry_chunk taken = {size < ferry_chunk_size(*from) ? from->end - size : from->begin, from->end};
    from->end = taken.begin;
    return taken;
}

/* ---- Sizes ---- */

static double probe_size(const ferry_policy *policy, const ferry_worker *worker)
{
    double share = (double)policy->total / working_count(policy);
    return fmin(fmax((double)worker->grain, share / PROBE_PARTS), share);
}

/* `share` is the worker's part of what remains. */
static double rounded(const ferry_policy *policy, const ferry_worker *worker, double size, double share)
{
    long multiple = worker->multiple;
    while (multiple > 1 && ((double)multiple > share / TAPER || multiple > policy->total / ROUNDED_PARTS))
        multiple /= 2;
    return multiple > 1 ? (double)((long)fmax(size / (double)multiple, 1) * multiple) : size;
}

static double measured_size(const ferry_policy *policy, const ferry_worker *worker)
{
    double total = (double)policy->total;
    double rate = rate_of(worker);
    double all = summed_rate(policy, rate);
    double share = (double)policy->unclaimed * rate / all;
    double cautious_rate = fmin(rate, worker->pace.latest);
    double largest = total * fmin(cautious_rate / all, 1.0 / working_count(policy)) / LARGEST_PARTS;
    double worthwhile = cautious_rate * fmax(worker->least_seconds, total / all / TAIL_PARTS);
    double grown = worker->last_size ? (double)worker->last_size * GROWTH : share / LARGEST_PARTS;
    /* On a first run the rates may come from a cheap stretch, which matters little for one that does most of the work.
     */
    if (!policy->is_repeat)
        worthwhile = fmin(fmin(worthwhile, grown), rate > all * dominant_part ? total / DOMINANT_PARTS : largest);
    worthwhile = fmin(worthwhile, share + 1);
    double size = fmax(fmin(fmin(share / TAPER, largest), grown), worthwhile);
    return fmax(rounded(policy, worker, size, share), (double)worker->grain);
}

static long next_size(const ferry_policy *policy, const ferry_worker *worker)
{
    double size = (double)policy->chunk;
    if (!policy->chunk && working_count(policy) == 1 && !policy->expects_more)
        return worker->most;
    if (!policy->chunk)
        size = worker->pace.samples ? measured_size(policy, worker) : probe_size(policy, worker);
    return size >= (double)worker->most ? worker->most : (long)fmax(size, 1);
}

/* ---- Declining ---- */

static long smallest_size(const ferry_policy *policy, const ferry_worker *worker, long left)
{
    long size = policy->chunk ? policy->chunk : worker->grain;
    return size < left ? size : left;
}

/* Whether faster workers would finish `left` iterations before this one, at `rate`, finished the smallest chunk. */
static bool is_outrun(const ferry_policy *policy, const ferry_worker *worker, double rate, long left)
{
    double seconds = (double)(worker->running + smallest_size(policy, worker, left)) / rate;
    double finished = 0;
    EACH_WORKER(other, policy)
    {
        if (!is_working(other) || other == worker || rate_of(other) <= fmax(rate, rate_of(worker)))
            continue;
        double size = (double)smallest_size(policy, other, left);
        double chunks = (seconds * rate_of(other) - (double)other->running / 2) / size;
        finished += (double)(long)fmin(fmax(chunks, 0), (double)left) * size;
    }
    return finished >= (double)left;
}

/* One dear iteration must not retire a worker for good, so against the lookahead it is judged by its best. */
static bool would_hold_up(const ferry_policy *policy, const ferry_worker *worker)
{
    if (!worker->pace.samples)
        return false;
    return is_outrun(policy, worker, rate_of(worker), policy->unclaimed) ||
           (policy->lookahead && worker->pace.samples > 1 &&
            is_outrun(policy, worker, worker->pace.best, policy->lookahead));
}

/* ---- Data that stays ---- */

/* How long the worker needs for its own iterations; 0 if it runs them in less time than their data would move. */
static double seconds_worth_sharing(const ferry_policy *policy, const ferry_worker *worker, double rate)
{
    if (policy->is_even)
        rate = worker->pace.best; /* any slower chunk was only interrupted */
    double seconds = (double)ferry_chunk_size(worker->own) / rate;
    return rate * policy->iteration_bytes * moving_seconds < 1 && seconds > least_theft_seconds ? seconds : 0;
}

static bool runs_block_at_once(const ferry_policy *policy, const ferry_worker *worker)
{
    if (policy->chunk || policy->dealing != FERRY_DEAL_BY_DATA)
        return policy->dealing == FERRY_DEAL_BLOCKS;
    bool is_measured =
        policy->is_even ? worker->pace.samples > 1 : policy->is_repeat && worker->pace.samples && !worker->done;
    return is_measured && !seconds_worth_sharing(policy, worker, rate_of(worker));
}

/* It takes two slow chunks in a row to count, since any one may have been interrupted. */
static ferry_worker *find_straggler(const ferry_policy *policy)
{
    ferry_worker *straggler = NULL;
    double longest = 0;
    EACH_WORKER(worker, policy)
    {
        const ferry_pace *pace = &worker->pace;
        if (policy->dealing != FERRY_DEAL_BY_DATA || pace->samples < 2 || !worker->done)
            continue;
        double seconds = seconds_worth_sharing(policy, worker, fmax(pace->latest, pace->previous));
        if (seconds > longest) {
            longest = seconds;
            straggler = worker;
        }
    }
    return straggler;
}

static void deal_blocks(ferry_policy *policy)
{
    double all = 0;
    EACH_WORKER(worker, policy)
    all += worker->is_available ? worker->weight : 0;
    double before = 0;
    EACH_WORKER(worker, policy)
    {
        if (!worker->is_available || worker->weight <= 0)
            continue;
        before += worker->weight;
        long end = before >= all ? policy->total : (long)((double)policy->total * (before / all) + 0.5);
        worker->own = take_front(&policy->rest, end - policy->rest.begin);
    }
}

/* ---- A run ---- */

static void rest_the_useless(ferry_policy *policy)
{
    const ferry_worker *best = NULL;
    double best_seconds = 0;
    EACH_WORKER(worker, policy)
    {
        if (!worker->is_available)
            continue;
        if (!worker->pace.samples)
            return;
        double seconds = worker->pace.startup_seconds + (double)policy->total / rate_of(worker);
        if (!best || seconds < best_seconds) {
            best = worker;
            best_seconds = seconds;
        }
    }
    if (!best)
        return;
    bool is_alone = best_seconds < wake_seconds || summed_rate(policy, 0) < rate_of(best) * (1 + least_useful_part);
    EACH_WORKER(worker, policy)
    worker->is_resting =
        worker->is_available && worker != best && (is_alone || worker->pace.startup_seconds > best_seconds);
}

void ferry_policy_start(ferry_policy *policy)
{
    policy->unclaimed = policy->total;
    policy->rest = (ferry_chunk){0, policy->total};
    if (policy->dealing != FERRY_DEAL_FREELY) {
        deal_blocks(policy);
        return;
    }
    if (!policy->chunk)
        rest_the_useless(policy);
    /* Whoever is not measured now could never be judged. */
    EACH_WORKER(worker, policy)
    if (is_working(worker) && !worker->pace.samples)
        worker->own = take_front(&policy->rest, next_size(policy, worker));
}

static ferry_chunk take_unowned(ferry_policy *policy, ferry_worker *worker)
{
    long size = next_size(policy, worker);
    for (size_t i = 0; i < policy->returned_count; i++)
        if (ferry_chunk_size(policy->returned[i]))
            return take_front(&policy->returned[i], size);
    ferry_worker *straggler = ferry_chunk_size(policy->rest) ? NULL : find_straggler(policy);
    if (!straggler)
        return take_front(&policy->rest, size);
    /* Its rate comes from its own block, where iterations may have been far cheaper. */
    if (!worker->has_helped && !policy->chunk)
        size = (long)fmax(fmin((double)size, probe_size(policy, worker)), 1);
    worker->has_helped = true;
    return take_back(&straggler->own, size);
}

static long unowned_count(const ferry_policy *policy)
{
    long count = policy->unclaimed;
    EACH_WORKER(worker, policy)
    count -= ferry_chunk_size(worker->own);
    return count;
}

bool ferry_policy_next(ferry_policy *policy, int index, ferry_chunk *out)
{
    ferry_worker *worker = &policy->workers[index];
    if (!is_working(worker) || !policy->unclaimed)
        return false;
    if (ferry_chunk_size(worker->own))
        *out = take_front(&worker->own, runs_block_at_once(policy, worker) ? worker->most : next_size(policy, worker));
    else if ((unowned_count(policy) || find_straggler(policy)) && !would_hold_up(policy, worker))
        *out = take_unowned(policy, worker);
    else
        return false;
    worker->last_size = ferry_chunk_size(*out);
    worker->running += worker->last_size;
    policy->unclaimed -= worker->last_size;
    return true;
}

void ferry_policy_done(ferry_policy *policy, int index, ferry_chunk chunk, double seconds, double extra_seconds)
{
    ferry_worker *worker = &policy->workers[index];
    ferry_pace *pace = &worker->pace;
    long size = ferry_chunk_size(chunk);
    seconds = fmax(seconds, 1e-9);
    worker->running -= size;
    worker->done += size;
    worker->busy_seconds += seconds;
    worker->extra_seconds += extra_seconds;
    pace->previous = pace->latest;
    pace->latest = (double)size / seconds;
    /* A first launch pays for cold caches and lazy drivers. */
    if (pace->samples == 1 && pace->latest > pace->previous)
        pace->iterations = pace->seconds = 0;
    pace->iterations += (double)size;
    pace->seconds += seconds;
    pace->best = fmax(pace->best, pace->latest);
    pace->samples += pace->samples < 2;
}

static void give_back(ferry_policy *policy, ferry_chunk chunk)
{
    policy->returned = ferry_grow(policy->returned, policy->returned_count, sizeof chunk);
    policy->returned[policy->returned_count++] = chunk;
}

void ferry_policy_fail(ferry_policy *policy, int index, ferry_chunk chunk)
{
    ferry_worker *failed = &policy->workers[index];
    failed->is_available = false;
    failed->running -= ferry_chunk_size(chunk);
    policy->unclaimed += ferry_chunk_size(chunk);
    give_back(policy, chunk);
    give_back(policy, take_front(&failed->own, policy->total));
    EACH_WORKER(worker, policy)
    worker->is_resting = false;
}

void ferry_policy_end(ferry_policy *policy)
{
    EACH_WORKER(worker, policy)
    {
        ferry_pace *pace = &worker->pace;
        if (worker->done) {
            pace->iterations /= 2;
            pace->seconds /= 2;
            pace->startup_seconds = worker->extra_seconds;
            pace->runs_rested = 0;
        } else if (++pace->runs_rested > MOST_RUNS_RESTED) {
            *pace = (ferry_pace){0};
        }
    }
    free(policy->returned);
    policy->returned = NULL;
}
