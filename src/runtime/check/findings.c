#include "check/findings.h"

#include "check/shadow.h"
#include "report/dialect.h"
#include "report/events.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_AFTER_FINDINGS = 66, RECENT_PLACES = 61 };

/* An error at `code`, or else at `place`; a note at another place, and a fix. The last two may be empty. */
typedef struct finding {
    const void *code;
    const char *name; /* with the line and `kind`, tells it from others */
    const char *kind;
    ferry_words place, error, note_place, note, fix;
} finding;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *printed; /* a tree of keys */
static int finding_count;
static _Thread_local const void *recent_places[RECENT_PLACES];

static _Atomic(const ferry_dialect *) latest_dialect; /* of a launch */
static finding held;
static _Atomic uintptr_t held_address; /* 0 if none is held */
static finding refusal; /* the first that the program has not asked about; its `kind` is null if there is none */
static pthread_t refused_thread;

bool ferry_is_reported(const void *code)
{
    return recent_places[(uintptr_t)code % RECENT_PLACES] == code;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_first(ferry_words key)
{
    if (tfind(key.text, &printed, compare_keys))
        return false;
    tsearch(ferry_duplicate(key.text, strlen(key.text) + 1), &printed, compare_keys);
    return true;
}

/* The caller holds the lock. */
static void print(const finding *found)
{
    recent_places[(uintptr_t)found->code % RECENT_PLACES] = found->code;
    if (found->code && !is_first(ferry_say("%p", found->code)))
        return;
    ferry_words line = found->code ? ferry_say_code(found->code) : found->place;
    if (!is_first(ferry_say("%s %s %s", line.text, found->kind, found->name ? found->name : "")))
        return;
    finding_count++;
    flockfile(stderr);
    fprintf(stderr, "ferry: %s: error: %s\n", line.text, found->error.text);
    if (*found->note.text)
        fprintf(stderr, "ferry: %s: note: %s\n", found->note_place.text, found->note.text);
    if (*found->fix.text)
        fprintf(stderr, "ferry: fix: %s\n", found->fix.text);
    funlockfile(stderr);
}

static void publish(const finding *found, uintptr_t hold_for)
{
    pthread_mutex_lock(&lock);
    if (refusal.kind && found)
        print(&refusal); /* it may be the cause */
    if (held_address)
        print(&held);
    held_address = hold_for;
    if (hold_for)
        held = *found;
    else if (found)
        print(found);
    pthread_mutex_unlock(&lock);
}

void ferry_findings_launching(void)
{
    latest_dialect = ferry_dialect_of(ferry_events_site()->directive);
    if (held_address)
        publish(NULL, 0);
}

void ferry_findings_withdraw(uintptr_t address)
{
    atomic_compare_exchange_strong(&held_address, &address, 0);
}

void ferry_checker_refused(const char *call, const char *error)
{
    ferry_events_at(&(ferry_site){.function = call});
    ferry_site site = ferry_user_site();
    pthread_mutex_lock(&lock);
    if (!refusal.kind) {
        refusal = (finding){
            .kind = error,
            .place = ferry_say_site(&site),
            .error = ferry_say("%s has failed with %s, and the program does not check for that", call, error)};
        refused_thread = pthread_self();
    }
    pthread_mutex_unlock(&lock);
}

void ferry_checker_asked_for_error(void)
{
    pthread_mutex_lock(&lock);
    if (refusal.kind && pthread_equal(refused_thread, pthread_self()))
        refusal.kind = NULL;
    pthread_mutex_unlock(&lock);
}

static bool is_same_site(const ferry_site *a, const ferry_site *b)
{
    return a->line == b->line && a->file == b->file;
}

/* Exit frees it all, so this is no error. */
static void warn_of_leaks(void)
{
    ferry_variable *leaks = NULL;
    size_t count = ferry_places_leaks(&leaks);
    for (size_t i = 0; i < count; i++) {
        size_t blocks = 0, bytes = 0;
        for (size_t j = i; j < count && leaks[i].base != UINTPTR_MAX; j++) {
            if (!is_same_site(&leaks[i].site, &leaks[j].site))
                continue;
            blocks++;
            bytes += leaks[j].end - leaks[j].begin;
            leaks[j].base = j > i ? UINTPTR_MAX : leaks[j].base;
        }
        if (blocks)
            fprintf(stderr,
                    "ferry: %s: warning: device memory from here is never given back: %zu bytes in %zu block%s\n",
                    ferry_say_site(&leaks[i].site).text, bytes, blocks, blocks == 1 ? "" : "s");
    }
    free(leaks);
}

static _Noreturn void exit_after_findings(void)
{
    fflush(NULL);
    fprintf(stderr, "ferry: the checker found %d error%s\n", finding_count, finding_count == 1 ? "" : "s");
    _exit(EXIT_AFTER_FINDINGS);
}

/* It runs after the library's other destructors, so the report and the trace are complete. */
__attribute__((destructor(101))) static void fail_at_exit(void)
{
    if (!ferry_checking)
        return;
    publish(refusal.kind ? &refusal : NULL, 0);
    warn_of_leaks();
    if (finding_count)
        exit_after_findings();
}

/* ---- Wording ---- */

static ferry_whereabouts whereabouts_of(const ferry_access *access)
{
    const ferry_local *local = access->local;
    if (!local)
        return ferry_whereabouts_of(access->address);
    return (ferry_whereabouts){.is_known = true,
                               .address = access->address,
                               .variable = {.name = local->name,
                                            .item = local->name,
                                            .base = local->address,
                                            .steps = {local->bytes > access->bytes ? access->bytes : 0}}};
}

/* Of the sites that launch kernels, only CUDA's have no directive. */
static bool is_in_grid(void)
{
    return !ferry_events_site()->directive;
}

static const ferry_dialect *dialect_for(const ferry_site *site)
{
    const char *directive = site->directive ? site->directive : ferry_events_site()->directive;
    return directive || !latest_dialect ? ferry_dialect_of(directive) : latest_dialect;
}

static ferry_subject subject_of(const ferry_access *access)
{
    ferry_subject s = {.where = whereabouts_of(access)};
    const ferry_site *site = &s.where.variable.site;
    size_t bytes = access->bytes <= FERRY_SCALAR_BYTES ? access->bytes : 1;
    s.dialect = dialect_for(site);
    s.act = ferry_say("the %s %s %s", access->is_on_device ? "device" : "host", access->is_write ? "writes" : "reads",
                      ferry_say_element(&s.where, bytes).text);
    s.section = ferry_say_section(&s.where.variable, bytes, !s.dialect->data);
    s.mapped_at = ferry_say_site(site);
    return s;
}

static finding start(const ferry_access *access, const ferry_subject *s, const char *kind)
{
    return (finding){.code = access->code,
                     .name = s->where.variable.name,
                     .kind = kind,
                     .error = ferry_say("%s, %s", s->act.text, kind),
                     .note_place = s->mapped_at};
}

static void explain_other_side_wrote(finding *found, const ferry_subject *s, const ferry_cause *cause,
                                     bool is_on_device)
{
    bool by_device = cause->kind == FERRY_DEVICE_WROTE;
    found->note_place = cause->code ? ferry_say_code(cause->code) : ferry_say_site(&cause->site);
    found->note = ferry_say("%s wrote it here", !by_device     ? "the host"
                                                : is_on_device ? "another device"
                                                               : "the device");
    if (by_device != is_on_device)
        found->fix = ferry_fix_stale(s, by_device ? &cause->site : NULL);
}

static void explain_invalid(finding *found, const ferry_subject *s, const ferry_cause *cause, bool is_on_device)
{
    if (cause->kind >= FERRY_COPIED_UNWRITTEN)
        found->note_place = ferry_say_site(&cause->site);
    switch (cause->kind) {
    case FERRY_NEVER_WRITTEN:
        found->note = ferry_say(s->where.is_mapped ? "it was mapped here without a copy" : "it was allocated here");
        found->fix = ferry_fix_unwritten(s);
        break;
    case FERRY_HOST_WROTE:
    case FERRY_DEVICE_WROTE:
        explain_other_side_wrote(found, s, cause, is_on_device);
        break;
    case FERRY_COPIED_UNWRITTEN:
        found->note = ferry_say("this copy overwrote it with device memory that nothing had written");
        found->fix = ferry_fix_unwritten(s);
        break;
    case FERRY_COPIED_STALE:
        found->note = ferry_say("this copy brought an old value, older than the write at %s",
                                cause->code ? ferry_say_code(cause->code).text : "another copy");
        break;
    case FERRY_NOT_REFLECTED:
        found->note = ferry_say("its owner changed it in this loop, or after it");
        if (s->where.variable.name)
            found->fix = ferry_say("put '#pragma xmp reflect (%s)%s' before the loop that reads it",
                                   s->where.variable.name, is_on_device ? " acc" : "");
        break;
    }
}

static bool is_preparing_a_launch(void)
{
    const char *directive = ferry_events_site()->directive;
    return directive && !ferry_directive_has(directive, "data") && !ferry_directive_has(directive, "declare");
}

void ferry_report_invalid(const ferry_access *access, uintptr_t invalid)
{
    const ferry_cause *cause = ferry_cause_at(invalid);
    ferry_subject s = subject_of(access);
    bool is_unwritten = cause->kind == FERRY_NEVER_WRITTEN || cause->kind == FERRY_COPIED_UNWRITTEN;
    finding found = start(access, &s,
                          is_unwritten                         ? "which has no value"
                          : cause->kind == FERRY_NOT_REFLECTED ? "a shadow that is stale"
                                                               : "which is stale");
    explain_invalid(&found, &s, cause, access->is_on_device);
    bool may_be_fetched =
        !access->is_on_device && s.where.is_mapped && access->bytes <= FERRY_SCALAR_BYTES && is_preparing_a_launch();
    publish(&found, may_be_fetched ? access->address : 0);
}

void ferry_report_outside(const ferry_access *access)
{
    ferry_subject s = subject_of(access);
    bool is_gone = s.where.kind == FERRY_GIVEN_BACK;
    finding found = start(access, &s,
                          is_gone             ? "which is no longer on the device"
                          : s.where.is_mapped ? "outside the mapped section"
                                              : "outside the allocation");
    found.note = s.where.is_mapped ? ferry_say("'%s' was mapped here", s.section.text)
                                   : ferry_say("%zu bytes were allocated here",
                                               (size_t)(s.where.variable.end - s.where.variable.begin));
    publish(&found, 0);
}

void ferry_report_host_memory(const ferry_access *access, const void *allocator)
{
    ferry_subject s = subject_of(access);
    finding found = start(access, &s, "through a pointer to host memory");
    ferry_words pointer = ferry_say_host_pointer(&s);
    if (*pointer.text)
        found.error = ferry_say("%s, '%s'", found.error.text, pointer.text);
    if (s.where.is_mapped) {
        found.note = ferry_say("it was mapped here, but the pointer that leads to it was not attached");
    } else if (allocator) {
        found.note_place = ferry_say_code(allocator);
        found.note = ferry_say("the host allocated it here, and %s",
                               is_in_grid() ? "not by 'cudaMalloc' or 'cudaMallocManaged'"
                                            : "no clause maps it, or its mapping has ended");
    } else if (s.where.is_known) {
        found.note = ferry_say("it was last mapped here");
    }
    found.fix = ferry_fix_attachment(&s, pointer);
    publish(&found, 0);
}

void ferry_report_device_memory(const ferry_access *access)
{
    ferry_subject s = subject_of(access);
    finding found = start(access, &s, "through a pointer to device memory");
    found.note = ferry_say("it was %s here", s.where.is_mapped ? "mapped" : "allocated");
    publish(&found, 0);
}

void ferry_report_freed(const ferry_access *access)
{
    ferry_subject s = subject_of(access);
    finding found = start(access, &s, "freed");
    found.error = ferry_say("the host frees '%s', which is still mapped", s.section.text);
    found.note = ferry_say("it was mapped here");
    found.fix = ferry_fix_freed(&s);
    publish(&found, 0);
}

void ferry_report_owned(const ferry_access *access, const ferry_site *owner, bool is_kernel)
{
    ferry_subject s = subject_of(access);
    finding found = start(access, &s, is_kernel ? "which an unfinished kernel owns" : "which an unfinished copy owns");
    found.note_place = ferry_say_site(owner);
    found.note =
        ferry_say("%s, and nothing has waited for it", is_kernel ? "this kernel wrote it" : "the copy started here");
    found.fix = ferry_fix_unfinished(owner);
    publish(&found, 0);
}

void ferry_report_conflict(const ferry_access *access, ferry_conflict conflict, const void *other)
{
    ferry_subject s = subject_of(access);
    bool is_grid = is_in_grid();
    finding found =
        start(access, &s, is_grid ? "and so conflicts with another thread" : "and so conflicts with another iteration");
    found.note_place = ferry_say_code(other);
    if (conflict == FERRY_HALF_ATOMIC)
        found.note = ferry_say("the other iteration uses it here, and only one of the two is atomic");
    else if (conflict == FERRY_LOCKED_APART)
        found.note = ferry_say("the other iteration uses it here, and no lock is common to both; 'critical' excludes "
                               "only its own name and team");
    else
        found.note = ferry_say("the other %s %s it here", is_grid ? "thread" : "iteration",
                               conflict == FERRY_READ_BEFORE ? "reads" : "writes");
    found.fix = ferry_fix_conflict(&s, access, conflict, other);
    publish(&found, 0);
}

/* Its copy could overwrite anything. */
static _Noreturn void stop_at_clause(finding *found)
{
    found->place = ferry_say_site(ferry_events_site());
    found->kind = "clause";
    publish(found, 0);
    exit_after_findings();
}

void ferry_report_too_long(const ferry_variable *section, ferry_interval allocation, const void *allocator)
{
    size_t step = section->steps[0] ? section->steps[0] : 1;
    finding found = {.error = ferry_say(
                         "'%s' leaves the host's allocation: it has elements %ld to %ld, and that has %ld to %ld",
                         ferry_say_section(section, 1, false).text, (long)(section->begin - section->base) / (long)step,
                         (long)(section->end - 1 - section->base) / (long)step,
                         (long)(allocation.begin - section->base) / (long)step,
                         (long)(allocation.end - section->base) / (long)step - 1)};
    if (allocator) {
        found.note_place = ferry_say_code(allocator);
        found.note = ferry_say("%zu bytes were allocated here", ferry_interval_bytes(allocation));
    }
    stop_at_clause(&found);
}

void ferry_report_maps_freed(const ferry_variable *section, const void *freer)
{
    bool is_deferred = ferry_directive_has(ferry_events_site()->directive, "nowait");
    stop_at_clause(&(finding){
        .error = ferry_say("'%s' is memory that the host has freed", ferry_say_section(section, 1, false).text),
        .note_place = ferry_say_code(freer),
        .note = ferry_say("it was freed here%s",
                          is_deferred ? ", and nothing had waited for the 'nowait' construct" : "")});
}
