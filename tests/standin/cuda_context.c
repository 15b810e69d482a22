/* The stand-in's devices and contexts. These variables change what it pretends to be:
 *   STANDIN_DEVICES         how many devices there are (1)
 *   STANDIN_ARCHITECTURE    their compute capability, as 10 * major + minor (80)
 *   STANDIN_DRIVER_VERSION  as cuDriverGetVersion gives it (12000)
 *   STANDIN_PEER_ACCESS     whether they can reach each other's memory (1)
 *   STANDIN_CONCURRENT      whether the host may use managed memory while kernels run (1)
 *   STANDIN_FAILING_KERNEL  which launch faults, counted from 1 (none)
 *   STANDIN_IDLE            if set, kernels are launched but do not run
 *   STANDIN_LOG             if set, each call that works in a context is named on standard error
 *   STANDIN_COUNTS          a file that gets a line of counts for each launch (none)
 *   STANDIN_INIT_RESULT     what cuInit returns (0) */
#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_DEPTH = 16, FIRST_STACK_BYTES = 1 << 10, MAX_STACK_BYTES = 512 << 10 };

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static int device_count; /* 0 until cuInit */
static pid_t initialised_in;
static struct CUctx_st contexts[STANDIN_MAX_DEVICES];
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

static int setting(const char *name, int otherwise)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : otherwise;
}

int standin_architecture(void)
{
    return setting("STANDIN_ARCHITECTURE", 80);
}

bool standin_has_peer_access(void)
{
    return setting("STANDIN_PEER_ACCESS", 1);
}

bool standin_shares_concurrently(void)
{
    return setting("STANDIN_CONCURRENT", 1);
}

CUresult standin_refuse(CUresult result, const char *reason)
{
    fprintf(stderr, "CUDA stand-in: %s\n", reason);
    return result;
}

int standin_lock(const char *function)
{
    if (getenv("STANDIN_LOG"))
        fprintf(stderr, "%s\n", function);
    if (pthread_mutex_lock(&lock) != 0) {
        standin_refuse(CUDA_ERROR_INVALID_VALUE, "a host function called the driver");
        abort();
    }
    return 1;
}

void standin_unlock(const int *locked)
{
    (void)locked;
    pthread_mutex_unlock(&lock);
}

/* ---- Errors ---- */

CUresult cuGetErrorName(CUresult result, const char **out)
{
    static const struct {
        const char *name;
        CUresult value;
    } constants[] = {
#define FERRY_CUDA_CONSTANT(name, value) {#name, value},
#include "backends/cuda/constants.h"
        {"CUDA_ERROR_ASSERT", STANDIN_ASSERT},
        {"CUDA_ERROR_INVALID_ADDRESS_SPACE", STANDIN_INVALID_ADDRESS_SPACE},
    };
    *out = NULL;
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        if (constants[i].value == result && strncmp(constants[i].name, "CUDA_", strlen("CUDA_")) == 0)
            *out = constants[i].name;
    }
    return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult result, const char **out)
{
    STANDIN_TRY(cuGetErrorName(result, out));
    *out = "reported by the stand-in";
    return CUDA_SUCCESS;
}

/* ---- Devices ---- */

static CUresult check_process(void)
{
    return getpid() == initialised_in ? CUDA_SUCCESS
                                      : standin_refuse(CUDA_ERROR_NOT_INITIALIZED, "a child of fork uses the driver");
}

CUresult cuInit(unsigned flags)
{
    STANDIN_LOCK();
    STANDIN_TRY(flags ? CUDA_ERROR_INVALID_VALUE : (CUresult)setting("STANDIN_INIT_RESULT", CUDA_SUCCESS));
    if (device_count > 0)
        return check_process();
    int count = setting("STANDIN_DEVICES", 1);
    if (count < 1 || count > STANDIN_MAX_DEVICES)
        return CUDA_ERROR_NO_DEVICE;
    STANDIN_TRY(standin_memory_start());
    device_count = count;
    initialised_in = getpid();
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *out)
{
    *out = setting("STANDIN_DRIVER_VERSION", 12000);
    return CUDA_SUCCESS;
}

static CUresult check_device(CUdevice device)
{
    if (device_count == 0)
        return CUDA_ERROR_NOT_INITIALIZED;
    STANDIN_TRY(check_process());
    return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetCount(int *out)
{
    *out = device_count;
    return check_device(0);
}

CUresult cuDeviceGet(CUdevice *out, int ordinal)
{
    *out = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetName(char *out, int bytes, CUdevice device)
{
    snprintf(out, (size_t)bytes, "CUDA stand-in (runs on the CPU)");
    return check_device(device);
}

CUresult cuDeviceTotalMem_v2(size_t *out, CUdevice device)
{
    *out = STANDIN_MEMORY_BYTES;
    return check_device(device);
}

CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute attribute, CUdevice device)
{
    const struct {
        CUdevice_attribute name;
        int value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, STANDIN_MAX_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, STANDIN_MAX_PITCH},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, STANDIN_MULTIPROCESSORS},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 0},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, standin_architecture() / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, standin_architecture() % 10},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, STANDIN_MAX_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, STANDIN_MAX_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, STANDIN_CORE_THREADS},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, STANDIN_SHARED_BYTES},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, STANDIN_OPT_IN_SHARED_BYTES},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, STANDIN_OPT_IN_SHARED_BYTES + 1024},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1000000},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1000000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 64},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 1},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device + 1},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 0},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, standin_shares_concurrently()},
    };
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        if (attributes[i].name == attribute) {
            *out = attributes[i].value;
            return check_device(device);
        }
    }
    return standin_refuse(CUDA_ERROR_INVALID_VALUE, "this device attribute is not modelled");
}

