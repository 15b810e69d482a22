/* The stand-in's modules and launches, with the limits of the CUDA Programming Guide's technical specifications. */
#include "driver.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { MAX_GRID_YZ = 65535, MAX_BLOCK_Z = 64, MAX_CORE_BLOCKS = 32 };

struct CUfunc_st {
    CUmodule module;
    struct standin_kernel kernel;
    unsigned most_dynamic_bytes; /* of shared memory */
    struct CUfunc_st *next;
    char name[];
};

/* Never freed, so that a launch from an unloaded module can be caught. */
struct CUmod_st {
    CUcontext context; /* null once unloaded */
    void *handle;      /* in the device process */
    CUfunction functions;
    struct CUmod_st *next;
};

struct launch {
    CUfunction function;
    struct standin_request request;
    char argument[STANDIN_MAX_ARGUMENT_BYTES];
};

static CUmodule modules;

static CUresult check_module(CUmodule module, CUcontext context)
{
    if (!module || module->context != context)
        return standin_refuse(CUDA_ERROR_INVALID_HANDLE, "a module is unloaded, or of another context");
    return CUDA_SUCCESS;
}

/* PTX runs on any later device; a cubin only on later ones of the same major version. */
static CUresult check_image(const char *image)
{
    static const char target[] = "\n.target sm_";
    const char *found = strstr(image, target);
    if (!found)
        return CUDA_ERROR_INVALID_IMAGE;
    int device = standin_architecture(), architecture = (int)strtol(found + strlen(target), NULL, 10);
    bool is_cubin = strncmp(image, STANDIN_CUBIN_MARK, strlen(STANDIN_CUBIN_MARK)) == 0;
    bool fits = architecture <= device && (!is_cubin || architecture / 10 == device / 10);
    return fits ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

/* `text` is pinned memory, which the device process can read. */
static CUresult load(char *text, CUmodule *out)
{
    STANDIN_ENTER();
    struct standin_request request = {.verb = STANDIN_LOAD, .address = text};
    struct standin_reply reply = {0};
    STANDIN_TRY(standin_ask(standin_current(), &request, NULL, &reply));
    CUmodule module = malloc(sizeof *module);
    if (!module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *module = (struct CUmod_st){.context = standin_current(), .handle = reply.module};
    LL_PREPEND(modules, module);
    *out = module;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *out, const void *data)
{
    STANDIN_TRY(check_image(data));
    size_t bytes = strlen(data) + 1;
    void *text = NULL;
    STANDIN_TRY(cuMemHostAlloc(&text, bytes, 0));
    CUresult result = load(memcpy(text, data, bytes), out);
    cuMemFreeHost(text);
    return result;
}

CUresult cuModuleUnload(CUmodule module)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(module, standin_current()));
    module->context = NULL;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(module, standin_current()));
    struct standin_request request = {.verb = STANDIN_FIND, .module = module->handle, .bytes = strlen(name) + 1};
    struct standin_reply reply = {0};
    if (request.bytes > STANDIN_MAX_ARGUMENT_BYTES)
        return CUDA_ERROR_NOT_FOUND;
    STANDIN_TRY(standin_ask(module->context, &request, name, &reply));
    CUfunction function = malloc(sizeof *function + request.bytes);
    if (!function)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *function = (struct CUfunc_st){.module = module,
                                   .kernel = reply.kernel,
                                   .most_dynamic_bytes = STANDIN_SHARED_BYTES - reply.kernel.shared_bytes};
    memcpy(function->name, name, request.bytes);
    LL_PREPEND(module->functions, function);
    *out = function;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute attribute, CUfunction function)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(function->module, standin_current()));
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK && attribute != CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "this function attribute is not modelled");
    *out = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? function->kernel.max_threads
                                                                : (int)function->kernel.shared_bytes;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(function->module, standin_current()));
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
        (unsigned)value > STANDIN_OPT_IN_SHARED_BYTES - function->kernel.shared_bytes)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a function attribute is not modelled, or is out of range");
    function->most_dynamic_bytes = (unsigned)value;
    return CUDA_SUCCESS;
}

/* As if registers did not matter. */
static int blocks_on_a_core(CUfunction function, int threads, size_t dynamic_bytes)
{
    size_t shared_bytes = function->kernel.shared_bytes + dynamic_bytes;
    size_t blocks = threads > function->kernel.max_threads ? 0 : STANDIN_CORE_THREADS / threads;
    if (blocks * shared_bytes > STANDIN_OPT_IN_SHARED_BYTES)
        blocks = STANDIN_OPT_IN_SHARED_BYTES / shared_bytes;
    return blocks < MAX_CORE_BLOCKS ? (int)blocks : MAX_CORE_BLOCKS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out, CUfunction function, int threads, size_t shared_bytes)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(function->module, standin_current()));
    if (threads < 1 || shared_bytes > STANDIN_OPT_IN_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    *out = blocks_on_a_core(function, threads, shared_bytes);
    return CUDA_SUCCESS;
}

