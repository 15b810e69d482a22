/* pocl.c: runs kernels.cl, whose text is in the variable KERNELS, on OpenCL's first CPU device. */
#define CL_TARGET_OPENCL_VERSION 120
#include "problem.h"

#include <CL/cl.h>

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void require(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "OpenCL gives error %d\n", status);
    exit(1);
}

static cl_device_id cpu_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    require(clGetPlatformIDs(16, platforms, &count));
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    require(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND);
    return device;
}

static void start(void)
{
    cl_device_id device = cpu_device();
    const char *text = getenv("KERNELS");
    char options[64];
    snprintf(options, sizeof options, "-DTILE=%d -DTHREADS=%d", TILE, THREADS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    require(clBuildProgram(program, 1, &device, options, NULL, NULL));
}

static cl_mem on_device(float *values, size_t bytes)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
}

/* The kernel takes the buffers and then `n`. */
static double best_time(const char *name, const cl_mem *buffers, cl_uint count, int n, const size_t grid[2],
                        const size_t block[2])
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    for (cl_uint i = 0; i < count; i++)
        require(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    require(clSetKernelArg(kernel, count, sizeof n, &n));
    struct timer timer = {0};
    while (timer_again(&timer)) {
        require(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, grid, block, 0, NULL, NULL));
        require(clFinish(queue));
    }
    return timer.best;
}

int main(int argc, char **argv)
{
    struct problem p = make_problem(argc, argv);
    start();
    cl_mem matrices[] = {on_device(p.a, p.matrix_bytes), on_device(p.b, p.matrix_bytes),
                         on_device(p.c, p.matrix_bytes)};
    cl_mem vectors[] = {on_device(p.terms, p.count * sizeof(float)), on_device(p.sums, p.blocks * sizeof(float))};
    double multiplying =
        best_time("product", matrices, 3, p.order, (size_t[]){p.order, p.order}, (size_t[]){TILE, TILE});
    double summing = best_time("reduction", vectors, 2, p.count, (size_t[]){p.count, 1}, (size_t[]){THREADS, 1});
    require(clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, p.matrix_bytes, p.c, 0, NULL, NULL));
    require(clEnqueueReadBuffer(queue, vectors[1], CL_TRUE, 0, p.blocks * sizeof(float), p.sums, 0, NULL, NULL));
    check_problem(&p);
    report("tiled_product", multiplying, 0);
    report("block_reduction", summing, 0);
    return 0;
}