/* A real NVRTC that finds a driver asks it for private services, and expects this function to exist. */
CUresult cuGetExportTable(const void **out, const void *id)
{
    (void)id;
    *out = NULL;
    return CUDA_ERROR_INVALID_VALUE;
}

/* ---- The device process ---- */

CUresult standin_ask(CUcontext context, const struct standin_request *request, const void *payload,
                     struct standin_reply *reply)
{
    struct iovec parts[] = {{(void *)request, sizeof *request}, {(void *)payload, payload ? request->bytes : 0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    struct standin_reply received;
    if (TEMP_FAILURE_RETRY(sendmsg(context->socket, &message, MSG_NOSIGNAL)) < 0 ||
        TEMP_FAILURE_RETRY(recv(context->socket, &received, sizeof received, 0)) != sizeof received)
        return standin_refuse(CUDA_ERROR_LAUNCH_FAILED, "the device process is gone");
    if (reply)
        *reply = received;
    return received.result;
}

static bool spawn_device(int socket, pid_t *out)
{
    /* Moved out of the way first, since either may have the number that the other is to get. */
    int high_socket = fcntl(socket, F_DUPFD_CLOEXEC, STANDIN_MEMORY_FD + 1);
    int high_memory = fcntl(standin_memory_file, F_DUPFD_CLOEXEC, STANDIN_MEMORY_FD + 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, high_socket, STANDIN_SOCKET_FD);
    posix_spawn_file_actions_adddup2(&actions, high_memory, STANDIN_MEMORY_FD);
    char *const command[] = {STANDIN_DEVICE_PROGRAM, NULL};
    char *const environment[] = {NULL};
    int error = posix_spawn(out, command[0], &actions, NULL, command, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(high_socket);
    close(high_memory);
    return error == 0;
}

static CUresult start_context(CUcontext context)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *context = (struct CUctx_st){
        .socket = sockets[0], .allocated_bytes = STANDIN_CONTEXT_BYTES, .stack_bytes = FIRST_STACK_BYTES};
    bool spawned = spawn_device(sockets[1], &context->process);
    close(sockets[1]);
    if (!spawned) {
        close(sockets[0]);
        return standin_refuse(CUDA_ERROR_INVALID_DEVICE, "cannot run " STANDIN_DEVICE_PROGRAM);
    }
    return standin_ask(context, &(struct standin_request){.verb = STANDIN_MAP, .address = standin_memory_base}, NULL,
                       NULL);
}

/* ---- Contexts ---- */

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device)
{
    STANDIN_LOCK();
    STANDIN_TRY(check_device(device));
    *out = &contexts[device];
    if (contexts[device].references == 0)
        STANDIN_TRY(start_context(*out));
    contexts[device].references++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    STANDIN_LOCK();
    STANDIN_TRY(check_device(device));
    CUcontext context = &contexts[device];
    if (context->references == 0)
        return standin_refuse(CUDA_ERROR_INVALID_CONTEXT, "a primary context is released more often than retained");
    if (--context->references == 0) {
        standin_memory_forget(context);
        shutdown(context->socket, SHUT_RDWR);
        close(context->socket);
        TEMP_FAILURE_RETRY(waitpid(context->process, NULL, 0));
    }
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    if (!context || depth == MAX_DEPTH)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a context is null, or pushed again and again without a pop");
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *out)
{
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    *out = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *out)
{
    *out = standin_current();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    depth -= depth > 0;
    return context ? cuCtxPushCurrent_v2(context) : CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    STANDIN_ENTER();
    if (limit != CU_LIMIT_STACK_SIZE || value > MAX_STACK_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    standin_current()->stack_bytes = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *out, CUlimit limit)
{
    STANDIN_ENTER();
    *out = standin_current()->stack_bytes;
    return limit == CU_LIMIT_STACK_SIZE ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUcontext standin_current(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

CUresult standin_check_context(void)
{
    CUcontext context = standin_current();
    if (!context || context->references == 0)
        return standin_refuse(CUDA_ERROR_INVALID_CONTEXT, "the calling thread has no live current context");
    STANDIN_TRY(check_process());
    return context->fault;
}