static CUresult check_shape(struct standin_dim3 grid, struct standin_dim3 block, int max_threads)
{
    if (!grid.x || !grid.y || !grid.z || grid.x > INT_MAX || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a grid is empty or too large");
    double threads = (double)block.x * block.y * block.z;
    if (threads < 1 || threads > STANDIN_MAX_THREADS || threads > max_threads || block.z > MAX_BLOCK_Z)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a block is empty, or too large for the device or the kernel");
    return CUDA_SUCCESS;
}

static CUresult take_argument(struct launch *launch, void **parameters, void **extra)
{
    const struct standin_kernel *kernel = &launch->function->kernel;
    if (!extra && (parameters || !kernel->parameter_count)) {
        for (unsigned i = 0; i < kernel->parameter_count; i++)
            memcpy(launch->argument + kernel->parameters[i].offset, parameters[i], kernel->parameters[i].bytes);
        return CUDA_SUCCESS;
    }
    const void *buffer = NULL;
    size_t bytes = 0;
    for (void **pair = extra; pair && pair[0]; pair += 2) {
        if (pair[0] == ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT))
            buffer = pair[1];
        else if (pair[0] == ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT))
            bytes = *(size_t *)pair[1];
    }
    if (!buffer || parameters || bytes != kernel->argument_bytes)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "the argument does not have the size of the parameters");
    memcpy(launch->argument, buffer, bytes);
    return CUDA_SUCCESS;
}

static CUresult write_counts(const char *path, const struct launch *launch, const struct standin_counts *counts)
{
    FILE *file = fopen(path, "ae");
    if (!file)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "the file that STANDIN_COUNTS names cannot be written");
    struct standin_dim3 grid = launch->request.launch.grid, block = launch->request.launch.block;
    fprintf(file, "{\"kernel\": \"%s\", \"blocks\": %zu, \"threads\": %u", launch->function->name,
            (size_t)grid.x * grid.y * grid.z, block.x * block.y * block.z);
#define WRITE_COUNT(name) fprintf(file, ", \"" #name "\": %" PRIu64, counts->name);
    STANDIN_COUNTS(WRITE_COUNT)
    fputs("}\n", file);
    return fclose(file) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult run_launch(CUcontext context, void *data)
{
    struct launch *launch = data;
    static long launches;
    const char *failing = getenv("STANDIN_FAILING_KERNEL"), *counts_path = getenv("STANDIN_COUNTS");
    standin_count_kernels(-1);
    STANDIN_TRY(check_module(launch->function->module, context));
    if (failing && ++launches == strtol(failing, NULL, 10))
        return CUDA_ERROR_LAUNCH_FAILED;
    if (getenv("STANDIN_IDLE"))
        return CUDA_SUCCESS;
    struct standin_reply reply = {0};
    launch->request.launch.is_counted = counts_path != NULL;
    STANDIN_TRY(standin_ask(context, &launch->request, launch->argument, &reply));
    return counts_path ? write_counts(counts_path, launch, &reply.counts) : CUDA_SUCCESS;
}

static CUresult reserve_stacks(CUcontext context)
{
    if (context->has_stacks)
        return CUDA_SUCCESS;
    if (context->allocated_bytes > STANDIN_MEMORY_BYTES - STANDIN_STACK_BYTES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    context->allocated_bytes += STANDIN_STACK_BYTES;
    context->has_stacks = true;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters,
                        void **extra)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(function->module, standin_current()));
    if (shared_bytes > function->most_dynamic_bytes)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a block asks for too much shared memory");
    struct standin_launch shape = {.kernel = function->kernel.handle,
                                   .grid = {grid_x, grid_y, grid_z},
                                   .block = {block_x, block_y, block_z},
                                   .shared_bytes = shared_bytes,
                                   .stack_bytes = standin_current()->stack_bytes};
    STANDIN_TRY(check_shape(shape.grid, shape.block, function->kernel.max_threads));
    shape.resident_blocks =
        STANDIN_MULTIPROCESSORS * blocks_on_a_core(function, (int)(block_x * block_y * block_z), shared_bytes);
    struct launch launch = {
        .function = function,
        .request = {.verb = STANDIN_LAUNCH, .bytes = function->kernel.argument_bytes, .launch = shape}};
    STANDIN_TRY(take_argument(&launch, parameters, extra));
    STANDIN_TRY(reserve_stacks(standin_current()));
    STANDIN_TRY(standin_enqueue(stream, run_launch, &launch, offsetof(struct launch, argument) + launch.request.bytes));
    standin_count_kernels(1);
    return CUDA_SUCCESS;
}
