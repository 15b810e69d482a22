/* Marks each step on standard error, between the calls that the stand-in logs there. */
#include "../../programs/cuda/support/expect.h"

#include <cuda_runtime.h>

enum { BYTES = 16 << 20 };

static void upload(const char *step, void *device, const void *host, cudaStream_t stream)
{
    fprintf(stderr, "step %s\n", step);
    OK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, stream));
    OK(cudaStreamSynchronize(stream));
}

int main(void)
{
    void *host = zeroed(BYTES, 1), *device = NULL, *managed = NULL;
    cudaStream_t stream;
    OK(cudaMalloc(&device, BYTES));
    OK(cudaMallocManaged(&managed, BYTES, cudaMemAttachGlobal));
    OK(cudaStreamCreate(&stream));
    OK(cudaHostRegister(host, BYTES, 0));
    FAILS(cudaHostRegister(host, BYTES, 0), cudaErrorHostMemoryAlreadyRegistered);
    upload("registered", device, host, stream);
    OK(cudaHostUnregister(host));
    FAILS(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
    upload("pageable", device, host, stream);
    fputs("step managed\n", stderr);
    OK(cudaMemAdvise(managed, BYTES, cudaMemAdviseSetReadMostly, 0));
    OK(cudaMemPrefetchAsync(managed, BYTES, 0));
    OK(cudaMemPrefetchAsync(managed, BYTES, cudaCpuDeviceId, stream));
    free(host);
}
