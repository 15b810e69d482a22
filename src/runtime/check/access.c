/* access.c: the closer look at a load or a store whose state was not the expected one. */
#include "check/access.h"

#include "check/conflicts.h"
#include "check/host_memory.h"
#include "check/ownership.h"
#include "check/repeats.h"
#include "check/validity.h"
#include "device/segments.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARGUMENTS_AT = 128, MOST_RUNS = 16 };

/* It lies before the copy of the arguments that the gangs get. */
typedef struct launch_context {
    ferry_cpu_code *cpu, *cpu_finish;
    ferry_site site;
    uintptr_t launcher; /* a frame on the main thread's stack, or 0 */
    size_t argument_bytes;
    _Atomic ferry_search search;
    ferry_repeat *repeat;
    const void *owner; /* of the shared memory that it writes */
} launch_context;
_Static_assert(sizeof(launch_context) <= ARGUMENTS_AT, "the context fits before the arguments");

typedef struct thread_state {
    launch_context *launch; /* null on the host */
    uintptr_t stack_top;    /* of the gang */
    uintptr_t scratch, scratch_bytes;
    ferry_stretch harmless; /* unmapped memory that the gang has used */
    int run_count;
    struct {
        uintptr_t begin, end;
    } runs[MOST_RUNS]; /* of shared memory that the gang has written; later ones are left out */
    int exclusive;
} thread_state;

_Thread_local uint32_t ferry_checker_expected;
static _Thread_local thread_state this_thread;
static atomic_int running_launches;

/* ---- Launches ---- */

static launch_context *context_of(const void *arguments)
{
    return (launch_context *)((char *)arguments - ARGUMENTS_AT);
}

static void run_as_device(ferry_cpu_code *code, const ferry_frame *frame, int gang, bool searches)
{
    launch_context *launch = context_of(frame);
    thread_state outer = this_thread;
    uint32_t outer_expected = ferry_checker_expected;
    ferry_site outer_site = *ferry_events_site();
    this_thread = (thread_state){.launch = launch,
                                 .stack_top = (uintptr_t)__builtin_frame_address(0),
                                 .scratch = frame->scratch,
                                 .scratch_bytes = frame->gang_stride * (size_t)frame->gangs};
    ferry_events_set_site(&launch->site);
    ferry_checker_expected = searches ? FERRY_EXPECT_NOTHING : FERRY_STATES(FERRY_STATE_DEVICE);
    if (searches)
        ferry_conflicts_step(FERRY_STEP_ITERATION);
    code(frame, gang);
    for (int i = 0; i < this_thread.run_count; i++)
        ferry_ownership_kernel(launch->owner, this_thread.runs[i].begin, this_thread.runs[i].end);
    ferry_events_set_site(&outer_site);
    ferry_checker_expected = outer_expected;
    this_thread = outer;
}

static void run_gang(const void *arguments, int gang)
{
    const launch_context *launch = context_of(arguments);
    ferry_search search = launch->search;
    run_as_device(launch->cpu, arguments, gang,
                  search == FERRY_SEARCH_ALL || (search == FERRY_SEARCH_FIRST_GANG && !gang));
}

/* The finish is always checked, so what it changes does not keep the launch from being known. */
static void run_finish(const void *arguments, int gang)
{
    ferry_repeat_end(context_of(arguments)->repeat);
    run_as_device(context_of(arguments)->cpu_finish, arguments, gang, false);
}

ferry_status ferry_access_launch(ferry_status (*launch)(ferry_queue *, const ferry_dispatch *), ferry_queue *queue,
                                 const ferry_dispatch *dispatch)
{
    void *memory = NULL;
    if (posix_memalign(&memory, ARGUMENTS_AT, ARGUMENTS_AT + dispatch->argument_bytes) != 0)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    launch_context *context = memory;
    ferry_repeat repeat = ferry_repeat_begin(dispatch);
    ferry_search search = repeat.is_known ? FERRY_SEARCH_NONE : ferry_conflicts_begin(dispatch, &repeat);
    *context = (launch_context){.cpu = dispatch->cpu,
                                .cpu_finish = dispatch->cpu_finish,
                                .site = *ferry_events_site(),
                                .launcher = gettid() == getpid() ? (uintptr_t)__builtin_frame_address(0) : 0,
                                .argument_bytes = dispatch->argument_bytes,
                                .search = search,
                                .repeat = &repeat,
                                .owner = ferry_ownership_point_of(queue)};
    ferry_dispatch checked = *dispatch;
    checked.arguments = memcpy((char *)memory + ARGUMENTS_AT, dispatch->arguments, dispatch->argument_bytes);
    checked.cpu = run_gang;
    checked.cpu_finish = dispatch->cpu_finish ? run_finish : NULL;
    if (search == FERRY_SEARCH_ALL)
        checked.threads = 1;
    running_launches++;
    ferry_status status = launch(queue, &checked);
    running_launches--;
    if (search != FERRY_SEARCH_NONE)
        ferry_conflicts_end();
    ferry_repeat_end(&repeat);
    free(memory);
    return status;
}

