/* Blocks run in turn, with a fiber for each thread. A fiber runs until it ends or has to wait. Successive blocks take
 * their threads in opposite orders, so that a missing barrier shows whichever way the data flows. */
#include "grid.h"

#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    WARP = 32,
    STACK_BYTES = 640 << 10,
    GUARD_BYTES = 64 << 10,
    STACK_STAGGER = 64,
    SHARED_GUARD_BYTES = 256,
    BALLOT = -1
};

enum state { READY, AT_BARRIER, AT_SHUFFLE, ENDED };

static struct fiber {
    enum state state;
    int site;
    unsigned mask;
    int source; /* the thread whose value a shuffle takes, or BALLOT */
    unsigned long long given, taken;
    struct standin_dim3 index;
    jmp_buf context;
} fibers[STANDIN_MAX_THREADS];

struct standin_dim3 threadIdx, blockIdx, blockDim, gridDim;
_Thread_local _Alignas(64) unsigned char standin_dynamic_shared[STANDIN_OPT_IN_SHARED_BYTES + SHARED_GUARD_BYTES];
static jmp_buf scheduler;
static struct fiber *current;
static int fibers_made, thread_count;
static void (*kernel_run)(const void *argument);
static const void *kernel_argument;

/* ---- Fibers. swapcontext makes a system call, so it only starts them. ---- */

static void suspend(enum state state)
{
    current->state = state;
    if (!_setjmp(current->context))
        _longjmp(scheduler, 1);
}

static void resume(struct fiber *fiber)
{
    current = fiber;
    threadIdx = fiber->index;
    if (!_setjmp(scheduler))
        _longjmp(fiber->context, 1);
}

static void fiber_main(void)
{
    for (;;) {
        suspend(ENDED);
        kernel_run(kernel_argument);
    }
}

static void make_fiber(void)
{
    static ucontext_t start;
    char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE) != 0 || getcontext(&start) != 0)
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "there is no memory for a thread's stack");
    /* Staggered, or the tops of all stacks would compete for the same cache lines. */
    start.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - (size_t)fibers_made * STACK_STAGGER};
    makecontext(&start, fiber_main, 0);
    current = &fibers[fibers_made++];
    if (!_setjmp(scheduler))
        setcontext(&start);
}

/* ---- What kernels call ---- */

int standin_barrier(int site, int predicate)
{
    current->site = site;
    current->given = predicate != 0;
    suspend(AT_BARRIER);
    return (int)current->taken;
}

static unsigned long long meet_warp(unsigned mask, unsigned long long value, int source)
{
    if (!(mask >> (current - fibers) % WARP & 1))
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "a thread is missing from the mask of its own shuffle");
    current->mask = mask;
    current->given = value;
    current->source = source;
    suspend(AT_SHUFFLE);
    return current->taken;
}

static int source_of(enum standin_shuffle kind, int thread, unsigned operand, int width)
{
    int place = thread % width;
    int partner = thread ^ (int)(operand % WARP);
    switch (kind) {
    case STANDIN_INDEXED:
        return thread - place + (int)(operand % (unsigned)width);
    case STANDIN_UP:
        return operand <= (unsigned)place ? thread - (int)operand : thread;
    case STANDIN_DOWN:
        return operand < (unsigned)(width - place) ? thread + (int)operand : thread;
    default: /* it may reach earlier groups of `width`, but not later ones */
        return partner < thread - place + width ? partner : thread;
    }
}

unsigned long long standin_shuffle(enum standin_shuffle kind, unsigned mask, unsigned long long value, unsigned operand,
                                   int width)
{
    if (width < 1 || width > WARP || (width & (width - 1)))
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "a shuffle's width is not a power of two up to 32");
    return meet_warp(mask, value, source_of(kind, (int)(current - fibers), operand, width));
}

unsigned standin_ballot(unsigned mask, int predicate)
{
    return (unsigned)meet_warp(mask, predicate != 0, BALLOT);
}

void standin_yield(void)
{
    suspend(READY);
}

void standin_trap(void)
{
    standin_fault(CUDA_ERROR_LAUNCH_FAILED, "the kernel called __trap");
}

/* ---- Scheduling ---- */

static unsigned lanes_in(int first, enum state state)
{
    unsigned lanes = 0;
    for (int lane = 0; lane < WARP; lane++)
        lanes |= (unsigned)((first + lane < thread_count ? fibers[first + lane].state : ENDED) == state) << lane;
    return lanes;
}

unsigned standin_live_lanes(void)
{
    return ~lanes_in((int)(current - fibers) / WARP * WARP, ENDED);
}

