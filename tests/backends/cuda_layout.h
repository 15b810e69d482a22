/* cuda_layout.h: the sizes and offsets of CUDA's types, by whichever declarations the including file has. */
#ifndef CUDA_LAYOUT_H
#define CUDA_LAYOUT_H

#include <stddef.h>

#define MEMBER(name) offsetof(CUDA_MEMCPY2D, name), sizeof((CUDA_MEMCPY2D){0}.name)
#define CUDA_LAYOUT                                                                                           \
    sizeof(CUresult), sizeof(nvrtcResult), sizeof(CUdevice), sizeof(CUdeviceptr), sizeof(CUdevice_attribute), \
        sizeof(CUfunction_attribute), sizeof(CUpointer_attribute), sizeof(CUcontext), sizeof(CUstream),       \
        sizeof(CUevent), sizeof(CUmodule), sizeof(CUfunction), sizeof(nvrtcProgram), sizeof(CUipcMemHandle),  \
        sizeof(CUDA_MEMCPY2D), MEMBER(srcXInBytes), MEMBER(srcY), MEMBER(srcMemoryType), MEMBER(srcHost),     \
        MEMBER(srcDevice), MEMBER(srcArray), MEMBER(srcPitch), MEMBER(dstXInBytes), MEMBER(dstY),             \
        MEMBER(dstMemoryType), MEMBER(dstHost), MEMBER(dstDevice), MEMBER(dstArray), MEMBER(dstPitch),        \
        MEMBER(WidthInBytes), MEMBER(Height)

/* By Ferry's declarations. */
extern const size_t ferry_cuda_layout[];

#endif
