/* A libOpenCL.so.1 that forwards to the real loader, and enforces the rules of coarse-grained SVM that a CPU driver
 * lets pass. A block's pages are inaccessible except
 * - during a copy or fill that names it,
 * - during a kernel that was told of it through clSetKernelExecInfo or clSetKernelArgSVMPointer, and
 * - between clEnqueueSVMMap and clEnqueueSVMUnmap, when no command may use it.
 * For that, those commands run one at a time and finish before the call returns. The start of a download
 * arrives only at the next wait or command. Only CPU devices are listed, and without fine-grained SVM.
 * These variables change what it pretends:
 *   STANDIN_OPENCL_GPU      if set, each device says that it is a GPU, so Ferry uses the GPU form of its kernels
 *   STANDIN_OPENCL_MODEST   if set, they are as Intel's small GPUs: no doubles, work-groups of at most 256, and a crash
 *                           on an SVM copy of pageable memory that does not block
 *   STANDIN_NO_EXTENSIONS   if set, the devices have no extensions
 *   STANDIN_FAILING_KERNEL  which launch's event has failed, counted from 1 */
#define CL_TARGET_OPENCL_VERSION 200
#pragma GCC visibility push(default)
#include <CL/cl.h>
#pragma GCC visibility pop

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

enum { GARBAGE = 0xa5, MAX_GARBAGE_BYTES = 16 << 20, WITHHELD_BYTES = 256 };
enum { MODEST_VENDOR = 0x8086, MODEST_WORK_GROUP = 256 };

struct block {
    void *allocation; /* the driver's, which holds the pages */
    char *pages;
    size_t bytes, page_bytes;
    int maps;
    bool is_open; /* for the command that is running */
    struct block *next;
};

/* One SVM pointer that a kernel was told of. */
struct grant {
    cl_kernel kernel;
    long argument; /* -1 for clSetKernelExecInfo */
    const void *pointer;
    struct grant *next;
};

static void *loader;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *blocks;
static struct block *pinned; /* every buffer that was ever mapped */
static struct grant *grants;
static struct sigaction earlier_handler;
static _Atomic cl_event failed_event;

static struct withheld {
    void *to;
    size_t bytes;
    char data[WITHHELD_BYTES];
} withheld;

__attribute__((constructor)) static void load_real_loader(void)
{
    loader = dlopen(STANDIN_REAL_OPENCL, RTLD_NOW | RTLD_LOCAL);
    if (!loader) {
        fprintf(stderr, "OpenCL layer: %s\n", dlerror());
        abort();
    }
}

#define REAL(symbol) ((__typeof__(symbol) *)dlsym(loader, #symbol))

/* Looking the function up in this library gives the real one. */
#define FORWARD(symbol)                                                       \
    __attribute__((used)) static __typeof__(&(symbol)) resolve_##symbol(void) \
    {                                                                         \
        return REAL(symbol);                                                  \
    }                                                                         \
    __typeof__(symbol)(symbol) __attribute__((ifunc("resolve_" #symbol)))

FORWARD(clBuildProgram);
FORWARD(clCreateBuffer);
FORWARD(clCreateCommandQueueWithProperties);
FORWARD(clCreateContext);
FORWARD(clCreateKernel);
FORWARD(clCreateProgramWithBinary);
FORWARD(clEnqueueBarrierWithWaitList);
FORWARD(clEnqueueMarkerWithWaitList);
FORWARD(clEnqueueUnmapMemObject);
FORWARD(clFlush);
FORWARD(clGetEventProfilingInfo);
FORWARD(clGetKernelWorkGroupInfo);
FORWARD(clGetPlatformIDs);
FORWARD(clGetPlatformInfo);
FORWARD(clGetProgramBuildInfo);
FORWARD(clGetProgramInfo);
FORWARD(clReleaseCommandQueue);
FORWARD(clReleaseContext);
FORWARD(clReleaseEvent);
FORWARD(clReleaseMemObject);
FORWARD(clReleaseProgram);
FORWARD(clSetKernelArg);

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *out, cl_uint *count)
{
    return type & CL_DEVICE_TYPE_CPU ? REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, room, out, count)
                                     : CL_DEVICE_NOT_FOUND;
}

static bool is_modest(void)
{
    return getenv("STANDIN_OPENCL_MODEST") != NULL;
}

static void make_modest(cl_device_info name, void *value)
{
    char *doubles = name == CL_DEVICE_EXTENSIONS ? strstr(value, "cl_khr_fp64") : NULL;
    if (doubles)
        memset(doubles, ' ', strlen("cl_khr_fp64"));
    if (name == CL_DEVICE_VENDOR_ID)
        *(cl_uint *)value = MODEST_VENDOR;
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)value = MODEST_WORK_GROUP;
}

