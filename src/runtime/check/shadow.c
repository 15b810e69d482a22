#include "check/shadow.h"

#include "device/messages.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __x86_64__
#define ADDRESS_SPACE ((size_t)1 << 47)
#else
#define ADDRESS_SPACE ((size_t)1 << 48)
#endif

enum {
    JUNK = 0x7b,
    TRACT_BYTES = 1 << 20,
    TRACT_GRANULES = TRACT_BYTES / FERRY_GRANULE,
    NEIGHBOURHOOD = 16 /* an unseen write may leave a part of a value as it was */
};

/* For one stretch of the address space. Entries are filled only for granules that were invalid or noted. */
typedef struct tract {
    unsigned char values[TRACT_BYTES];
    ferry_cause_id causes[TRACT_GRANULES];
} tract;

uint8_t *ferry_states;
static _Atomic(tract *) *tracts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ferry_cause *causes;
static size_t cause_count = 1;
static void *cause_tree;

void *ferry_shadow_reserve(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        ferry_fail(FERRY_NO_MEMORY, "the checker cannot reserve %zu MB of addresses (is there a 'ulimit -v'?): %s",
                   bytes >> 20, strerror(errno));
        ferry_stop(NULL, NULL);
    }
    madvise(memory, bytes, MADV_DONTDUMP);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void ferry_shadow_start(void)
{
    ferry_states = ferry_shadow_reserve(ADDRESS_SPACE / FERRY_GRANULE);
    tracts = ferry_shadow_reserve(ADDRESS_SPACE / TRACT_BYTES * sizeof *tracts);
    causes = ferry_shadow_reserve((UINT16_MAX + 1) * sizeof *causes);
}

/* ---- Causes ---- */

