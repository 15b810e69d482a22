/* arrays.c: memory of three dimensions, and arrays. An array is dense device memory that knows its format. */
#include "cudart/private.h"

#include <limits.h>
#include <stdlib.h>

enum { CUBE_FACES = 6 };

struct cudaArray {
    cudaChannelFormatDesc format;
    ferry_texture layout;
};

cudaError_t ferry_cudart_lay_out(const cudaChannelFormatDesc *format, cudaExtent extent, ferry_texture *out)
{
    CUDA_REQUIRE(format, cudaErrorInvalidValue);
    int bits = format->x, channels = format->w ? 4 : format->y ? 2 : 1;
    bool is_even =
        format->y == (channels > 1 ? bits : 0) && format->z == (channels > 2 ? bits : 0) && format->w == format->z;
    bool has_width = bits == 32 || bits == 16 || (bits == 8 && format->f != cudaChannelFormatKindFloat);
    CUDA_REQUIRE(is_even && has_width && (unsigned)format->f < cudaChannelFormatKindNone,
                 cudaErrorInvalidChannelDescriptor);
    *out = (ferry_texture){.channels = channels, .channel_bytes = bits / CHAR_BIT, .kind = format->f};
    size_t sizes[] = {extent.width, extent.height ? extent.height : 1, extent.depth ? extent.depth : 1};
    size_t bytes = (size_t)(channels * bits / CHAR_BIT);
    for (int axis = 0; axis < 3; axis++) {
        out->pitch[axis] = bytes;
        out->size[axis] = (int)sizes[axis];
        CUDA_REQUIRE(sizes[axis] <= INT_MAX && !__builtin_mul_overflow(bytes, sizes[axis], &bytes),
                     cudaErrorInvalidValue);
    }
    return cudaSuccess;
}

cudaError_t ferry_cudart_array_layout(cudaArray_const_t array, ferry_texture *out)
{
    CUDA_REQUIRE(ferry_cudart_find(array).kind == FERRY_CUDART_ARRAY, cudaErrorInvalidResourceHandle);
    *out = array->layout;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format, cudaExtent extent,
                                        unsigned flags)
{
    ferry_texture layout;
    bool is_cube = extent.width == extent.height && extent.depth && extent.depth % CUBE_FACES == 0;
    CUDA_REQUIRE(array && extent.width && flags < 2 * cudaArrayCubemap && (is_cube || !(flags & cudaArrayCubemap)),
                 cudaErrorInvalidValue);
    CUDA_TRY(ferry_cudart_lay_out(format, extent, &layout));
    void *texels = NULL;
    CUDA_TRY(cudaMalloc(&texels, layout.pitch[2] * (size_t)layout.size[2]));
    layout.texels = texels;
    *array = ferry_duplicate(&(struct cudaArray){*format, layout}, sizeof **array);
    ferry_cudart_remember((ferry_cudart_object){.kind = FERRY_CUDART_ARRAY, .begin = (uintptr_t)*array, .bytes = 1});
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
                                      size_t height, unsigned flags)
{
    return cudaMalloc3DArray(array, format, (cudaExtent){width, height, 0}, flags);
}

FERRY_API cudaError_t cudaFreeArray(cudaArray_t array)
{
    if (!array)
        return cudaSuccess;
    CUDA_REQUIRE(ferry_cudart_forget(array, 1U << FERRY_CUDART_ARRAY).kind, cudaErrorInvalidValue);
    cudaError_t error = cudaFree(array->layout.texels);
    free(array);
    return error;
}

