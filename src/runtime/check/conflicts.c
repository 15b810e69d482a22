/* conflicts.c: a clock ticks at each iteration. An earlier access could have run at the same time as this one if, for
 * some enclosing loop, it came after the loop's start and before the start of the present iteration.
 * Two such accesses conflict unless their locksets meet. All atomics count as holding one lock.
 * Memory is fixed: one table keeps the latest addresses of a launch, and another its first. */
#include "check/conflicts.h"

#include "base/settings.h"
#include "check/shadow.h"
#include "device/messages.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 16, MOST_LOCALS = 64, MOST_LOCKS = 16, ATOMIC_BIT = 63, ENTRIES = 65521, DEFAULT_MILLIONS = 10 };
/* Once a kernel has had its allowance, the next hundred launches get a thousandth of it, and then every hundredth. */
enum { SAMPLED_LAUNCHES = 100, SAMPLES_IN_ALLOWANCE = 1000 };

typedef struct use {
    uint64_t time;
    const void *code;
    uint64_t locks; /* a bit for each; several may share one */
} use;

typedef struct history {
    uintptr_t address;
    use read, write;
    bool is_update;  /* the writer read it first */
    bool is_scratch; /* it did not, but read it afterwards */
} history;

typedef struct allowance {
    ferry_cpu_code *kernel;
    long accesses, sample;
    unsigned long later_launches;
} allowance;

static pthread_mutex_t searcher = PTHREAD_MUTEX_INITIALIZER;
static void *allowances;
static long *accesses_left, sample_left;
static ferry_repeat *searched;
static history *latest, *first;
static uint64_t now;
static struct {
    uint64_t loop, iteration;
} starts[MOST_DEPTH];
static int depth;
static ferry_local locals[MOST_LOCALS];
static int local_count;
static struct {
    uint64_t number, bit;
} held[MOST_LOCKS];
static int held_count;
static uint64_t locks, gangs_begun;

/* A conflicting write counts only if it changes the value, which shows once it is done. */
static struct {
    ferry_access access;
    ferry_conflict conflict;
    const void *other;
    unsigned char before[16];
} suspect;

static int compare_allowances(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ferry_cpu_code *));
}

static allowance *allowance_of(ferry_cpu_code *kernel)
{
    allowance wanted = {.kernel = kernel};
    allowance **found = tfind(&wanted, &allowances, compare_allowances);
    if (found)
        return *found;
    const char *setting = ferry_setting_value(FERRY_SETTING_CHECK_ACCESSES);
    char *rest = "";
    double millions = setting ? strtod(setting, &rest) : DEFAULT_MILLIONS;
    if (*rest || !(millions >= 0 && millions < 1e12))
        ferry_check(NULL, NULL,
                    ferry_fail(FERRY_INVALID, "FERRY_CHECK_ACCESSES: '%s' is not a number of millions", setting));
    wanted.accesses = (long)(millions * 1e6);
    wanted.sample = wanted.accesses / SAMPLES_IN_ALLOWANCE;
    allowance *added = ferry_duplicate(&wanted, sizeof wanted);
    tsearch(added, &allowances, compare_allowances);
    return added;
}

/* A later write may put the old value back, so each access looks. The write is certain to be done only at a step. */
static void watch_suspect(void)
{
    const ferry_access *access = &suspect.access;
    if (!access->bytes || memcmp(suspect.before, (void *)access->address, access->bytes) == 0)
        return;
    ferry_report_conflict(access, suspect.conflict, suspect.other);
    suspect.access.bytes = 0;
}

static void judge_suspect(void)
{
    watch_suspect();
    suspect.access.bytes = 0;
}

void ferry_conflicts_step(long step)
{
    judge_suspect();
    if (step == FERRY_STEP_LOOP_END)
        depth--;
    else if (step == FERRY_STEP_LOOP && ++depth <= MOST_DEPTH)
        starts[depth - 1].loop = starts[depth - 1].iteration = now + 1;
    else if (step == FERRY_STEP_ITERATION && depth <= MOST_DEPTH)
        starts[depth - 1].iteration = ++now;
    gangs_begun += step == FERRY_STEP_ITERATION && depth == 1;
    while (local_count && locals[local_count - 1].depth > depth)
        local_count--;
}

/* Constructs end in order, and name no lock then. Routines may release any. */
void ferry_conflicts_lock(int step, uint64_t number)
{
    judge_suspect();
    int known = held_count < MOST_LOCKS ? held_count : MOST_LOCKS;
    if (step != FERRY_STEP_UNLOCK && held_count++ < MOST_LOCKS) {
        uint64_t bit = step == FERRY_STEP_ATOMIC
                           ? ATOMIC_BIT
                           : (number + (step == FERRY_STEP_TEAM_LOCK ? gangs_begun : 0)) % ATOMIC_BIT;
        held[known].number = number;
        held[known].bit = (uint64_t)1 << bit;
    } else if (step == FERRY_STEP_UNLOCK && held_count) {
        for (int i = 0; i < known; i++)
            if (number && held[i].number == number)
                held[i] = held[known - 1];
        held_count--;
    }
    locks = held_count > MOST_LOCKS ? UINT64_MAX : 0;
    for (int i = 0; i < held_count && i < MOST_LOCKS; i++)
        locks |= held[i].bit;
}

bool ferry_conflicts_in_atomic(void)
{
    return locks >> ATOMIC_BIT;
}