static int compare_causes(const void *first, const void *second)
{
    const ferry_cause *a = first;
    const ferry_cause *b = second;
    uintptr_t left[] = {a->kind, (uintptr_t)a->code, (uintptr_t)a->site.line, (uintptr_t)a->site.function};
    uintptr_t right[] = {b->kind, (uintptr_t)b->code, (uintptr_t)b->site.line, (uintptr_t)b->site.function};
#pragma GCC unroll 4
    for (size_t i = 0; i < sizeof left / sizeof *left; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

static ferry_cause_id find_or_add(const ferry_cause *cause)
{
    pthread_mutex_lock(&lock);
    causes[cause_count] = *cause;
    ferry_cause **found = cause_count < UINT16_MAX ? tsearch(&causes[cause_count], &cause_tree, compare_causes)
                                                   : tfind(cause, &cause_tree, compare_causes);
    if (!found) {
        ferry_fail(FERRY_NO_MEMORY, "too many places write mapped data for the checker");
        ferry_stop(NULL, NULL);
    }
    size_t id = (size_t)(*found - causes);
    cause_count += id == cause_count;
    pthread_mutex_unlock(&lock);
    return (ferry_cause_id)id;
}

ferry_cause_id ferry_cause_intern(const ferry_cause *cause)
{
    enum { RECENT = 61 };
    static _Thread_local ferry_cause_id recent[RECENT];
    ferry_cause_id *id = &recent[(uintptr_t)cause->code % RECENT];
    if (!*id || compare_causes(&causes[*id], cause) != 0)
        *id = find_or_add(cause);
    return *id;
}

static tract *add_tract(_Atomic(tract *) *slot)
{
    pthread_mutex_lock(&lock);
    if (!*slot)
        *slot = ferry_shadow_reserve(sizeof(tract));
    pthread_mutex_unlock(&lock);
    return *slot;
}

static inline tract *tract_for(uintptr_t address)
{
    _Atomic(tract *) *slot = &tracts[address / TRACT_BYTES];
    tract *known = *slot;
    return known ? known : add_tract(slot);
}

static ferry_cause_id cause_id_at(uintptr_t address)
{
    const tract *known = tracts[address / TRACT_BYTES];
    return known ? known->causes[address % TRACT_BYTES / FERRY_GRANULE] : 0;
}

const ferry_cause *ferry_cause_at(uintptr_t address)
{
    return &causes[cause_id_at(address)];
}

/* ---- States ---- */

static uintptr_t granule_start(uintptr_t address)
{
    return address / FERRY_GRANULE * FERRY_GRANULE;
}

/* The bits of the granule's bytes that lie in [begin, end). */
static unsigned bytes_within(uintptr_t granule, uintptr_t begin, uintptr_t end)
{
    unsigned bits = FERRY_STATE_INVALID;
    if (begin > granule)
        bits &= bits << (begin - granule);
    if (end < granule + FERRY_GRANULE)
        bits &= (1U << (end - granule)) - 1;
    return bits;
}

/* Threads may work on different bytes of one granule at once. */
static void change(uintptr_t granule, unsigned bytes, unsigned set, unsigned clear)
{
    uint8_t *state = ferry_state_of(granule);
    if (bytes == FERRY_STATE_INVALID) {
        *state = (uint8_t)((*state & ~clear) | set);
        return;
    }
    if (clear)
        __atomic_fetch_and(state, (uint8_t)~clear, __ATOMIC_RELAXED);
    if (set)
        __atomic_fetch_or(state, (uint8_t)set, __ATOMIC_RELAXED);
}

/* Changes the granules that lie wholly in [begin, end) by one loop, and the two at its ends by their own bytes. */
static void change_range(uintptr_t begin, uintptr_t end, unsigned set, unsigned clear)
{
    for (uintptr_t at = granule_start(begin); begin < end && at < end;) {
        unsigned bytes = bytes_within(at, begin, end);
        if (bytes != FERRY_STATE_INVALID) {
            unsigned kept = bytes | ~(unsigned)FERRY_STATE_INVALID;
            change(at, bytes, set & kept, clear & kept);
            at += FERRY_GRANULE;
            continue;
        }
        uint8_t *states = ferry_state_of(at);
        size_t count = (end - at) / FERRY_GRANULE;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            states[i] = (uint8_t)((states[i] & ~clear) | set);
        at = granule_start(end);
    }
}

void ferry_shadow_set(uintptr_t begin, uintptr_t end, unsigned flags)
{
    change_range(begin, end, flags, 0);
}

void ferry_shadow_clear(uintptr_t begin, uintptr_t end, unsigned flags)
{
    change_range(ferry_shadow_find(begin, end, flags), end, 0, flags);
}

/* States that are zero are not written, so that their pages stay uncommitted. */
void ferry_shadow_reset(uintptr_t begin, uintptr_t end)
{
    enum { STRIDE = 4096 };
    for (uintptr_t at = begin; (at = ferry_shadow_find(at, end, UINT8_MAX)) < end; at += STRIDE) {
        uintptr_t last = end - at < STRIDE ? end - 1 : at + STRIDE - 1;
        memset(ferry_state_of(at), 0, (size_t)(ferry_state_of(last) - ferry_state_of(at)) + 1);
    }
}

void ferry_shadow_open(uintptr_t begin, uintptr_t end)
{
    memset((void *)begin, JUNK, end - begin);
    change_range(begin, end, FERRY_STATE_DEVICE | FERRY_STATE_INVALID, FERRY_STATE_TWINNED | FERRY_STATE_EDGE);
    if (begin % FERRY_GRANULE)
        *ferry_state_of(begin) |= FERRY_STATE_EDGE;
    if (end % FERRY_GRANULE)
        *ferry_state_of(end) |= FERRY_STATE_EDGE;
    for (uintptr_t at = granule_start(begin); begin < end && at < end; at += FERRY_GRANULE) {
        if (!tracts[at / TRACT_BYTES])
            at |= TRACT_BYTES - FERRY_GRANULE;
        else if (cause_id_at(at))
            tract_for(at)->causes[at % TRACT_BYTES / FERRY_GRANULE] = 0;
    }
}

void ferry_shadow_note(uintptr_t begin, uintptr_t end, ferry_cause_id cause)
{
    for (uintptr_t at = granule_start(begin); at < end; at += FERRY_GRANULE)
        if (!(*ferry_state_of(at) & FERRY_STATE_INVALID))
            tract_for(at)->causes[at % TRACT_BYTES / FERRY_GRANULE] = cause;
}

void ferry_shadow_validate(uintptr_t begin, uintptr_t end)
{
    ferry_shadow_clear(begin, end, FERRY_STATE_INVALID);
}

void ferry_shadow_invalidate(uintptr_t begin, uintptr_t end, ferry_cause_id cause)
{
    for (uintptr_t at = granule_start(begin); begin < end && at < end; at += FERRY_GRANULE) {
        tract *known = tract_for(at);
        unsigned bytes = bytes_within(at, begin, end);
        memcpy(&known->values[at % TRACT_BYTES], (const void *)at, FERRY_GRANULE);
        known->causes[at % TRACT_BYTES / FERRY_GRANULE] = cause;
        change(at, bytes, bytes, 0);
    }
}

uintptr_t ferry_shadow_find(uintptr_t begin, uintptr_t end, unsigned flags)
{
    if (begin >= end)
        return end;
    const uint8_t *state = ferry_state_of(begin);
    const uint8_t *stop = ferry_state_of(end - 1) + 1;
    for (uint64_t states = 0; state + sizeof states <= stop; state += sizeof states) {
        memcpy(&states, state, sizeof states);
        if (states & (UINT64_MAX / UINT8_MAX * flags))
            break;
    }
    while (state < stop && !(*state & flags))
        state++;
    uintptr_t found = (uintptr_t)(state - ferry_states) * FERRY_GRANULE;
    return state == stop ? end : found > begin ? found : begin;
}

static bool is_invalid(uintptr_t address)
{
    return *ferry_state_of(address) >> (address % FERRY_GRANULE) & 1;
}

/* Validates the bytes around `address` if something has written there unseen. */
static void notice_unseen_writes(uintptr_t address)
{
    uintptr_t begin = address / NEIGHBOURHOOD * NEIGHBOURHOOD;
    const tract *known = tracts[address / TRACT_BYTES];
    for (uintptr_t at = begin; at < begin + NEIGHBOURHOOD; at++) {
        if (is_invalid(at) &&
            *(unsigned char *)at != (known && cause_id_at(at) ? known->values[at % TRACT_BYTES] : JUNK)) {
            change_range(begin, begin + NEIGHBOURHOOD, FERRY_STATE_TWINNED, FERRY_STATE_INVALID);
            return;
        }
    }
}

uintptr_t ferry_shadow_invalid_run(uintptr_t *begin, uintptr_t end)
{
    uintptr_t at = *begin;
    for (; (at = ferry_shadow_find(at, end, FERRY_STATE_INVALID)) < end; at++) {
        notice_unseen_writes(at);
        if (is_invalid(at))
            break;
    }
    *begin = at;
    for (; at < end && cause_id_at(at) == cause_id_at(*begin); at++) {
        if (at % NEIGHBOURHOOD == 0)
            notice_unseen_writes(at);
        if (!is_invalid(at))
            break;
    }
    return at;
}