FERRY_API cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array)
{
    CUDA_REQUIRE(format && ferry_cudart_find(array).kind == FERRY_CUDART_ARRAY, cudaErrorInvalidValue);
    *format = array->format;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMalloc3D(cudaPitchedPtr *memory, cudaExtent extent)
{
    size_t rows = 0;
    CUDA_REQUIRE(memory && !__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorInvalidValue);
    *memory = (cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, rows);
}

FERRY_API cudaError_t cudaMemset3D(cudaPitchedPtr memory, int byte, cudaExtent extent)
{
    for (size_t z = 0; z < extent.depth; z++)
        CUDA_TRY(cudaMemset2D((char *)memory.ptr + z * memory.ysize * memory.pitch, memory.pitch, byte, extent.width,
                              extent.height));
    return cudaSuccess;
}

/* ---- Copies ---- */

/* The address of a box in an array, and the array's pitches. The box counts along x in bytes. */
static cudaError_t find_box(cudaArray_const_t array, cudaPos at, cudaExtent box, cudaPitchedPtr *out)
{
    ferry_texture layout;
    CUDA_TRY(ferry_cudart_array_layout(array, &layout));
    size_t width = layout.pitch[1], height = (size_t)layout.size[1], depth = (size_t)layout.size[2];
    CUDA_REQUIRE(at.x <= width && box.width <= width - at.x && at.y <= height && box.height <= height - at.y &&
                     at.z <= depth && box.depth <= depth - at.z,
                 cudaErrorInvalidValue);
    *out = (cudaPitchedPtr){layout.texels + at.z * layout.pitch[2] + at.y * width + at.x, width, width, height};
    return cudaSuccess;
}

/* These two go on into the next rows. */
FERRY_API cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes,
                                        cudaMemcpyKind kind)
{
    cudaPitchedPtr box;
    CUDA_TRY(find_box(to, (cudaPos){x, y, 0}, (cudaExtent){1, 1, 1}, &box));
    return cudaMemcpy(box.ptr, from, bytes, kind);
}

FERRY_API cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                          cudaMemcpyKind kind)
{
    cudaPitchedPtr box;
    CUDA_TRY(find_box(from, (cudaPos){x, y, 0}, (cudaExtent){1, 1, 1}, &box));
    return cudaMemcpy(to, box.ptr, bytes, kind);
}

FERRY_API cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch,
                                          size_t row_bytes, size_t rows, cudaMemcpyKind kind)
{
    cudaPitchedPtr box;
    CUDA_TRY(find_box(to, (cudaPos){x, y, 0}, (cudaExtent){row_bytes, rows, 1}, &box));
    return cudaMemcpy2D(box.ptr, box.pitch, from, pitch, row_bytes, rows, kind);
}

FERRY_API cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                            size_t row_bytes, size_t rows, cudaMemcpyKind kind)
{
    cudaPitchedPtr box;
    CUDA_TRY(find_box(from, (cudaPos){x, y, 0}, (cudaExtent){row_bytes, rows, 1}, &box));
    return cudaMemcpy2D(to, pitch, box.ptr, box.pitch, row_bytes, rows, kind);
}

/* Moves `memory`, or else the array, to the start of the box. */
static cudaError_t find_side(cudaArray_const_t array, size_t texel_bytes, cudaPos at, cudaExtent box,
                             cudaPitchedPtr *memory)
{
    CUDA_REQUIRE(!array != !memory->ptr, cudaErrorInvalidValue);
    if (array)
        return find_box(array, (cudaPos){at.x * texel_bytes, at.y, at.z}, box, memory);
    CUDA_REQUIRE(box.depth <= 1 || at.y + box.height <= memory->ysize, cudaErrorInvalidValue);
    memory->ptr = (char *)memory->ptr + (at.z * memory->ysize + at.y) * memory->pitch + at.x;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *copy, cudaStream_t stream)
{
    CUDA_REQUIRE(copy, cudaErrorInvalidValue);
    ferry_texture layout = {.pitch = {1}};
    if (copy->srcArray || copy->dstArray)
        CUDA_TRY(ferry_cudart_array_layout(copy->srcArray ? copy->srcArray : copy->dstArray, &layout));
    cudaExtent box = {copy->extent.width * layout.pitch[0], copy->extent.height, copy->extent.depth};
    cudaPitchedPtr to = copy->dstPtr, from = copy->srcPtr;
    CUDA_TRY(find_side(copy->dstArray, layout.pitch[0], copy->dstPos, box, &to));
    CUDA_TRY(find_side(copy->srcArray, layout.pitch[0], copy->srcPos, box, &from));
    for (size_t z = 0; z < box.depth; z++)
        CUDA_TRY(cudaMemcpy2DAsync((char *)to.ptr + z * to.ysize * to.pitch, to.pitch,
                                   (char *)from.ptr + z * from.ysize * from.pitch, from.pitch, box.width, box.height,
                                   copy->kind, stream));
    return cudaSuccess;
}

FERRY_API cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *copy)
{
    CUDA_TRY(cudaMemcpy3DAsync(copy, NULL));
    return cudaStreamSynchronize(NULL);
}
