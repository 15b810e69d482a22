/* ferry_cuda_arrays.h: memory of three dimensions, arrays, and the host's side of textures. Part of cuda_runtime.h. */

typedef struct cudaExtent {
    size_t width, height, depth;
} cudaExtent;
typedef struct cudaPos {
    size_t x, y, z;
} cudaPos;
typedef struct cudaPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
} cudaPitchedPtr;

typedef enum cudaChannelFormatKind {
    cudaChannelFormatKindSigned,
    cudaChannelFormatKindUnsigned,
    cudaChannelFormatKindFloat,
    cudaChannelFormatKindNone
} cudaChannelFormatKind;
typedef struct cudaChannelFormatDesc {
    int x, y, z, w; /* bits */
    cudaChannelFormatKind f;
} cudaChannelFormatDesc;

#define FERRY_MAKER(type, name, parameters, ...) \
    static __inline__ type name parameters       \
    {                                            \
        type made = {__VA_ARGS__};               \
        return made;                             \
    }
FERRY_MAKER(cudaExtent, make_cudaExtent, (size_t width, size_t height, size_t depth), width, height, depth)
FERRY_MAKER(cudaPos, make_cudaPos, (size_t x, size_t y, size_t z), x, y, z)
FERRY_MAKER(cudaPitchedPtr, make_cudaPitchedPtr, (void *start, size_t pitch, size_t width, size_t height), start, pitch,
            width, height)
FERRY_MAKER(cudaChannelFormatDesc, cudaCreateChannelDesc, (int x, int y, int z, int w, cudaChannelFormatKind kind), x,
            y, z, w, kind)
#undef FERRY_MAKER

/* ---- Arrays, and copies of three dimensions ---- */

typedef struct cudaArray *cudaArray_t;
typedef const struct cudaArray *cudaArray_const_t;
enum { cudaArrayDefault = 0, cudaArrayLayered = 1, cudaArraySurfaceLoadStore = 2, cudaArrayCubemap = 4 };

/* An array counts along x in texels, and other memory in bytes. So does the extent, if an array takes part. */
typedef struct cudaMemcpy3DParms {
    cudaArray_t srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;
    cudaArray_t dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
} cudaMemcpy3DParms;

FERRY_CUDA(cudaMalloc3D, cudaPitchedPtr *memory, cudaExtent extent);
FERRY_CUDA(cudaMemset3D, cudaPitchedPtr memory, int byte, cudaExtent extent);
FERRY_CUDA(cudaMemcpy3D, const cudaMemcpy3DParms *copy);
FERRY_CUDA(cudaMemcpy3DAsync, const cudaMemcpy3DParms *copy, cudaStream_t stream FERRY_OR(0));

FERRY_CUDA(cudaMallocArray, cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width,
           size_t height FERRY_OR(0), unsigned flags FERRY_OR(0));
FERRY_CUDA(cudaMalloc3DArray, cudaArray_t *array, const cudaChannelFormatDesc *format, cudaExtent extent,
           unsigned flags FERRY_OR(0));
FERRY_CUDA(cudaFreeArray, cudaArray_t array);
FERRY_CUDA(cudaGetChannelDesc, cudaChannelFormatDesc *format, cudaArray_const_t array);
/* In these, `x` counts bytes. */
FERRY_CUDA(cudaMemcpyToArray, cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpyFromArray, void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
           cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpy2DToArray, cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t row_bytes,
           size_t rows, cudaMemcpyKind kind);
FERRY_CUDA(cudaMemcpy2DFromArray, void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t row_bytes,
           size_t rows, cudaMemcpyKind kind);

/* ---- Textures and surfaces ---- */

typedef enum cudaTextureAddressMode {
    cudaAddressModeWrap,
    cudaAddressModeClamp,
    cudaAddressModeMirror,
    cudaAddressModeBorder
} cudaTextureAddressMode;
typedef enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear } cudaTextureFilterMode;
typedef enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat } cudaTextureReadMode;
typedef enum cudaSurfaceBoundaryMode {
    cudaBoundaryModeZero,
    cudaBoundaryModeClamp,
    cudaBoundaryModeTrap
} cudaSurfaceBoundaryMode;
typedef enum cudaResourceType {
    cudaResourceTypeArray = 0,
    cudaResourceTypeLinear = 2,
    cudaResourceTypePitch2D = 3
} cudaResourceType;

typedef struct cudaResourceDesc {
    cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            void *devPtr;
            cudaChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
    } res;
} cudaResourceDesc;

typedef struct cudaTextureDesc {
    cudaTextureAddressMode addressMode[3];
    cudaTextureFilterMode filterMode;
    cudaTextureReadMode readMode;
    float borderColor[4];
    int normalizedCoords;
} cudaTextureDesc;

/* What a kernel reads. A texture object or a surface object is the device's address of one. */
typedef struct ferry_texture {
    char *texels;
    size_t pitch[3]; /* in bytes, along each axis */
    int size[3];     /* layers, and the faces of cubes, lie along the last axis */
    int channels, channel_bytes;
    cudaChannelFormatKind kind;
    cudaTextureDesc sampling;
} ferry_texture;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

struct cudaResourceViewDesc;
FERRY_CUDA(cudaCreateTextureObject, cudaTextureObject_t *object, const cudaResourceDesc *resource,
           const cudaTextureDesc *sampling, const struct cudaResourceViewDesc *no_view);
FERRY_CUDA(cudaDestroyTextureObject, cudaTextureObject_t object);
FERRY_CUDA(cudaCreateSurfaceObject, cudaSurfaceObject_t *object, const cudaResourceDesc *resource);
FERRY_CUDA(cudaDestroySurfaceObject, cudaSurfaceObject_t object);

/* The texture references of CUDA before 12. Each is a device variable, and kernels read the device's `ferry_bound`. */
typedef struct textureReference {
    ferry_texture ferry_bound;
    cudaTextureReadMode ferry_read_mode;
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
} textureReference;

FERRY_CUDA(cudaBindTexture, size_t *offset, const textureReference *reference, const void *memory,
           const cudaChannelFormatDesc *format, size_t bytes FERRY_OR(UINT_MAX));
FERRY_CUDA(cudaBindTexture2D, size_t *offset, const textureReference *reference, const void *memory,
           const cudaChannelFormatDesc *format, size_t width, size_t height, size_t pitch);
FERRY_CUDA(cudaBindTextureToArray, const textureReference *reference, cudaArray_const_t array,
           const cudaChannelFormatDesc *format);
FERRY_CUDA(cudaUnbindTexture, const textureReference *reference);
