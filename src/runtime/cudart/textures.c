/* textures.c: describes textures and surfaces to kernels, which sample them in software on every device. */
#include "cudart/private.h"

#include <stdlib.h>
#include <string.h>

/* A size beyond the allocation, as the default of cudaBindTexture is, means the rest of it. */
static cudaError_t describe_linear(void *memory, const cudaChannelFormatDesc *format, size_t bytes, ferry_texture *out)
{
    ferry_cudart_object known = ferry_cudart_find(memory);
    size_t room = known.kind ? known.begin + known.bytes - (uintptr_t)memory : bytes;
    CUDA_TRY(ferry_cudart_lay_out(format, (cudaExtent){1, 1, 1}, out));
    size_t texels = (bytes < room ? bytes : room) / out->pitch[0];
    out->size[0] = texels < INT_MAX ? (int)texels : INT_MAX;
    out->texels = memory;
    return cudaSuccess;
}

static cudaError_t describe_resource(const cudaResourceDesc *resource, ferry_texture *out)
{
    CUDA_REQUIRE(resource, cudaErrorInvalidValue);
    if (resource->resType == cudaResourceTypeArray)
        return ferry_cudart_array_layout(resource->res.array.array, out);
    CUDA_REQUIRE(resource->res.linear.devPtr, cudaErrorInvalidValue);
    if (resource->resType == cudaResourceTypeLinear)
        return describe_linear(resource->res.linear.devPtr, &resource->res.linear.desc,
                               resource->res.linear.sizeInBytes, out);
    cudaExtent extent = {resource->res.pitch2D.width, resource->res.pitch2D.height, 1};
    CUDA_REQUIRE(resource->resType == cudaResourceTypePitch2D && extent.width && extent.height, cudaErrorInvalidValue);
    CUDA_TRY(ferry_cudart_lay_out(&resource->res.pitch2D.desc, extent, out));
    CUDA_REQUIRE(resource->res.pitch2D.pitchInBytes >= out->pitch[1], cudaErrorInvalidValue);
    out->pitch[1] = resource->res.pitch2D.pitchInBytes;
    out->texels = resource->res.pitch2D.devPtr;
    return cudaSuccess;
}

/* Only normalised coordinates wrap or mirror. */
static cudaError_t set_sampling(ferry_texture *texture, cudaTextureDesc sampling)
{
    bool is_float = texture->kind == cudaChannelFormatKindFloat;
    bool normalises = sampling.readMode == cudaReadModeNormalizedFloat;
    CUDA_REQUIRE(!normalises || is_float || texture->channel_bytes <= 2, cudaErrorInvalidNormSetting);
    CUDA_REQUIRE(sampling.filterMode == cudaFilterModePoint || is_float || normalises, cudaErrorInvalidFilterSetting);
    for (int axis = 0; axis < 3; axis++)
        if (!sampling.normalizedCoords && sampling.addressMode[axis] != cudaAddressModeBorder)
            sampling.addressMode[axis] = cudaAddressModeClamp;
    texture->sampling = sampling;
    return cudaSuccess;
}

/* ---- Objects ---- */

FERRY_API cudaError_t cudaCreateTextureObject(cudaTextureObject_t *object, const cudaResourceDesc *resource,
                                              const cudaTextureDesc *sampling,
                                              const struct cudaResourceViewDesc *no_view)
{
    ferry_texture texture;
    void *copy = NULL;
    CUDA_REQUIRE(object && sampling, cudaErrorInvalidValue);
    CUDA_REQUIRE(!no_view, cudaErrorNotSupported);
    CUDA_TRY(describe_resource(resource, &texture));
    CUDA_TRY(set_sampling(&texture, *sampling));
    CUDA_TRY(cudaMalloc(&copy, sizeof texture));
    *object = (uintptr_t)copy;
    return cudaMemcpy(copy, &texture, sizeof texture, cudaMemcpyHostToDevice);
}

FERRY_API cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object)
{
    return cudaFree((void *)(uintptr_t)object);
}

FERRY_API cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *object, const cudaResourceDesc *resource)
{
    CUDA_REQUIRE(resource && resource->resType == cudaResourceTypeArray, cudaErrorInvalidValue);
    return cudaCreateTextureObject(object, resource, &(cudaTextureDesc){0}, NULL);
}

FERRY_API cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object)
{
    return cudaDestroyTextureObject(object);
}

