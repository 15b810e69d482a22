/* The process that stands in for one GPU. It answers the driver's requests until the driver goes away. */
#include "machine.h"
#include "module.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static void answer(struct standin_reply reply)
{
    send(STANDIN_SOCKET_FD, &reply, sizeof reply, MSG_NOSIGNAL);
}

static void print_place(void)
{
    const struct instruction *in = launch.instruction;
    struct standin_dim3 block = launch.warp->block->index;
    const char *file =
        (unsigned)in->source_file < MAX_SOURCE_FILES ? launch.kernel->module->source_files[in->source_file] : NULL;
    dprintf(STDERR_FILENO, "    in %s, block (%u, %u, %u), warp %u, at: %.*s\n", in->function->name, block.x, block.y,
            block.z, launch.warp->first_thread / WARP, (int)strcspn(in->text, "\n"), in->text);
    if (file)
        dprintf(STDERR_FILENO, "    from line %d of %s\n", in->source_line, file);
}

void fault(CUresult result, const char *format, ...)
{
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fflush(stdout);
    dprintf(STDERR_FILENO, "CUDA stand-in: %s\n", reason);
    if (launch.warp)
        print_place();
    answer((struct standin_reply){.result = result});
    _exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t bytes)
{
    void *memory = calloc(count, bytes);
    if (!memory)
        fault(CUDA_ERROR_OUT_OF_MEMORY, "the executor is out of memory");
    return memory;
}

static void report_signal(int number, siginfo_t *details, void *context)
{
    (void)number, (void)context;
    fault(CUDA_ERROR_ILLEGAL_ADDRESS, "address %p is not in this device's memory", details->si_addr);
}

static void catch_faults(void)
{
    struct sigaction action = {.sa_sigaction = report_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
}

/* A kernel that never ends must not outlive the program that launched it. */
static void *watch_driver(void *unused)
{
    (void)unused;
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = STANDIN_SOCKET_FD, .events = POLLRDHUP}, 1, -1));
    _exit(EXIT_SUCCESS);
}

static CUresult protect(void *address, size_t bytes, int protection)
{
    return mprotect(address, bytes, protection) == 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult map_memory(char *base)
{
    if (mmap(base, STANDIN_SPACE, PROT_NONE, MAP_SHARED | MAP_FIXED_NOREPLACE, STANDIN_MEMORY_FD, 0) != base)
        return CUDA_ERROR_OUT_OF_MEMORY;
    return protect(base + STANDIN_DEVICE_SPACE, STANDIN_SPACE - STANDIN_DEVICE_SPACE, PROT_READ | PROT_WRITE);
}

static struct standin_reply find(struct module *module, const char *name)
{
    const struct kernel *kernel = decode_kernel(module, name);
    return kernel ? (struct standin_reply){.kernel = kernel->facts}
                  : (struct standin_reply){.result = CUDA_ERROR_NOT_FOUND};
}

static struct standin_reply serve(const struct standin_request *request, const char *payload)
{
    switch (request->verb) {
    case STANDIN_MAP:
        return (struct standin_reply){.result = map_memory(request->address)};
    case STANDIN_ALLOW:
        return (struct standin_reply){.result = protect(request->address, request->bytes, PROT_READ | PROT_WRITE)};
    case STANDIN_FORBID:
        return (struct standin_reply){.result = protect(request->address, request->bytes, PROT_NONE)};
    case STANDIN_IMPORT:
        if (!standin_map_foreign(&request->foreign, request->address, request->bytes))
            return (struct standin_reply){.result = CUDA_ERROR_MAP_FAILED};
        break;
    case STANDIN_LOAD:
        return (struct standin_reply){.module = load_module(request->address)};
    case STANDIN_FIND:
        return find(request->module, payload);
    case STANDIN_LAUNCH:
        return (struct standin_reply){.counts = run_grid(&request->launch, payload)};
    }
    return (struct standin_reply){.result = CUDA_SUCCESS};
}

int main(void)
{
    static char payload[STANDIN_MAX_ARGUMENT_BYTES];
    struct standin_request request;
    struct iovec parts[] = {{&request, sizeof request}, {payload, sizeof payload}};
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch_driver, NULL);
    catch_faults();
    while (readv(STANDIN_SOCKET_FD, parts, 2) >= (ssize_t)sizeof request)
        answer(serve(&request, payload));
    return EXIT_SUCCESS;
}
