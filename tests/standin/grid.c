/* Blocks run in turn, with a fiber for each thread. A fiber runs until it ends or has to wait. Successive blocks take
 * their threads in opposite orders, so that a missing barrier shows whichever way the data flows. */
#include "grid.h"

#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { WARP = 32, STACK_BYTES = 640 << 10, GUARD_BYTES = 64 << 10, STACK_STAGGER = 64 };

enum state { READY, AT_BARRIER, AT_SHUFFLE, ENDED };

static struct fiber {
    enum state state;
    int site;
    unsigned mask;
    int source; /* the thread whose value a shuffle takes */
    unsigned long long given, taken;
    struct standin_dim3 index;
    jmp_buf context;
} fibers[STANDIN_MAX_THREADS];

struct standin_dim3 threadIdx, blockIdx, blockDim, gridDim;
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

unsigned long long standin_shuffle_down(unsigned mask, unsigned long long value, unsigned delta, int width)
{
    int thread = (int)(current - fibers);
    if (!(mask >> thread % WARP & 1))
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "a thread is missing from the mask of its own shuffle");
    if (width < 1 || width > WARP || (width & (width - 1)))
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "a shuffle's width is not a power of two up to 32");
    current->mask = mask;
    current->given = value;
    current->source = delta < (unsigned)(width - thread % width) ? thread + (int)delta : thread;
    suspend(AT_SHUFFLE);
    return current->taken;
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

/* Completes the shuffle of `lanes`. Reading any other lane gives an undefined value. */
static void exchange(int first, unsigned lanes, unsigned mask)
{
    for (int lane = 0; lane < WARP; lane++) {
        struct fiber *fiber = &fibers[first + lane];
        if (!(lanes >> lane & 1))
            continue;
        if (fiber->mask != mask)
            standin_fault(CUDA_ERROR_LAUNCH_FAILED, "the threads of a shuffle disagree about its mask");
        if (lanes >> (fiber->source - first) & 1)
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

/* Called when no thread can run. */
static void release_barrier(void)
{
    unsigned long long any = 0;
    for (int i = 0; i < thread_count; i++) {
        if (fibers[i].state == AT_SHUFFLE)
            standin_fault(CUDA_ERROR_LAUNCH_FAILED, "divergent shuffle: a thread in its mask does not reach it");
        if (fibers[i].state != AT_BARRIER || fibers[i].site != fibers[0].site)
            standin_fault(CUDA_ERROR_LAUNCH_FAILED, "divergent barrier: only a part of the block reaches it");
        any |= fibers[i].given;
    }
    for (int i = 0; i < thread_count; i++) {
        fibers[i].taken = any;
        fibers[i].state = READY;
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
        run_block(backwards);
        backwards = !backwards;
    }
}
