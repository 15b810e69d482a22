/* cuda_gl_interop.h: Ferry cannot share memory with OpenGL, so each call gives cudaErrorNotSupported. Programs that
 * also run without a window can be built. */
#ifndef __CUDA_GL_INTEROP_H__
#define __CUDA_GL_INTEROP_H__

#include "../cuda_runtime.h"

#include <GL/gl.h>

typedef struct cudaGraphicsResource *cudaGraphicsResource_t;
enum { cudaGraphicsMapFlagsNone, cudaGraphicsMapFlagsReadOnly, cudaGraphicsMapFlagsWriteDiscard };
enum { cudaGraphicsRegisterFlagsNone, cudaGraphicsRegisterFlagsReadOnly, cudaGraphicsRegisterFlagsWriteDiscard };

#define FERRY_UNSUPPORTED(name)                                                        \
    static __inline__ cudaError_t name(__attribute__((unused)) const void *first, ...) \
    {                                                                                  \
        return cudaErrorNotSupported;                                                  \
    }
FERRY_UNSUPPORTED(cudaGraphicsGLRegisterBuffer)
FERRY_UNSUPPORTED(cudaGraphicsGLRegisterImage)
FERRY_UNSUPPORTED(cudaGraphicsUnregisterResource)
FERRY_UNSUPPORTED(cudaGraphicsResourceGetMappedPointer)
FERRY_UNSUPPORTED(cudaGraphicsSubResourceGetMappedArray)
#undef FERRY_UNSUPPORTED

static __inline__ cudaError_t cudaGraphicsMapResources(__attribute__((unused)) int count, ...)
{
    return cudaErrorNotSupported;
}
#define cudaGraphicsUnmapResources cudaGraphicsMapResources

#endif
