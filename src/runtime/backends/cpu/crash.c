/* crash.c: names the region or the CUDA kernel in which a CPU device crashed. The signal then takes its usual course.
 */
#include "backends/cpu/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SIGNAL_STACK_BYTES = 256 << 10 };

static struct fault {
    int number;
    const char *cause;
    struct sigaction earlier;
} faults[] = {
    {.number = SIGSEGV, .cause = "invalid memory access"},
    {.number = SIGBUS, .cause = "bus error"},
    {.number = SIGFPE, .cause = "arithmetic fault, such as an integer division by zero"},
    {.number = SIGILL, .cause = "illegal instruction or trap"},
};
static pthread_key_t signal_stack;

/* Traps lie in the kernel's half of the address space, each in the middle of a slot. */
enum { TRAPS = 256, TRAP_SLOT_BITS = 36 };
static const uintptr_t first_trap_slot = 0xffffa00000000000;
static _Atomic(const char *) trap_names[TRAPS];

uintptr_t ferry_cpu_trap_address(const char *name)
{
    static atomic_uint next;
    uintptr_t slot = next++ % TRAPS;
    trap_names[slot] = name;
    return first_trap_slot + ((2 * slot + 1) << (TRAP_SLOT_BITS - 1));
}

static const char *trap_name(const void *address)
{
    uintptr_t slot = ((uintptr_t)address - first_trap_slot) >> TRAP_SLOT_BITS;
    return slot < TRAPS ? trap_names[slot] : NULL;
}

static void explain(const ferry_site *site, const struct fault *fault, const void *address)
{
    static atomic_flag explained = ATOMIC_FLAG_INIT;
    static atomic_bool is_written;
    if (atomic_flag_test_and_set(&explained)) {
        while (!is_written) /* the thread that crashed first must get its message out */
            sched_yield();
        return;
    }
    char where[48] = "";
    if (fault->number == SIGSEGV || fault->number == SIGBUS)
        snprintf(where, sizeof where, " at address 0x%lx", (unsigned long)address);
    char text[1024];
    const char *pointer = fault->number == SIGSEGV ? trap_name(address) : NULL;
    if (pointer)
        snprintf(text, sizeof text,
                 "ferry: %s:%d: error: the region follows '%s', which points to host memory: its data is not present "
                 "on the device, or the pointer is not attached\n",
                 site->file, site->line, pointer);
    else if (site->function && !site->directive)
        snprintf(text, sizeof text, "ferry: %s:%d: error: the kernel '%s' crashed: %s%s\n", site->file, site->line,
                 site->function, fault->cause, where);
    else
        snprintf(text, sizeof text, "ferry: %s:%d: error: the region crashed on the sim device: %s%s\n", site->file,
                 site->line, fault->cause, where);
    /* A trap is no sign of damaged memory, but the thread that holds the stream may be waiting for this one. */
    if (pointer && ftrylockfile(stdout) == 0)
        fflush(stdout);
    (void)!write(STDERR_FILENO, text, strlen(text));
    if (pointer)
        _exit(1);
    is_written = true;
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    const struct fault *fault = faults;
    while (fault->number != number)
        fault++;
    const ferry_site *site = ferry_cpu_running_site();
    if (site)
        explain(site, fault, details->si_addr);
    if (fault->earlier.sa_handler == SIG_DFL || fault->earlier.sa_handler == SIG_IGN) {
        sigaction(number, &fault->earlier, NULL);
        if (details->si_code <= 0) /* it was sent, so it will not recur by itself */
            raise(number);
    } else if (fault->earlier.sa_flags & SA_SIGINFO) {
        fault->earlier.sa_sigaction(number, details, context);
    } else {
        fault->earlier.sa_handler(number);
    }
}

static void drop_signal_stack(void *memory)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(memory);
}

static void install(void)
{
    pthread_key_create(&signal_stack, drop_signal_stack);
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i].number, &action, &faults[i].earlier);
}

void ferry_cpu_watch_for_crashes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local bool is_watched;
    if (is_watched)
        return;
    is_watched = true;
    pthread_once(&once, install);

    /* After runaway recursion, the thread's own stack has no room for the handler. */
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    stack = (stack_t){.ss_sp = malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    pthread_setspecific(signal_stack, stack.ss_sp);
    if (stack.ss_sp)
        sigaltstack(&stack, NULL);
}