/* Completes the shuffle of `lanes`. Reading any other lane gives an undefined value. */
static void exchange(int first, unsigned lanes, unsigned mask)
{
    unsigned votes = 0;
    for (int lane = 0; lane < WARP; lane++)
        votes |= (unsigned)(fibers[first + lane].given & 1) << lane;
    for (int lane = 0; lane < WARP; lane++) {
        struct fiber *fiber = &fibers[first + lane];
        if (!(lanes >> lane & 1))
            continue;
        if (fiber->mask != mask)
            standin_fault(CUDA_ERROR_LAUNCH_FAILED, "the threads of a shuffle disagree about its mask");
        if (fiber->source == BALLOT)
            fiber->taken = votes & lanes;
        else if (lanes >> (fiber->source - first) & 1)
            fiber->taken = fibers[fiber->source].given;
        else
            memset(&fiber->taken, STANDIN_GARBAGE, sizeof fiber->taken);
        fiber->state = READY;
    }
}

/* A shuffle waits for each lane in its mask that has not ended. */
static void release_shuffles(int first)
{
    unsigned waiting = lanes_in(first, AT_SHUFFLE);
    unsigned alive = waiting ? ~lanes_in(first, ENDED) : 0;
    while (waiting) {
        unsigned mask = fibers[first + __builtin_ctz(waiting)].mask;
        if ((mask & alive & ~waiting) == 0)
            exchange(first, mask & alive, mask);
        waiting &= ~mask;
    }
}

/* Called when no thread can run. Threads that have ended do not count. */
static void release_barrier(void)
{
    unsigned long long count = 0;
    const struct fiber *first = NULL;
    for (const struct fiber *fiber = fibers; fiber < fibers + thread_count; fiber++) {
        if (fiber->state == AT_SHUFFLE)
            standin_fault(CUDA_ERROR_LAUNCH_FAILED, "divergent shuffle: a thread in its mask does not reach it");
        if (fiber->state == ENDED)
            continue;
        first = first ? first : fiber;
        if (fiber->site != first->site)
            standin_fault(CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: only a part of the block reaches it");
        count += fiber->given;
    }
    for (struct fiber *fiber = fibers; fiber < fibers + thread_count; fiber++) {
        fiber->taken = count;
        fiber->state = fiber->state == ENDED ? ENDED : READY;
    }
}

static void run_block(bool backwards)
{
    for (int i = 0; i < thread_count; i++)
        fibers[i].state = READY;
    for (int alive = thread_count; alive > 0;) {
        bool any_ran = false;
        bool any_shuffles = false;
        for (int i = 0; i < thread_count; i++) {
            struct fiber *fiber = &fibers[backwards ? thread_count - 1 - i : i];
            if (fiber->state == READY) {
                resume(fiber);
                any_ran = true;
                alive -= fiber->state == ENDED;
            }
            any_shuffles |= fiber->state == AT_SHUFFLE;
        }
        for (int first = 0; any_shuffles && first < thread_count; first += WARP)
            release_shuffles(first);
        if (!any_ran)
            release_barrier();
    }
}

static struct standin_dim3 index_in(struct standin_dim3 shape, size_t flat)
{
    return (struct standin_dim3){flat % shape.x, flat / shape.x % shape.y, flat / shape.x / shape.y};
}

static void check_shared_guard(size_t used_bytes)
{
    for (size_t i = 0; i < SHARED_GUARD_BYTES; i++) {
        if (standin_dynamic_shared[used_bytes + i] != STANDIN_GARBAGE)
            standin_fault(CUDA_ERROR_ILLEGAL_ADDRESS, "a block wrote past its dynamic shared memory");
    }
}

void standin_run_grid(const struct standin_request *launch, const void *argument, void *shared, size_t shared_bytes)
{
    static bool backwards;
    kernel_run = launch->kernel.run;
    kernel_argument = argument;
    gridDim = launch->grid;
    blockDim = launch->block;
    thread_count = (int)(blockDim.x * blockDim.y * blockDim.z);
    while (fibers_made < thread_count)
        make_fiber();
    for (int i = 0; i < thread_count; i++)
        fibers[i].index = index_in(blockDim, (size_t)i);
    for (size_t block = 0; block < (size_t)gridDim.x * gridDim.y * gridDim.z; block++) {
        blockIdx = index_in(gridDim, block);
        memset(shared, STANDIN_GARBAGE, shared_bytes);
        memset(standin_dynamic_shared, STANDIN_GARBAGE, launch->shared_bytes + SHARED_GUARD_BYTES);
        run_block(backwards);
        check_shared_guard(launch->shared_bytes);
        backwards = !backwards;
    }
}
