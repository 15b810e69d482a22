/* private.h: what the files of the OpenCL back end share. Any thread may call. */
#ifndef FERRY_OPENCL_PRIVATE_H
#define FERRY_OPENCL_PRIVATE_H

#include "backends/backend.h"

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <pthread.h>

/* ---- platform.c ---- */

#define FERRY_OPENCL_FUNCTIONS(X)         \
    X(clBuildProgram)                     \
    X(clCreateBuffer)                     \
    X(clCreateCommandQueueWithProperties) \
    X(clCreateContext)                    \
    X(clCreateKernel)                     \
    X(clCreateProgramWithBinary)          \
    X(clCreateProgramWithSource)          \
    X(clEnqueueBarrierWithWaitList)       \
    X(clEnqueueCopyBufferRect)            \
    X(clEnqueueMapBuffer)                 \
    X(clEnqueueMarkerWithWaitList)        \
    X(clEnqueueNDRangeKernel)             \
    X(clEnqueueReadBufferRect)            \
    X(clEnqueueSVMMap)                    \
    X(clEnqueueSVMMemFill)                \
    X(clEnqueueSVMMemcpy)                 \
    X(clEnqueueSVMUnmap)                  \
    X(clEnqueueUnmapMemObject)            \
    X(clEnqueueWriteBufferRect)           \
    X(clFinish)                           \
    X(clFlush)                            \
    X(clGetDeviceIDs)                     \
    X(clGetDeviceInfo)                    \
    X(clGetEventInfo)                     \
    X(clGetEventProfilingInfo)            \
    X(clGetKernelWorkGroupInfo)           \
    X(clGetPlatformIDs)                   \
    X(clGetPlatformInfo)                  \
    X(clGetProgramBuildInfo)              \
    X(clGetProgramInfo)                   \
    X(clReleaseCommandQueue)              \
    X(clReleaseContext)                   \
    X(clReleaseEvent)                     \
    X(clReleaseKernel)                    \
    X(clReleaseMemObject)                 \
    X(clReleaseProgram)                   \
    X(clSVMAlloc)                         \
    X(clSVMFree)                          \
    X(clSetKernelArg)                     \
    X(clSetKernelExecInfo)                \
    X(clWaitForEvents)

typedef struct ferry_opencl_api {
#define FERRY_OPENCL_POINTER(symbol) __typeof__(symbol) *(symbol);
    FERRY_OPENCL_FUNCTIONS(FERRY_OPENCL_POINTER)
} ferry_opencl_api;

/* Filled once ferry_opencl_count has succeeded. */
extern ferry_opencl_api ferry_opencl;

/* Turns an error code into a status, explained as "cannot <action>: <the code's name>". */
ferry_status ferry_opencl_check(cl_int error, const char *action);
ferry_status ferry_opencl_count(int *out);

typedef struct ferry_opencl_properties {
    cl_platform_id platform;
    cl_device_id id;
    ferry_device_info info;
    bool rounds_division; /* can round float division and square roots correctly */
    bool is_pocl, is_intel_gpu;
    const char *dialect; /* the build options that choose the version of OpenCL C, and with it the kind of fence */
    char toolchain[1024];
} ferry_opencl_properties;

/* Fails for a device that Ferry cannot use. */
ferry_status ferry_opencl_examine(int ordinal, const char *options, ferry_opencl_properties *out);

/* ---- memory.c ---- */

typedef struct ferry_opencl_device {
    ferry_opencl_properties properties;
    cl_context context;
    cl_command_queue service; /* maps new memory, and unmaps it at the end */
    pthread_mutex_t lock;     /* guards what follows, each queue's `pending`, and the kernels with their arguments */
    struct ferry_opencl_queue *queues;
    cl_int fault; /* of the first command that failed */
    void *blocks; /* a tree of search.h, by address */
    size_t block_count;
    unsigned long generation; /* changes whenever the blocks do */
} ferry_opencl_device;

typedef struct ferry_opencl_queue {
    ferry_opencl_device *device;
    cl_command_queue commands;
    struct ferry_opencl_command *pending; /* oldest first; the newest stays after it has ended */
    struct ferry_opencl_queue *next;
} ferry_opencl_queue;

ferry_status ferry_opencl_allocate(ferry_driver *driver, ferry_memory kind, size_t bytes, void **out);
void ferry_opencl_release(ferry_driver *driver, ferry_memory kind, void *address);
void ferry_opencl_release_all(ferry_opencl_device *device);

/* These three need the device's lock. The first lets `kernel` follow pointers into all the memory that the device has.
 */
cl_int ferry_opencl_expose_blocks(ferry_opencl_device *device, cl_kernel kernel);
/* `done` gets the event of the copy's last command. */
cl_int ferry_opencl_enqueue_copy(ferry_opencl_queue *queue, const ferry_transfer *transfer, cl_event *done);
/* `done` stays null if there was nothing to do. */
cl_int ferry_opencl_enqueue_hand_over(ferry_opencl_queue *queue, void *allocation, bool to_host, cl_event *done);

/* ---- program.c ---- */

typedef struct ferry_opencl_entry {
    cl_kernel kernel;
    unsigned long generation; /* of the device, when its blocks were last exposed to the kernel */
    struct ferry_opencl_entry *next;
} ferry_opencl_entry;

ferry_status ferry_opencl_compile(ferry_driver *driver, const char *text, unsigned flags, ferry_program **out,
                                  ferry_binary *binary);
ferry_status ferry_opencl_load(ferry_driver *driver, const ferry_binary *binary, unsigned flags, ferry_program **out);
ferry_status ferry_opencl_find(ferry_program *handle, const char *name, ferry_entry **out, int *max_threads);
void ferry_opencl_unload(ferry_program *handle);

#endif