FERRY_API int ferry_checker_repeats(void)
{
    if (!this_thread.launch)
        return 0;
    this_thread.launch->repeat->was_asked = true;
    return this_thread.launch->repeat->is_known;
}

static bool is_searching(void)
{
    return ferry_checker_expected == FERRY_EXPECT_NOTHING;
}

static void stop_searching(void)
{
    ferry_conflicts_step(FERRY_STEP_LOOP_END);
    ferry_checker_expected = FERRY_STATES(FERRY_STATE_DEVICE);
    this_thread.launch->search = FERRY_SEARCH_NONE;
}

void ferry_checker_take_step(long step)
{
    if (!is_searching())
        return;
    if (step % FERRY_STEPS >= FERRY_STEP_ATOMIC)
        ferry_conflicts_lock((int)(step % FERRY_STEPS), (uint64_t)step / FERRY_STEPS);
    else if (step == FERRY_STEP_EXCLUSIVE || step == FERRY_STEP_EXCLUSIVE_END)
        this_thread.exclusive += step == FERRY_STEP_EXCLUSIVE ? 1 : -1;
    else
        ferry_conflicts_step(step);
}

FERRY_API void ferry_checker_share(const char *name, const void *variable, ferry_size bytes)
{
    if (is_searching())
        ferry_conflicts_share(name, (uintptr_t)variable, bytes);
}

/* A kernel that orders its accesses by hand is beyond the search. */
void ferry_checker_fence(void)
{
    if (is_searching())
        stop_searching();
}

/* ---- Accesses ---- */

/* An aggregate may hold padding, which nothing writes; to its copy, an unset member is the same. */
static void check_read(const ferry_access *access)
{
    uintptr_t at = access->address;
    uintptr_t end = at + access->bytes;
    if (ferry_shadow_find(at, end, FERRY_STATE_INVALID) == end || ferry_is_reported(access->code))
        return;
    ferry_validity_settle(at, end);
    if (access->bytes == sizeof(void *))
        ferry_validity_settle_pointer(at);
    for (uintptr_t stop = 0; (stop = ferry_shadow_invalid_run(&at, end)) > at; at = stop) {
        ferry_cause_kind kind = ferry_cause_at(at)->kind;
        bool may_be_padding = (kind == FERRY_NEVER_WRITTEN || kind == FERRY_COPIED_UNWRITTEN) &&
                              stop - at < access->bytes && (stop - at < FERRY_SCALAR_BYTES || access->is_of_structs);
        if (may_be_padding)
            continue;
        ferry_access part = *access;
        part.address = access->bytes > FERRY_SCALAR_BYTES ? at : access->address;
        ferry_report_invalid(&part, at);
        return;
    }
}

static void check_value(const ferry_access *access)
{
    ferry_cause_kind kind = access->is_on_device ? FERRY_DEVICE_WROTE : FERRY_HOST_WROTE;
    if (access->is_write)
        ferry_validity_write(access->address, access->address + access->bytes,
                             &(ferry_cause){.kind = kind,
                                            .code = access->code,
                                            .site = access->is_on_device ? *ferry_events_site() : (ferry_site){0}});
    else
        check_read(access);
}

static bool is_open_to_kernels(uintptr_t address)
{
    unsigned state = *ferry_state_of(address);
    if (state & FERRY_STATE_EDGE)
        return ferry_whereabouts_of(address).kind == FERRY_ON_DEVICE;
    return state & FERRY_STATE_DEVICE;
}

static void add_run(thread_state *thread, uintptr_t begin, uintptr_t end)
{
    int i = 0;
    while (i < thread->run_count && (begin > thread->runs[i].end || end < thread->runs[i].begin))
        i++;
    if (i == MOST_RUNS)
        return;
    bool is_new = i == thread->run_count;
    thread->run_count += is_new;
    if (is_new || begin < thread->runs[i].begin)
        thread->runs[i].begin = begin;
    if (is_new || end > thread->runs[i].end)
        thread->runs[i].end = end;
}

/* The device uses memory that is not its own. Returns whether it is the program's, which the two sides share. */
static bool check_stray(const ferry_access *access, thread_state *thread)
{
    uintptr_t address = access->address;
    if (ferry_shared_holds((void *)address)) {
        if (access->is_write)
            add_run(thread, address, address + access->bytes);
        return true;
    }
    if (address >= thread->harmless.begin && address < thread->harmless.end)
        return thread->harmless.is_hosts;
    if (ferry_is_reported(access->code))
        return false;
    ferry_whereabouts where = ferry_whereabouts_of(address);
    if (where.kind == FERRY_BESIDE || where.kind == FERRY_GIVEN_BACK) {
        ferry_report_outside(access);
        return false;
    }
    ferry_stretch stretch = ferry_host_memory_at(address, thread->launch->launcher);
    if ((stretch.is_hosts || where.is_mapped) && !ferry_memory_is_unified) {
        ferry_report_host_memory(access, stretch.allocator);
        return false;
    }
    thread->harmless = (ferry_stretch){.begin = stretch.begin > where.begin ? stretch.begin : where.begin,
                                       .end = stretch.end < where.end ? stretch.end : where.end,
                                       .is_hosts = stretch.is_hosts};
    return stretch.is_hosts;
}

