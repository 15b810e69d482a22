/* cudart_names.c: NVIDIA's symbols for the runtime's simplest calls, which some programs make with no header: from
 * Fortran, or from old C. Only a link with Ferry's -lcudart gets them, so they never meet NVIDIA's own. */
#include <stddef.h>

#define FORWARD(name, arguments, ...)                 \
    int name(__VA_ARGS__), ferry_##name(__VA_ARGS__); \
    int name(__VA_ARGS__)                             \
    {                                                 \
        return ferry_##name arguments;                \
    }

FORWARD(cudaGetDeviceCount, (count), int *count)
FORWARD(cudaGetDevice, (device), int *device)
FORWARD(cudaSetDevice, (device), int device)
FORWARD(cudaDeviceSynchronize, (), void)
FORWARD(cudaDeviceReset, (), void)
FORWARD(cudaGetLastError, (), void)
FORWARD(cudaMalloc, (pointer, bytes), void **pointer, size_t bytes)
FORWARD(cudaFree, (pointer), void *pointer)
FORWARD(cudaMemcpy, (to, from, bytes, kind), void *to, const void *from, size_t bytes, int kind)
FORWARD(cudaMemset, (pointer, byte, bytes), void *pointer, int byte, size_t bytes)