/* ---- References ---- */

typedef struct binding {
    struct binding *next;
    const textureReference *reference;
    const ferry_device *device;
    ferry_texture sent;
} binding;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static binding *_Atomic bindings;

static cudaError_t sample_as(ferry_texture *texture, const textureReference *reference)
{
    const cudaTextureAddressMode *modes = reference->addressMode;
    return set_sampling(texture, (cudaTextureDesc){.addressMode = {modes[0], modes[1], modes[2]},
                                                   .filterMode = reference->filterMode,
                                                   .readMode = reference->ferry_read_mode,
                                                   .normalizedCoords = reference->normalized});
}

static cudaError_t send(const textureReference *reference, const ferry_texture *texture)
{
    return cudaMemcpyToSymbol(reference, texture, sizeof *texture, offsetof(textureReference, ferry_bound),
                              cudaMemcpyHostToDevice);
}

/* Replaces the reference's binding on the current device by `texture`, or by none. */
static void remember(const textureReference *reference, const ferry_texture *texture)
{
    const ferry_device *device = ferry_cudart_current();
    pthread_mutex_lock(&lock);
    binding *first = bindings, **link = &first;
    while (*link && ((*link)->reference != reference || (*link)->device != device))
        link = &(*link)->next;
    binding *old = *link, *rest = old ? old->next : NULL;
    *link = texture ? ferry_duplicate(&(binding){rest, reference, device, *texture}, sizeof **link) : rest;
    bindings = first;
    pthread_mutex_unlock(&lock);
    free(old);
}

static cudaError_t bind(size_t *offset, const textureReference *reference, cudaResourceDesc resource)
{
    ferry_texture texture;
    CUDA_REQUIRE(reference, cudaErrorInvalidTexture);
    CUDA_TRY(describe_resource(&resource, &texture));
    CUDA_TRY(sample_as(&texture, reference));
    CUDA_TRY(send(reference, &texture));
    remember(reference, &texture);
    if (offset)
        *offset = 0;
    return cudaSuccess;
}

FERRY_API cudaError_t cudaBindTexture(size_t *offset, const textureReference *reference, const void *memory,
                                      const cudaChannelFormatDesc *format, size_t bytes)
{
    CUDA_REQUIRE(format, cudaErrorInvalidValue);
    return bind(offset, reference,
                (cudaResourceDesc){cudaResourceTypeLinear, {.linear = {(void *)memory, *format, bytes}}});
}

FERRY_API cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *reference, const void *memory,
                                        const cudaChannelFormatDesc *format, size_t width, size_t height, size_t pitch)
{
    CUDA_REQUIRE(format, cudaErrorInvalidValue);
    return bind(
        offset, reference,
        (cudaResourceDesc){cudaResourceTypePitch2D, {.pitch2D = {(void *)memory, *format, width, height, pitch}}});
}

/* The array's own format counts. */
FERRY_API cudaError_t cudaBindTextureToArray(const textureReference *reference, cudaArray_const_t array,
                                             const cudaChannelFormatDesc *format)
{
    (void)format;
    return bind(NULL, reference, (cudaResourceDesc){cudaResourceTypeArray, {.array = {(cudaArray_t)array}}});
}

FERRY_API cudaError_t cudaUnbindTexture(const textureReference *reference)
{
    CUDA_REQUIRE(reference, cudaErrorInvalidTexture);
    remember(reference, NULL);
    return cudaSuccess;
}

static cudaError_t update(binding *bound)
{
    ferry_texture now = bound->sent;
    CUDA_TRY(sample_as(&now, bound->reference));
    const cudaTextureDesc *is = &now.sampling, *was = &bound->sent.sampling;
    if (is->filterMode == was->filterMode && is->normalizedCoords == was->normalizedCoords &&
        !memcmp(is->addressMode, was->addressMode, sizeof is->addressMode))
        return cudaSuccess;
    bound->sent = now;
    return send(bound->reference, &now);
}

cudaError_t ferry_cudart_update_textures(void)
{
    cudaError_t error = cudaSuccess;
    if (!bindings)
        return error;
    pthread_mutex_lock(&lock);
    for (binding *each = bindings; each && error == cudaSuccess; each = each->next)
        if (each->device == ferry_cudart_current())
            error = update(each);
    pthread_mutex_unlock(&lock);
    return error;
}