/* The atomics of directives announce themselves. Others are left out, since CUDA programs mix them with plain loads on
 * purpose. */
static void search(const ferry_access *access, unsigned how, const thread_state *thread)
{
    if (!thread->exclusive && (!(how & FERRY_ACCESS_ATOMIC) || ferry_conflicts_in_atomic()) &&
        !ferry_conflicts_access(access))
        stop_searching();
}

static void check_on_device(ferry_access *access, unsigned how, thread_state *thread)
{
    uintptr_t address = access->address;
    uintptr_t last = address + access->bytes - 1;
    bool is_on_stack = address < thread->stack_top && address > (uintptr_t)__builtin_frame_address(0);
    bool is_gangs_own = is_on_stack || address - thread->scratch < thread->scratch_bytes;
    if (is_gangs_own && is_searching() && (access->local = ferry_conflicts_shared(address)))
        search(access, how, thread);
    if (is_on_stack)
        return;
    if (address - (uintptr_t)thread->launch < ARGUMENTS_AT + thread->launch->argument_bytes)
        return;
    bool starts_inside = is_open_to_kernels(address);
    if (!starts_inside || !is_open_to_kernels(last)) {
        access->address = starts_inside ? last : address;
        if (check_stray(access, thread) && is_searching())
            search(access, how, thread);
        return;
    }
    if (is_searching() && !is_gangs_own)
        search(access, how, thread);
    /* A write to a part of a granule outdates the host's copy, yet leaves the device's state as it was. */
    ferry_repeat *repeat = thread->launch->repeat;
    if (access->is_write && !repeat->is_inconclusive &&
        ((*ferry_state_of(address) | *ferry_state_of(last)) & FERRY_STATE_TWINNED))
        repeat->is_inconclusive = true;
    check_value(access);
}

/* Threads that a kernel starts itself are known only by the memory that they use. */
static void check_on_host(ferry_access *access, unsigned how)
{
    if (*ferry_state_of(access->address) & FERRY_STATE_DEVICE) {
        access->is_on_device = running_launches || (how & FERRY_ACCESS_ANYWHERE) || ferry_memory_is_unified;
        if (access->is_on_device)
            check_value(access);
        else if (!ferry_is_reported(access->code))
            ferry_report_device_memory(access);
        return;
    }
    if (running_launches && ferry_shared_holds((void *)access->address))
        return;
    uintptr_t end = access->address + access->bytes;
    if (ferry_shadow_find(access->address, end, FERRY_STATE_OWNED | (access->is_write ? FERRY_STATE_TWINNED : 0)) < end)
        ferry_ownership_check(access);
    check_value(access);
}

void ferry_checker_access(const volatile void *address, size_t bytes, unsigned how, const void *code)
{
    if (!ferry_checking || !bytes)
        return;
    thread_state *thread = &this_thread;
    for (unsigned part = FERRY_ACCESS_READ; part <= FERRY_ACCESS_WRITE; part *= 2) {
        ferry_access access = {.address = (uintptr_t)address,
                               .bytes = bytes,
                               .is_write = part == FERRY_ACCESS_WRITE,
                               .is_on_device = thread->launch != NULL,
                               .is_of_structs = how & FERRY_ACCESS_STRUCT,
                               .code = code};
        if ((how & part) && thread->launch)
            check_on_device(&access, how, thread);
        else if (how & part)
            check_on_host(&access, how);
    }
}

/* ---- The heap ---- */

void ferry_checker_obtained(const void *memory, size_t bytes, const void *code)
{
    if (!ferry_checking || !memory || !bytes)
        return;
    if (this_thread.launch || running_launches)
        ferry_host_memory_remove((uintptr_t)memory);
    else
        ferry_host_memory_add((uintptr_t)memory, bytes, code);
}

bool ferry_checker_freeing(const void *memory, size_t bytes, bool may_keep, const void *code)
{
    if (!ferry_checking || !memory)
        return false;
    ferry_access access = {.address = (uintptr_t)memory, .bytes = bytes, .is_write = true, .code = code};
    ferry_ownership_check(&access);
    access.address = ferry_places_lose_host(access.address, access.address + bytes);
    if (access.address)
        ferry_report_freed(&access);
    else if (may_keep)
        return ferry_host_memory_quarantine((uintptr_t)memory, code);
    ferry_host_memory_remove((uintptr_t)memory);
    return false;
}
