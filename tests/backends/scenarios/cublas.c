/* cuBLAS works on mapped data between two regions: on its default stream, and then on an `async` queue's. */
#include "../../programs/support/check.h"

#include <cublas_v2.h>
#include <openacc.h>

enum { COUNT = 1 << 20, QUEUE = 1 };

static void add_twice(cublasHandle_t handle, int queue, double *x, double *y)
{
    const double two = 2;
#pragma acc parallel loop present(x[:COUNT], y[:COUNT]) async(queue)
    for (int i = 0; i < COUNT; i++)
        x[i] = i, y[i] = 1;
#pragma acc host_data use_device(x, y)
    CHECK(cublasDaxpy(handle, COUNT, &two, x, 1, y, 1) == CUBLAS_STATUS_SUCCESS);
#pragma acc parallel loop present(y[:COUNT]) async(queue)
    for (int i = 0; i < COUNT; i++)
        y[i] += queue;
#pragma acc update self(y[:COUNT]) async(queue)
#pragma acc wait
    CHECK_EACH(i, COUNT, y[i] == 2 * i + 1 + queue);
}

int main(void)
{
    double *x = zeroed(COUNT, sizeof *x), *y = zeroed(COUNT, sizeof *y);
    cublasHandle_t handle = NULL;
#pragma acc data create(x[:COUNT], y[:COUNT])
    {
        CHECK(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
        add_twice(handle, acc_async_sync, x, y);
        CHECK(cublasSetStream(handle, acc_get_cuda_stream(QUEUE)) == CUBLAS_STATUS_SUCCESS);
        add_twice(handle, QUEUE, x, y);
        CHECK(cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS);
    }
    free(x), free(y);
}
