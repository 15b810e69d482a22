/* conflicts.c: a clock ticks at each iteration. An earlier access could have run at the same time as this one if, for
 * some enclosing loop, it came after the loop's start and before the start of the present iteration.
 * Memory is fixed: one table keeps the latest addresses of a launch, and another its first. */
#include "check/conflicts.h"

#include "check/shadow.h"
#include "core/settings.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 16, MOST_SCALARS = 64, ENTRIES = 65521, DEFAULT_MILLIONS = 10 };

typedef struct use {
    uint64_t time;
    const void *code;
} use;

typedef struct history {
    uintptr_t address;
    use read, write;
    bool is_update; /* the writer read it first */
} history;

typedef struct allowance {
    ferry_cpu_code *kernel;
    long accesses;
} allowance;

static pthread_mutex_t searcher = PTHREAD_MUTEX_INITIALIZER;
static void *allowances;
static allowance *left;
static ferry_repeat *searched;
static history *latest, *first;
static uint64_t now;
static struct {
    uint64_t loop, iteration;
} starts[MOST_DEPTH];
static int depth;
static struct {
    const char *name;
    uintptr_t address;
    int depth;
} scalars[MOST_SCALARS];
static int scalar_count;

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
    allowance wanted = {kernel, 0};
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
    allowance *added = ferry_duplicate(&wanted, sizeof wanted);
    tsearch(added, &allowances, compare_allowances);
    return added;
}

static void judge_suspect(void)
{
    const ferry_access *access = &suspect.access;
    if (access->bytes && memcmp(suspect.before, (void *)access->address, access->bytes) != 0)
        ferry_report_conflict(access, suspect.conflict, suspect.other);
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
    while (scalar_count && scalars[scalar_count - 1].depth > depth)
        scalar_count--;
}

bool ferry_conflicts_begin(ferry_cpu_code *kernel, ferry_repeat *launch)
{
    if (pthread_mutex_trylock(&searcher) != 0) {
        launch->is_inconclusive = true;
        return false;
    }
    searched = launch;
    left = allowance_of(kernel);
    if (left->accesses <= 0) {
        pthread_mutex_unlock(&searcher);
        return false;
    }
    if (!latest) {
        latest = ferry_shadow_reserve(ENTRIES * sizeof *latest);
        first = ferry_shadow_reserve(ENTRIES * sizeof *first);
    }
    depth = scalar_count = 0;
    ferry_conflicts_step(FERRY_STEP_LOOP);
    return true;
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

/* What earlier runs of the loop did at this address was done to another gang's copy, or is long over. */
void ferry_conflicts_share(const char *name, uintptr_t address)
{
    if (scalar_count == MOST_SCALARS || ferry_conflicts_shared(address))
        return;
    history *known = history_of(address);
    known->read = known->write = (use){now, NULL};
    scalars[scalar_count].name = name;
    scalars[scalar_count].address = address;
    scalars[scalar_count++].depth = depth;
}

const char *ferry_conflicts_shared(uintptr_t address)
{
    for (int i = 0; i < scalar_count; i++)
        if (scalars[i].address == address)
            return scalars[i].name;
    return NULL;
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
    if (is_parallel(known->write) && !ferry_is_reported(access->code))
        suspect_write(access, is_update ? FERRY_BOTH_UPDATE : FERRY_BOTH_WRITE, known->write.code);
    else if (is_parallel(known->read) && !ferry_is_reported(access->code))
        suspect_write(access, FERRY_READ_BEFORE, known->read.code);
    known->write = (use){now, access->code};
    known->is_update = is_update;
}

/* Of several reads, the oldest that is still parallel is kept. */
static void note_read(const ferry_access *access, history *known)
{
    bool follows_write = is_parallel(known->write);
    if (follows_write && !ferry_is_reported(access->code))
        ferry_report_conflict(access, known->is_update ? FERRY_BOTH_UPDATE : FERRY_WRITTEN_BEFORE, known->write.code);
    if (follows_write || !is_parallel(known->read))
        known->read = (use){now, access->code};
}

bool ferry_conflicts_access(const ferry_access *access)
{
    (access->is_write ? note_write : note_read)(access, history_of(access->address));
    return --left->accesses > 0;
}
