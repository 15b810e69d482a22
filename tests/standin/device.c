/* The process that stands in for one GPU. It answers the driver's requests until the driver goes away. */
#include "grid.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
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

void standin_fault(CUresult result, const char *reason)
{
    dprintf(STDERR_FILENO, "CUDA stand-in: block %u, thread %u: %s\n", blockIdx.x, threadIdx.x, reason);
    answer((struct standin_reply){.result = result});
    _exit(EXIT_FAILURE);
}

/* Kernels are compiled so that a misaligned access is an illegal instruction. */
static void report_signal(int number, siginfo_t *details, void *context)
{
    (void)context;
    if (number == SIGILL || number == SIGTRAP)
        standin_fault(CUDA_ERROR_MISALIGNED_ADDRESS, "an access is misaligned");
    if (number == SIGFPE)
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "an integer division is undefined");
    char reason[128];
    snprintf(reason, sizeof reason, "address %p is not in this device's memory", details->si_addr);
    standin_fault(CUDA_ERROR_ILLEGAL_ADDRESS, reason);
}

static void catch_faults(void)
{
    static char stack[256 << 10];
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i], &(struct sigaction){.sa_sigaction = report_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  NULL);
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

/* The file stays open, because the loader takes a name that it has seen for the same object. */
static struct standin_reply load(const void *object, size_t bytes)
{
    int file = memfd_create("module", 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (file < 0 || write(file, object, bytes) != (ssize_t)bytes)
        return (struct standin_reply){.result = CUDA_ERROR_OUT_OF_MEMORY};
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module)
        fprintf(stderr, "CUDA stand-in: %s\n", dlerror());
    return (struct standin_reply){.result = module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE, .module = module};
}

static struct standin_reply find(void *module, const char *name)
{
    char symbol[STANDIN_MAX_ARGUMENT_BYTES + 32];
    snprintf(symbol, sizeof symbol, "standin_kernel_%s", name);
    const struct standin_kernel *kernel = dlsym(module, symbol);
    return kernel ? (struct standin_reply){.kernel = *kernel} : (struct standin_reply){.result = CUDA_ERROR_NOT_FOUND};
}

struct segment {
    void *address;
    size_t bytes;
};

static int measure_segment(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct segment *segment = data;
    for (int i = 0; object->dlpi_tls_data == segment->address && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            segment->bytes = object->dlpi_phdr[i].p_memsz;
    }
    return 0;
}

static void launch(const struct standin_request *request, const void *argument)
{
    struct segment shared = {0};
    if (dlinfo(request->module, RTLD_DI_TLS_DATA, &shared.address) != 0 || !shared.address)
        standin_fault(CUDA_ERROR_LAUNCH_FAILED, "the module has no storage for shared variables");
    dl_iterate_phdr(measure_segment, &shared);
    standin_run_grid(request, argument, shared.address, shared.bytes);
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
        return load(request->address, request->bytes);
    case STANDIN_FIND:
        return find(request->module, payload);
    case STANDIN_LAUNCH:
        launch(request, payload);
        break;
    }
    return (struct standin_reply){.result = CUDA_SUCCESS};
}

int main(void)
{
    static _Alignas(64) char payload[STANDIN_MAX_ARGUMENT_BYTES];
    struct standin_request request;
    struct iovec parts[] = {{&request, sizeof request}, {payload, sizeof payload}};
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch_driver, NULL);
    catch_faults();
    while (readv(STANDIN_SOCKET_FD, parts, 2) >= (ssize_t)sizeof request)
        answer(serve(&request, payload));
    return EXIT_SUCCESS;
}
