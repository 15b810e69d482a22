#include "check/repeats.h"

#include "check/places.h"
#include "check/shadow.h"
#include "report/events.h"

#define XXH_INLINE_ALL
#include <pthread.h>
#include <search.h>
#include <string.h>
#include <xxhash.h>

enum {
    SIGNATURES = 8,               /* a solver may rotate its arrays */
    HASHED_BYTES_A_NANOSECOND = 2 /* few enough that a signature costs a fraction of the launch that it may save */
};

typedef struct ferry_kernel_history {
    ferry_cpu_code *kernel;
    uint64_t nanoseconds; /* of its latest checked launch; 0 unless it has a version without checks */
    uint64_t signatures[SIGNATURES];
    unsigned count;
} history;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *histories;
static _Thread_local const ferry_call *expected;

void ferry_repeats_expect(const ferry_call *call)
{
    expected = call;
}

static int compare_histories(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ferry_cpu_code *));
}

static history *history_of(ferry_cpu_code *kernel)
{
    history wanted = {.kernel = kernel};
    history **found = tfind(&wanted, &histories, compare_histories);
    if (found)
        return *found;
    history *added = ferry_duplicate(&wanted, sizeof wanted);
    tsearch(added, &histories, compare_histories);
    return added;
}

static const ferry_address *address_in(size_t slot)
{
    for (int i = 0; i < expected->address_count; i++)
        if ((size_t)expected->addresses[i].slot == slot)
            return &expected->addresses[i];
    return NULL;
}

/* The states of the allocation that a word of the arguments leads to. A section's pointer may lie outside it, unlike
 * its anchor. Any other word may be a device address that the program passes as a value. */
static bool states_of(size_t slot, const uint8_t **states, size_t *bytes)
{
    const ferry_address *address = address_in(slot);
    uintptr_t begin = ((const uintptr_t *)expected->arguments)[slot];
    uintptr_t end = 0;
    if (address && address->rule != FERRY_ADDRESS_SNAPSHOT) {
        const ferry_copies *copies = ferry_copies_at((uintptr_t)address->anchor);
        if (copies->count > 1)
            return false;
        if (copies->count)
            begin = (uintptr_t)address->anchor + copies->biases[0];
    }
    if (!ferry_places_allocation(&begin, &end))
        return !address || !begin;
    *states = ferry_state_of(begin);
    *bytes = (end - begin) / FERRY_GRANULE;
    return true;
}

/* 0 if it would need more than `most_bytes` of states. */
static uint64_t signature_of(const ferry_dispatch *dispatch, size_t most_bytes)
{
    const ferry_frame *frame = dispatch->arguments;
    const ferry_size shape[] = {frame->begin, frame->end, (ferry_size)frame->gangs, (ferry_size)frame->threads};
    uint64_t hash =
        XXH3_64bits_withSeed(frame + 1, dispatch->argument_bytes - sizeof *frame, XXH3_64bits(shape, sizeof shape));
    for (size_t slot = sizeof *frame / sizeof(uintptr_t); slot < dispatch->argument_bytes / sizeof(uintptr_t); slot++) {
        const uint8_t *states = NULL;
        size_t bytes = 0;
        if (!states_of(slot, &states, &bytes) || bytes > most_bytes)
            return 0;
        most_bytes -= bytes;
        hash = XXH3_64bits_withSeed(states, bytes, hash);
    }
    return hash;
}

ferry_repeat ferry_repeat_begin(const ferry_dispatch *dispatch)
{
    ferry_repeat repeat = {.dispatch = dispatch};
    if (!expected || expected->arguments != dispatch->arguments)
        return repeat;
    pthread_mutex_lock(&lock);
    repeat.history = history_of(dispatch->cpu);
    history seen = *repeat.history;
    pthread_mutex_unlock(&lock);
    if (seen.nanoseconds)
        repeat.signature = signature_of(dispatch, seen.nanoseconds * HASHED_BYTES_A_NANOSECOND);
    for (int i = 0; i < SIGNATURES; i++)
        repeat.is_known |= repeat.signature && seen.signatures[i] == repeat.signature;
    repeat.started_at = ferry_events_now();
    return repeat;
}

void ferry_repeat_end(ferry_repeat *repeat)
{
    if (repeat->history && repeat->was_asked && !repeat->is_known) {
        uint64_t nanoseconds = ferry_events_now() - repeat->started_at;
        bool changed_nothing = repeat->signature && !repeat->is_inconclusive &&
                               signature_of(repeat->dispatch, SIZE_MAX) == repeat->signature;
        pthread_mutex_lock(&lock);
        repeat->history->nanoseconds = nanoseconds;
        if (changed_nothing)
            repeat->history->signatures[repeat->history->count++ % SIGNATURES] = repeat->signature;
        pthread_mutex_unlock(&lock);
    }
    expected = NULL;
    repeat->history = NULL;
}
