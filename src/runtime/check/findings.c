#include "check/findings.h"

#include "check/shadow.h"
#include "report/dialect.h"
#include "report/events.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_AFTER_FINDINGS = 66, RECENT_PLACES = 61 };

/* An error at `code`, a note at another place, and a fix. The last two may be empty. */
typedef struct finding {
    const void *code;
    const char *name; /* with the line and `kind`, tells it from others */
    const char *kind;
    ferry_words error, note_place, note, fix;
} finding;

/* What is said of an access. */
typedef struct subject {
    ferry_whereabouts where;
    const ferry_dialect *dialect;
    ferry_words act, section, mapped_at;
} subject;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *printed; /* a tree of keys */
static int finding_count;
static _Thread_local const void *recent_places[RECENT_PLACES];

static _Atomic(const ferry_dialect *) latest_dialect; /* of a launch */
static finding held;
static _Atomic uintptr_t held_address; /* 0 if none is held */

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
    if (!is_first(ferry_say("%p", found->code)))
        return;
    ferry_words line = ferry_say_code(found->code);
    if (!is_first(ferry_say("%s %s %s", line.text, found->kind, found->name ? found->name : "")))
        return;
    finding_count++;
    flockfile(stderr);
    fprintf(stderr, "ferry: %s: error: %s\n", line.text, found->error.text);
    if (*found->note.text)
        fprintf(stderr, "ferry: %s: note: %s\n", found->note_place.text, found->note.text);
    fprintf(stderr, "ferry: fix: %s\n", found->fix.text);
    funlockfile(stderr);
}