static ferry_search share_of(allowance *own)
{
    if (own->accesses > 0) {
        accesses_left = &own->accesses;
        return FERRY_SEARCH_ALL;
    }
    unsigned long number = own->later_launches++;
    sample_left = own->sample;
    accesses_left = &sample_left;
    return number < SAMPLED_LAUNCHES || number % SAMPLED_LAUNCHES == 0 ? FERRY_SEARCH_FIRST_GANG : FERRY_SEARCH_NONE;
}

ferry_search ferry_conflicts_begin(const ferry_dispatch *dispatch, ferry_repeat *launch)
{
    /* One thread cannot run gangs that wait for each other, and the search does not see the order that waiting makes.
     */
    bool is_free = !dispatch->spins && pthread_mutex_trylock(&searcher) == 0;
    ferry_search search = is_free ? share_of(allowance_of(dispatch->cpu)) : FERRY_SEARCH_NONE;
    if (search == FERRY_SEARCH_NONE) {
        launch->is_inconclusive = true;
        if (is_free)
            pthread_mutex_unlock(&searcher);
        return search;
    }
    searched = launch;
    if (!latest) {
        latest = ferry_shadow_reserve(ENTRIES * sizeof *latest);
        first = ferry_shadow_reserve(ENTRIES * sizeof *first);
    }
    depth = local_count = held_count = 0;
    locks = 0;
    ferry_conflicts_step(FERRY_STEP_LOOP);
    return search;
}

void ferry_conflicts_end(void)
{
    judge_suspect();
    pthread_mutex_unlock(&searcher);
}

static bool is_parallel(use earlier)
{
    for (int i = 0; i < depth && i < MOST_DEPTH; i++)
        if (earlier.time >= starts[i].loop && earlier.time < starts[i].iteration)
            return true;
    return false;
}

static bool races_with(use earlier)
{
    return !(earlier.locks & locks) && is_parallel(earlier);
}

static ferry_conflict kind_of(use earlier, ferry_conflict if_unguarded)
{
    uint64_t atomic = (uint64_t)1 << ATOMIC_BIT;
    if (!earlier.locks && !locks)
        return if_unguarded;
    return (earlier.locks | locks) & atomic ? FERRY_HALF_ATOMIC : FERRY_LOCKED_APART;
}

static bool is_of_this_launch(const history *known)
{
    return known->read.time >= starts[0].loop || known->write.time >= starts[0].loop;
}

static history *history_of(uintptr_t address)
{
    size_t slot = (address / FERRY_GRANULE + address % FERRY_GRANULE * (ENTRIES / FERRY_GRANULE)) % ENTRIES;
    bool is_taken = first[slot].address != address && is_of_this_launch(&first[slot]);
    history *known = is_taken ? &latest[slot] : &first[slot];
    if (known->address != address)
        *known = (history){.address = address};
    return known;
}

void ferry_conflicts_share(const char *name, uintptr_t address, size_t bytes)
{
    if (local_count < MOST_LOCALS && !ferry_conflicts_shared(address))
        locals[local_count++] = (ferry_local){name, address, bytes, depth, now};
}

const ferry_local *ferry_conflicts_shared(uintptr_t address)
{
    for (int i = 0; i < local_count; i++)
        if (address - locals[i].address < locals[i].bytes)
            return &locals[i];
    return NULL;
}

/* What earlier runs of the loop did at this address was done to another gang's copy, or is long over. */
static void forget_until(history *known, uint64_t time)
{
    if (known->read.time <= time)
        known->read = (use){0};
    if (known->write.time <= time)
        known->write = (use){0};
}

static void suspect_write(const ferry_access *access, ferry_conflict conflict, const void *other)
{
    judge_suspect();
    searched->is_inconclusive = true;
    suspect.access = *access;
    if (access->bytes > sizeof suspect.before)
        suspect.access.bytes = sizeof suspect.before;
    suspect.conflict = conflict;
    suspect.other = other;
    memcpy(suspect.before, (void *)access->address, suspect.access.bytes);
}

static void note_write(const ferry_access *access, history *known)
{
    bool is_update = known->read.time == now;
    ferry_conflict both = is_update ? FERRY_BOTH_UPDATE : known->is_scratch ? FERRY_BOTH_SCRATCH : FERRY_BOTH_WRITE;
    if (races_with(known->write) && !ferry_is_reported(access->code))
        suspect_write(access, kind_of(known->write, both), known->write.code);
    else if (races_with(known->read) && !ferry_is_reported(access->code))
        suspect_write(access, kind_of(known->read, FERRY_READ_BEFORE), known->read.code);
    known->is_scratch &= known->write.time == now;
    known->is_update = known->write.time == now ? known->is_update : is_update;
    known->write = (use){now, access->code, locks};
}

/* Of several reads, the oldest that is still parallel is kept, unless this one has fewer locks. */
static void note_read(const ferry_access *access, history *known)
{
    bool follows_write = races_with(known->write);
    if (follows_write && !ferry_is_reported(access->code))
        ferry_report_conflict(access,
                              kind_of(known->write, known->is_update ? FERRY_BOTH_UPDATE : FERRY_WRITTEN_BEFORE),
                              known->write.code);
    known->is_scratch |= known->write.time == now && !known->is_update;
    if (follows_write || !is_parallel(known->read) || (known->read.locks & ~locks))
        known->read = (use){now, access->code, locks};
}

bool ferry_conflicts_access(const ferry_access *access)
{
    watch_suspect();
    history *known = history_of(access->address);
    if (access->local)
        forget_until(known, access->local->since);
    (access->is_write ? note_write : note_read)(access, known);
    return --*accesses_left > 0;
}
