/* The stand-in's modules and launches, with the limits of the CUDA Programming Guide's technical specifications. */
#include "driver.h"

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
};

/* Never freed, so that a launch from an unloaded module can be caught. */
struct CUmod_st {
    CUcontext context; /* null once unloaded */
    void *handle;      /* in the device process */
    CUfunction functions;
    struct CUmod_st *next;
};

struct launch {
    CUmodule module;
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
static CUresult check_image(const struct standin_image *image)
{
    if (strcmp((const char *)image, STANDIN_STAMP) != 0)
        return CUDA_ERROR_INVALID_IMAGE;
    int device = standin_architecture();
    bool fits = image->architecture <= device && (image->is_virtual || image->architecture / 10 == device / 10);
    return fits ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

/* `object` is pinned memory, which the device process can read. */
static CUresult load(void *object, size_t bytes, CUmodule *out)
{
    STANDIN_ENTER();
    struct standin_request request = {.verb = STANDIN_LOAD, .address = object, .bytes = bytes};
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
    const struct standin_image *image = data;
    STANDIN_TRY(check_image(image));
    void *object = NULL;
    STANDIN_TRY(cuMemHostAlloc(&object, image->bytes, 0));
    memcpy(object, image + 1, image->bytes);
    CUresult result = load(object, image->bytes, out);
    cuMemFreeHost(object);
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
    CUfunction function = malloc(sizeof *function);
    if (!function)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *function =
        (struct CUfunc_st){.module = module, .kernel = reply.kernel, .most_dynamic_bytes = STANDIN_SHARED_BYTES};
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
    *out = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? function->kernel.max_threads : 0;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(function->module, standin_current()));
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || (unsigned)value > STANDIN_OPT_IN_SHARED_BYTES)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "a function attribute is not modelled, or is out of range");
    function->most_dynamic_bytes = (unsigned)value;
    return CUDA_SUCCESS;
}

/* As if only the count of threads mattered. */
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *out, CUfunction function, int threads, size_t shared_bytes)
{
    STANDIN_ENTER();
    STANDIN_TRY(check_module(function->module, standin_current()));
    if (threads < 1 || shared_bytes > STANDIN_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    int blocks = threads > function->kernel.max_threads ? 0 : STANDIN_CORE_THREADS / threads;
    *out = blocks < MAX_CORE_BLOCKS ? blocks : MAX_CORE_BLOCKS;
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
    const void *buffer = parameters ? parameters[0] : NULL;
    size_t bytes = parameters ? launch->request.bytes : 0;
    for (void **pair = extra; pair && pair[0]; pair += 2) {
        if (pair[0] == ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT))
            buffer = pair[1];
        else if (pair[0] == ferry_cuda_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT))
            bytes = *(size_t *)pair[1];
    }
    if (!buffer || (parameters && extra) || bytes != launch->request.bytes || bytes > sizeof launch->argument)
        return standin_refuse(CUDA_ERROR_INVALID_VALUE, "the argument does not have the parameter's size, up to 4 KiB");
    memcpy(launch->argument, buffer, bytes);
    return CUDA_SUCCESS;
}

static CUresult run_launch(CUcontext context, void *data)
{
    const struct launch *launch = data;
    static long launches;
    const char *failing = getenv("STANDIN_FAILING_KERNEL");
    standin_count_kernels(-1);
    STANDIN_TRY(check_module(launch->module, context));
    if (failing && ++launches == strtol(failing, NULL, 10))
        return CUDA_ERROR_LAUNCH_FAILED;
    if (getenv("STANDIN_IDLE"))
        return CUDA_SUCCESS;
    return standin_ask(context, &launch->request, launch->argument, NULL);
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
    struct launch launch = {.module = function->module,
                            .request = {.verb = STANDIN_LAUNCH,
                                        .bytes = function->kernel.argument_bytes,
                                        .module = function->module->handle,
                                        .kernel = function->kernel,
                                        .grid = {grid_x, grid_y, grid_z},
                                        .block = {block_x, block_y, block_z},
                                        .shared_bytes = shared_bytes}};
    STANDIN_TRY(check_shape(launch.request.grid, launch.request.block, function->kernel.max_threads));
    STANDIN_TRY(take_argument(&launch, parameters, extra));
    STANDIN_TRY(reserve_stacks(standin_current()));
    STANDIN_TRY(standin_enqueue(stream, run_launch, &launch, offsetof(struct launch, argument) + launch.request.bytes));
    standin_count_kernels(1);
    return CUDA_SUCCESS;
}