/* On a modest device the keyword is an error, unless the text defines it anew. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **parts, const size_t *lengths,
                                     cl_int *error)
{
    const char *all[count + 1];
    all[0] = is_modest() ? "#define double this device has no doubles\n" : "";
    memcpy(all + 1, parts, count * sizeof *parts);
    return lengths ? NULL : REAL(clCreateProgramWithSource)(context, count + 1, all, NULL, error);
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t room, void *out, size_t *bytes)
{
    cl_int error = REAL(clGetDeviceInfo)(id, name, room, out, bytes);
    if (error == CL_SUCCESS && out && name == CL_DEVICE_SVM_CAPABILITIES)
        *(cl_device_svm_capabilities *)out &= CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (error == CL_SUCCESS && out && name == CL_DEVICE_TYPE && (getenv("STANDIN_OPENCL_GPU") || is_modest()))
        *(cl_device_type *)out = CL_DEVICE_TYPE_GPU;
    if (error == CL_SUCCESS && out && is_modest())
        make_modest(name, out);
    if (error == CL_SUCCESS && out && name == CL_DEVICE_EXTENSIONS && getenv("STANDIN_NO_EXTENSIONS"))
        *(char *)out = '\0';
    return error;
}

/* ---- Blocks ---- */

static cl_int refuse(const char *reason)
{
    fprintf(stderr, "OpenCL layer: %s\n", reason);
    return CL_INVALID_OPERATION;
}

static struct block *block_at(const void *pointer)
{
    struct block *block = blocks;
    while (block && (uintptr_t)pointer - (uintptr_t)block->pages >= block->page_bytes)
        block = block->next;
    return block;
}

static void protect(const struct block *block)
{
    mprotect(block->pages, block->page_bytes, block->is_open || block->maps > 0 ? PROT_READ | PROT_WRITE : PROT_NONE);
}

/* Explains a fault in SVM, then lets the access fail again under the handler that was there before. */
static void explain_fault(int number, siginfo_t *details, void *context)
{
    (void)context;
    if (block_at(details->si_addr))
        dprintf(STDERR_FILENO, "OpenCL layer: SVM was touched by the host without a map, or by a kernel that was not "
                               "told of it\n");
    sigaction(number, &earlier_handler, NULL);
}

static void catch_faults(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = explain_fault, .sa_flags = SA_SIGINFO}, &earlier_handler);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t bytes, cl_uint alignment)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_faults);
    size_t page = (size_t)getpagesize();
    struct block *block = calloc(1, sizeof *block);
    if (block && !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) && bytes > 0 && bytes < SIZE_MAX / 2)
        block->allocation = REAL(clSVMAlloc)(context, flags, bytes + 2 * page, alignment);
    if (!block || !block->allocation) {
        free(block);
        return NULL;
    }
    block->pages = (char *)block->allocation + (page - (uintptr_t)block->allocation % page) % page;
    block->bytes = bytes;
    block->page_bytes = (bytes + page - 1) / page * page;
    memset(block->pages, GARBAGE, bytes < MAX_GARBAGE_BYTES ? bytes : MAX_GARBAGE_BYTES);
    protect(block);
    pthread_mutex_lock(&lock);
    LL_PREPEND(blocks, block);
    pthread_mutex_unlock(&lock);
    return block->pages;
}

void clSVMFree(cl_context context, void *pointer)
{
    pthread_mutex_lock(&lock);
    struct block *block = block_at(pointer);
    if (!block || block->pages != pointer) {
        refuse("freeing what is not an SVM allocation");
        abort();
    }
    LL_DELETE(blocks, block);
    pthread_mutex_unlock(&lock);
    block->is_open = true;
    protect(block);
    REAL(clSVMFree)(context, block->allocation);
    free(block);
}

/* ---- Waits ---- */

static void deliver(void)
{
    if (withheld.bytes)
        memcpy(withheld.to, withheld.data, withheld.bytes);
    withheld.bytes = 0;
}

static cl_int end_wait(cl_int error)
{
    pthread_mutex_lock(&lock);
    deliver();
    pthread_mutex_unlock(&lock);
    return error;
}