static void publish(const finding *found, uintptr_t hold_for)
{
    pthread_mutex_lock(&lock);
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

/* It runs after the library's other destructors, so the report and the trace are complete. */
__attribute__((destructor(101))) static void fail_at_exit(void)
{
    if (held_address)
        publish(NULL, 0);
    if (!finding_count)
        return;
    fflush(NULL);
    fprintf(stderr, "ferry: the checker found %d error%s\n", finding_count, finding_count == 1 ? "" : "s");
    _exit(EXIT_AFTER_FINDINGS);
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

static subject subject_of(const ferry_access *access)
{
    subject s = {.where = whereabouts_of(access)};
    const ferry_site *site = &s.where.variable.site;
    size_t bytes = access->bytes <= FERRY_SCALAR_BYTES ? access->bytes : 1;
    s.dialect = dialect_for(site);
    s.act = ferry_say("the %s %s %s", access->is_on_device ? "device" : "host", access->is_write ? "writes" : "reads",
                      ferry_say_element(&s.where, bytes).text);
    s.section = ferry_say_section(&s.where.variable, bytes, !s.dialect->data);
    s.mapped_at = ferry_say_site(site);
    return s;
}

static finding start(const ferry_access *access, const subject *s, const char *kind)
{
    return (finding){.code = access->code,
                     .name = s->where.variable.name,
                     .kind = kind,
                     .error = ferry_say("%s, %s", s->act.text, kind),
                     .note_place = s->mapped_at};
}

static ferry_words say_update(const subject *s, bool to_device, const char *before)
{
    return ferry_say("put '%s %s%s%s)' before %s", s->dialect->update,
                     to_device ? s->dialect->update_device : s->dialect->update_host, s->section.text,
                     s->dialect->data ? "" : " alloc_if(0) free_if(0)", before);
}

static ferry_words say_clause(const subject *s, const char *clause, ferry_words place)
{
    return ferry_say("use '%s%s)' at %s", clause, s->section.text, place.text);
}

static void explain_unwritten(finding *found, const subject *s)
{
    found->note = ferry_say(s->where.is_mapped ? "it was mapped here without a copy" : "it was allocated here");
    bool only_enters = ferry_directive_has(s->where.variable.site.directive, "enter");
    found->fix = s->where.is_mapped
                     ? say_clause(s, only_enters ? s->dialect->copy_to : s->dialect->copy_both, s->mapped_at)
                     : ferry_say("give it a value, by a copy or in a kernel, before this line");
}

static void explain_other_side_wrote(finding *found, const subject *s, const ferry_cause *cause, bool is_on_device)
{
    bool by_device = cause->kind == FERRY_DEVICE_WROTE;
    found->note_place = cause->code ? ferry_say_code(cause->code) : ferry_say_site(&cause->site);
    found->note = ferry_say("%s wrote it here", !by_device     ? "the host"
                                                : is_on_device ? "another device"
                                                               : "the device");
    if (!s->where.is_mapped)
        found->fix = ferry_say("%s, so that it is copied back when its mapping ends",
                               say_clause(s, s->dialect->copy_both, s->mapped_at).text);
    else if (by_device && is_on_device)
        found->fix = ferry_say("update the host from that device; then %s", say_update(s, true, "the region").text);
    else
        found->fix = say_update(s, is_on_device, is_on_device ? "the region" : "this line");
}

static void explain_copied_stale(finding *found, const subject *s, const ferry_cause *cause, bool is_on_device)
{
    found->note = ferry_say("this copy brought an old value, older than the write at %s",
                            cause->code ? ferry_say_code(cause->code).text : "another copy");
    found->fix = is_on_device
                     ? ferry_say("drop that copy, or %s", say_update(s, false, "the data last leaves the device").text)
                     : ferry_say("drop that copy, or %s", say_update(s, true, "it").text);
}

static void explain_invalid(finding *found, const subject *s, const ferry_cause *cause, bool is_on_device)
{
    if (cause->kind >= FERRY_COPIED_UNWRITTEN)
        found->note_place = ferry_say_site(&cause->site);
    switch (cause->kind) {
    case FERRY_NEVER_WRITTEN:
        explain_unwritten(found, s);
        break;
    case FERRY_HOST_WROTE:
    case FERRY_DEVICE_WROTE:
        explain_other_side_wrote(found, s, cause, is_on_device);
        break;
    case FERRY_COPIED_UNWRITTEN:
        found->note = ferry_say("this copy overwrote it with device memory that nothing had written");
        found->fix = s->where.is_known && s->where.variable.site.directive
                         ? say_clause(s, s->dialect->copy_both, s->mapped_at)
                         : ferry_say("copy back only what the device has written");
        break;
    case FERRY_COPIED_STALE:
        explain_copied_stale(found, s, cause, is_on_device);
        break;
    case FERRY_NOT_REFLECTED:
        found->note = ferry_say("its owner changed it in this loop, or after it");
        found->fix = ferry_say("put '#pragma xmp reflect (%s)%s' before the loop that reads it",
                               s->where.variable.name ? s->where.variable.name : "...", is_on_device ? " acc" : "");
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
    subject s = subject_of(access);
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
    subject s = subject_of(access);
    bool is_gone = s.where.kind == FERRY_GIVEN_BACK;
    finding found = start(access, &s,
                          is_gone             ? "which is no longer on the device"
                          : s.where.is_mapped ? "outside the mapped section"
                                              : "outside the allocation");
    found.note = s.where.is_mapped ? ferry_say("'%s' was mapped here", s.section.text)
                                   : ferry_say("%zu bytes were allocated here",
                                               (size_t)(s.where.variable.end - s.where.variable.begin));
    found.fix = is_gone ? ferry_say("keep it on the device until its last use")
                        : ferry_say("mend the subscript, or widen '%s' at %s", s.section.text, s.mapped_at.text);
    publish(&found, 0);
}

void ferry_report_host_memory(const ferry_access *access, const void *allocator)
{
    subject s = subject_of(access);
    finding found = start(access, &s, "through a pointer to host memory");
    if (s.where.is_mapped) {
        found.note = ferry_say("it was mapped here, but the pointer that leads to it was not attached");
        found.fix =
            ferry_say("map the struct first, and then name the pointer, as in '%ss, s.p[0:n])'", s.dialect->copy_to);
    } else {
        found.note_place = allocator ? ferry_say_code(allocator) : s.mapped_at;
        found.note = ferry_say(allocator          ? "the host allocated it here"
                               : s.where.is_known ? "it was last mapped here"
                                                  : "%s",
                               "");
        found.fix = ferry_say("map what the pointer leads to, as in '%ss.p[0:n])' at %s, or build with -fmanaged",
                              s.dialect->copy_both, ferry_say_site(ferry_events_site()).text);
    }
    if (is_in_grid())
        found.fix = ferry_say("give the kernel memory from 'cudaMalloc' or 'cudaMallocManaged'");
    publish(&found, 0);
}

void ferry_report_device_memory(const ferry_access *access)
{
    subject s = subject_of(access);
    finding found = start(access, &s, "through a pointer to device memory");
    found.note = ferry_say("it was %s here", s.where.is_mapped ? "mapped" : "allocated");
    found.fix = ferry_say("copy the data to the host, and use the host's address");
    publish(&found, 0);
}

void ferry_report_freed(const ferry_access *access)
{
    subject s = subject_of(access);
    finding found = start(access, &s, "freed");
    found.error = ferry_say("the host frees '%s', which is still mapped", s.section.text);
    found.note = ferry_say("it was mapped here");
    found.fix = ferry_say("put '%s %s%s%s)' before this line", s.dialect->exit, s.dialect->release, s.section.text,
                          s.dialect->data ? "" : " alloc_if(0) free_if(1)");
    publish(&found, 0);
}

void ferry_report_owned(const ferry_access *access, const ferry_site *owner, bool is_kernel)
{
    subject s = subject_of(access);
    finding found = start(access, &s, is_kernel ? "which an unfinished kernel owns" : "which an unfinished copy owns");
    found.note_place = ferry_say_site(owner);
    found.note =
        ferry_say("%s, and nothing has waited for it", is_kernel ? "this kernel wrote it" : "the copy started here");
    const char *wait = ferry_dialect_of(owner->directive)->wait;
    if (ferry_directive_has(owner->directive, "ferry_spawn"))
        wait = "_Cilk_sync;";
    else if (!owner->directive && is_kernel)
        wait = "cudaDeviceSynchronize();";
    else if (!owner->directive && owner->function && strncmp(owner->function, "cuda", strlen("cuda")) == 0)
        wait = "cudaStreamSynchronize(stream);";
    found.fix = ferry_say("put '%s' before this line", wait);
    publish(&found, 0);
}

void ferry_report_conflict(const ferry_access *access, ferry_conflict conflict, const void *other)
{
    subject s = subject_of(access);
    bool is_grid = is_in_grid();
    finding found =
        start(access, &s, is_grid ? "and so conflicts with another thread" : "and so conflicts with another iteration");
    const char *name = found.name ? found.name : "...";
    const char *dialect = s.dialect->data ? s.dialect->first_word : "omp";
    found.note_place = ferry_say_code(other);
    found.note = ferry_say("the other %s %s it here", is_grid ? "thread" : "iteration",
                           conflict == FERRY_READ_BEFORE ? "reads" : "writes");
    if (is_grid && conflict == FERRY_BOTH_UPDATE)
        found.fix = ferry_say("update it with an atomic function, such as 'atomicAdd'");
    else if (is_grid)
        found.fix =
            ferry_say("give each thread its own element, or within a block put '__syncthreads();' between the two");
    else if (conflict == FERRY_BOTH_UPDATE)
        found.fix = ferry_say("add 'reduction(OPERATOR:%s)' to the loop, or put '#pragma %s atomic' before this line",
                              s.section.text, dialect);
    else if (conflict == FERRY_BOTH_WRITE)
        found.fix = ferry_say("add 'private(%s)' to the loop, or give each iteration its own element", s.section.text);
    else
        found.fix = ferry_say("write to a second array instead of '%s', or run this loop sequentially", name);
    publish(&found, 0);
}
