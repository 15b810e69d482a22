/* Builds OpenCL C text, and finds its kernels. */
#include "backends/opencl/private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct program {
    ferry_opencl_device *device;
    cl_program handle;
    ferry_opencl_entry *entries;
};

static ferry_status explain_rejection(cl_program handle, cl_device_id id, cl_int error)
{
    ferry_status status = ferry_opencl_check(error, "build the program");
    size_t bytes = 0;
    ferry_opencl.clGetProgramBuildInfo(handle, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (log && ferry_opencl.clGetProgramBuildInfo(handle, id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL) == CL_SUCCESS)
        ferry_fail(status, "%s\n%s", ferry_failure(), log);
    free(log);
    return status;
}

static const char *math_options(const ferry_opencl_properties *properties, unsigned flags)
{
    if (!(flags & FERRY_MODULE_FAST_MATH))
        return properties->rounds_division ? "-cl-fp32-correctly-rounded-divide-sqrt" : "";
    /* Relaxed math would allow fused multiply-adds again. */
    return flags & FERRY_MODULE_NO_CONTRACT ? "-cl-finite-math-only -cl-no-signed-zeros" : "-cl-fast-relaxed-math";
}

/* Takes over `handle`, also on failure. */
static ferry_status build(ferry_opencl_device *device, cl_program handle, unsigned flags, ferry_program **out)
{
    const ferry_opencl_properties *properties = &device->properties;
    /* From 2.0 on, kernels allow for a short last work-group unless told not to. PoCL does not know the option. */
    bool says_uniform = !strstr(properties->dialect, "CL1.2") && !properties->is_pocl;
    char options[256];
    snprintf(options, sizeof options, "%s -w %s%s%s%s%s", properties->dialect, math_options(properties, flags),
             says_uniform ? " -cl-uniform-work-group-size" : "",
             properties->info.is_gpu ? "" : " -DFERRY_DEVICE_IS_CPU",
             properties->is_pocl ? " -DFERRY_DEVICE_IS_POCL" : "",
             properties->info.lacks_doubles ? " -DFERRY_DEVICE_LACKS_DOUBLES" : "");
    struct program *program = calloc(1, sizeof *program);
    cl_int error = program ? ferry_opencl.clBuildProgram(handle, 1, &device->properties.id, options, NULL, NULL)
                           : CL_OUT_OF_HOST_MEMORY;
    if (error != CL_SUCCESS) {
        ferry_status status = explain_rejection(handle, device->properties.id, error);
        ferry_opencl.clReleaseProgram(handle);
        free(program);
        return status;
    }
    program->device = device;
    program->handle = handle;
    *out = (ferry_program *)program;
    return FERRY_OK;
}

/* Empty if the driver gives none. */
static ferry_binary take_binary(cl_program handle)
{
    size_t bytes = 0;
    ferry_opencl.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL);
    void *data = bytes > 0 ? malloc(bytes) : NULL;
    if (data && ferry_opencl.clGetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof data, &data, NULL) == CL_SUCCESS)
        return (ferry_binary){.data = data, .bytes = bytes};
    free(data);
    return (ferry_binary){0};
}

ferry_status ferry_opencl_compile(ferry_driver *driver, const char *text, unsigned flags, ferry_program **out,
                                  ferry_binary *binary)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    *binary = (ferry_binary){0};
    const char *parts[] = {flags & FERRY_MODULE_NO_CONTRACT ? "#pragma OPENCL FP_CONTRACT OFF\n#line 1\n" : "", text};
    cl_int error = CL_SUCCESS;
    cl_program handle = ferry_opencl.clCreateProgramWithSource(device->context, 2, parts, NULL, &error);
    FERRY_TRY(ferry_opencl_check(error, "create a program"));
    FERRY_TRY(build(device, handle, flags, out));
    /* To make a binary PoCL compiles every kernel, also those that never run. It has a disk cache of its own. */
    if (!device->properties.is_pocl)
        *binary = take_binary(handle);
    return FERRY_OK;
}

ferry_status ferry_opencl_load(ferry_driver *driver, const ferry_binary *binary, unsigned flags, ferry_program **out)
{
    ferry_opencl_device *device = (ferry_opencl_device *)driver;
    const unsigned char *data = binary->data;
    cl_int error = CL_SUCCESS;
    cl_program handle = ferry_opencl.clCreateProgramWithBinary(device->context, 1, &device->properties.id,
                                                               &binary->bytes, &data, NULL, &error);
    FERRY_TRY(ferry_opencl_check(error, "load the kernels"));
    return build(device, handle, flags, out);
}

ferry_status ferry_opencl_find(ferry_program *handle, const char *name, ferry_entry **out, int *max_threads)
{
    struct program *program = (struct program *)handle;
    ferry_opencl_device *device = program->device;
    ferry_opencl_entry *entry = calloc(1, sizeof *entry);
    if (!entry)
        return ferry_fail(FERRY_NO_MEMORY, "out of host memory");
    cl_int error = CL_SUCCESS;
    entry->kernel = ferry_opencl.clCreateKernel(program->handle, name, &error);
    if (error != CL_SUCCESS) {
        free(entry);
        ferry_status status = ferry_opencl_check(error, "find the kernel");
        return ferry_fail(status, "%s: %s", name, ferry_failure());
    }
    pthread_mutex_lock(&device->lock);
    LL_PREPEND(program->entries, entry);
    pthread_mutex_unlock(&device->lock);

    size_t limit = 0;
    error = ferry_opencl.clGetKernelWorkGroupInfo(entry->kernel, device->properties.id, CL_KERNEL_WORK_GROUP_SIZE,
                                                  sizeof limit, &limit, NULL);
    FERRY_TRY(ferry_opencl_check(error, "query the kernel"));
    int device_limit = device->properties.info.max_threads;
    *max_threads = limit < (size_t)device_limit ? (int)limit : device_limit;
    *out = (ferry_entry *)entry;
    return FERRY_OK;
}

void ferry_opencl_unload(ferry_program *handle)
{
    struct program *program = (struct program *)handle;
    while (program->entries) {
        ferry_opencl_entry *entry = program->entries;
        program->entries = entry->next;
        ferry_opencl.clReleaseKernel(entry->kernel);
        free(entry);
    }
    ferry_opencl.clReleaseProgram(program->handle);
    free(program);
}