cl_int clFinish(cl_command_queue queue)
{
    return end_wait(REAL(clFinish)(queue));
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    return end_wait(*events == failed_event ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                                            : REAL(clWaitForEvents)(count, events));
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *out, size_t *bytes)
{
    cl_int error = REAL(clGetEventInfo)(event, name, room, out, bytes);
    if (error == CL_SUCCESS && event == failed_event && name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        *(cl_int *)out = CL_OUT_OF_RESOURCES;
    return error;
}

/* ---- Commands ---- */

/* Lets the next command use the bytes at `pointer`. Host memory needs nothing. */
static cl_int open_range(const void *pointer, size_t bytes)
{
    struct block *block = block_at(pointer);
    if (!block)
        return CL_SUCCESS;
    if (block->maps > 0)
        return refuse("a command uses SVM that the host has mapped");
    if ((size_t)((const char *)pointer - block->pages) + bytes > block->bytes)
        return refuse("a command runs past the end of an SVM allocation");
    block->is_open = true;
    protect(block);
    return CL_SUCCESS;
}

static cl_int open_buffer(cl_mem buffer)
{
    void *storage = NULL;
    REAL(clGetMemObjectInfo)(buffer, CL_MEM_HOST_PTR, sizeof storage, &storage, NULL);
    return open_range(storage, 0);
}

static cl_int finish_command(cl_command_queue queue, cl_int error)
{
    if (error == CL_SUCCESS)
        error = REAL(clFinish)(queue);
    for (struct block *block = blocks; block; block = block->next) {
        if (block->is_open) {
            block->is_open = false;
            protect(block);
        }
    }
    pthread_mutex_unlock(&lock);
    return error;
}

/* Evaluates `prepare` under the lock and, if that succeeds, runs `enqueue` to its end. */
#define COMMAND(queue, prepare, enqueue)                                        \
    ({                                                                          \
        pthread_mutex_lock(&lock);                                              \
        deliver();                                                              \
        cl_int prepared_ = (prepare);                                           \
        finish_command(queue, prepared_ == CL_SUCCESS ? (enqueue) : prepared_); \
    })

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks_caller, cl_map_flags flags,
                         size_t offset, size_t bytes, cl_uint count, const cl_event *awaited, cl_event *done,
                         cl_int *error)
{
    struct block *mapped = calloc(1, sizeof *mapped);
    if (!mapped)
        abort();
    mapped->pages =
        REAL(clEnqueueMapBuffer)(queue, buffer, blocks_caller, flags, offset, bytes, count, awaited, done, error);
    mapped->bytes = bytes;
    pthread_mutex_lock(&lock);
    LL_PREPEND(pinned, mapped);
    pthread_mutex_unlock(&lock);
    return mapped->pages;
}

static bool is_pinned(const void *pointer)
{
    const struct block *block = pinned;
    while (block && (uintptr_t)pointer - (uintptr_t)block->pages >= block->bytes)
        block = block->next;
    return block != NULL;
}

static cl_int open_copy(const void *to, const void *from, size_t bytes, bool blocks_caller)
{
    if (is_modest() && !blocks_caller && !(block_at(to) && block_at(from)) && !is_pinned(to) && !is_pinned(from))
        return refuse("an SVM copy of pageable memory does not block");
    if ((uintptr_t)to - (uintptr_t)from < bytes || (uintptr_t)from - (uintptr_t)to < bytes)
        return CL_MEM_COPY_OVERLAP;
    cl_int error = open_range(to, bytes);
    return error == CL_SUCCESS ? open_range(from, bytes) : error;
}

static cl_int withhold(void *to, size_t bytes, cl_int error)
{
    if (error == CL_SUCCESS && !block_at(to)) {
        withheld = (struct withheld){.to = to, .bytes = bytes < WITHHELD_BYTES ? bytes : WITHHELD_BYTES};
        memcpy(withheld.data, to, withheld.bytes);
        memset(to, GARBAGE, withheld.bytes);
    }
    return error;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks_caller, void *to, const void *from, size_t bytes,
                          cl_uint count, const cl_event *awaited, cl_event *done)
{
    return COMMAND(queue, open_copy(to, from, bytes, blocks_caller),
                   withhold(to, blocks_caller ? 0 : bytes,
                            REAL(clEnqueueSVMMemcpy)(queue, CL_TRUE, to, from, bytes, count, awaited, done)));
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *to, const void *pattern, size_t pattern_bytes, size_t bytes,
                           cl_uint count, const cl_event *awaited, cl_event *done)
{
    return COMMAND(queue, block_at(to) ? open_range(to, bytes) : refuse("filling what is not SVM"),
                   REAL(clEnqueueSVMMemFill)(queue, to, pattern, pattern_bytes, bytes, count, awaited, done));
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks_caller, const size_t *origin,
                               const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                               size_t host_row, size_t host_slice, void *host, cl_uint count, const cl_event *awaited,
                               cl_event *done)
{
    return COMMAND(queue, open_buffer(buffer),
                   REAL(clEnqueueReadBufferRect)(queue, buffer, blocks_caller, origin, host_origin, region, row, slice,
                                                 host_row, host_slice, host, count, awaited, done));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks_caller, const size_t *origin,
                                const size_t *host_origin, const size_t *region, size_t row, size_t slice,
                                size_t host_row, size_t host_slice, const void *host, cl_uint count,
                                const cl_event *awaited, cl_event *done)
{
    return COMMAND(queue, open_buffer(buffer),
                   REAL(clEnqueueWriteBufferRect)(queue, buffer, blocks_caller, origin, host_origin, region, row, slice,
                                                  host_row, host_slice, host, count, awaited, done));
}

static cl_int open_buffers(cl_mem first, cl_mem second)
{
    cl_int error = open_buffer(first);
    return error == CL_SUCCESS ? open_buffer(second) : error;
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                               const size_t *to_origin, const size_t *region, size_t from_row, size_t from_slice,
                               size_t to_row, size_t to_slice, cl_uint count, const cl_event *awaited, cl_event *done)
{
    return COMMAND(queue, open_buffers(from, to),
                   REAL(clEnqueueCopyBufferRect)(queue, from, to, from_origin, to_origin, region, from_row, from_slice,
                                                 to_row, to_slice, count, awaited, done));
}

static cl_int count_map(const void *pointer, int change)
{
    struct block *block = block_at(pointer);
    if (!block || block->maps + change < 0)
        return refuse("mapping what is not SVM, or unmapping what is not mapped");
    block->maps += change;
    protect(block);
    return CL_SUCCESS;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocks_caller, cl_map_flags flags, void *pointer, size_t bytes,
                       cl_uint count, const cl_event *awaited, cl_event *done)
{
    return COMMAND(queue, count_map(pointer, 1),
                   REAL(clEnqueueSVMMap)(queue, blocks_caller, flags, pointer, bytes, count, awaited, done));
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint count, const cl_event *awaited, cl_event *done)
{
    return COMMAND(queue, count_map(pointer, -1), REAL(clEnqueueSVMUnmap)(queue, pointer, count, awaited, done));
}

/* ---- Kernels ---- */

enum { EXEC_INFO = -1, EVERY_ARGUMENT = -2 };

/* Replaces what `kernel` was told through `argument`. */
static void set_grants(cl_kernel kernel, long argument, const void *const *pointers, size_t count)
{
    pthread_mutex_lock(&lock);
    for (struct grant **link = &grants; *link;) {
        struct grant *grant = *link;
        if (grant->kernel == kernel && (argument == EVERY_ARGUMENT || grant->argument == argument)) {
            *link = grant->next;
            free(grant);
        } else {
            link = &grant->next;
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct grant *grant = malloc(sizeof *grant);
        if (!grant)
            abort();
        *grant = (struct grant){.kernel = kernel, .argument = argument, .pointer = pointers[i], .next = grants};
        grants = grant;
    }
    pthread_mutex_unlock(&lock);
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t bytes, const void *value)
{
    if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
        set_grants(kernel, EXEC_INFO, value, bytes / sizeof(void *));
    return REAL(clSetKernelExecInfo)(kernel, name, bytes, value);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    set_grants(kernel, index, &pointer, pointer ? 1 : 0);
    return REAL(clSetKernelArgSVMPointer)(kernel, index, pointer);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    set_grants(kernel, EVERY_ARGUMENT, NULL, 0);
    return REAL(clReleaseKernel)(kernel);
}

static cl_int open_granted(cl_kernel kernel)
{
    cl_int error = CL_SUCCESS;
    for (const struct grant *grant = grants; grant && error == CL_SUCCESS; grant = grant->next) {
        if (grant->kernel == kernel)
            error = block_at(grant->pointer) ? open_range(grant->pointer, 0)
                                             : refuse("a kernel was told of a pointer that is not live SVM");
    }
    return error;
}

/* The event is kept for ever, so that no later one has its address. */
static cl_int count_launch(const cl_event *done, cl_int error)
{
    static long launches;
    const char *failing = getenv("STANDIN_FAILING_KERNEL");
    if (error == CL_SUCCESS && done && failing && ++launches == strtol(failing, NULL, 10)) {
        REAL(clRetainEvent)(*done);
        failed_event = *done;
    }
    return error;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint count, const cl_event *awaited,
                              cl_event *done)
{
    if (is_modest() && *local > MODEST_WORK_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    return COMMAND(queue, open_granted(kernel),
                   count_launch(done, REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local,
                                                                   count, awaited, done)));
}
