/* ferry_cuda_templates.h: the forms of the runtime's calls that only C++ has. Part of cuda_runtime.h.
 * They take a pointer of any type, a symbol without `&`, and a kernel without a cast. */
extern "C++" {

template <class T> inline cudaError_t cudaMalloc(T **pointer, size_t bytes)
{
    return cudaMalloc((void **)pointer, bytes);
}

template <class T> inline cudaError_t cudaMallocAsync(T **pointer, size_t bytes, cudaStream_t stream)
{
    return cudaMallocAsync((void **)pointer, bytes, stream);
}

template <class T> inline cudaError_t cudaMallocPitch(T **pointer, size_t *pitch, size_t row_bytes, size_t rows)
{
    return cudaMallocPitch((void **)pointer, pitch, row_bytes, rows);
}

template <class T> inline cudaError_t cudaMallocManaged(T **pointer, size_t bytes, unsigned flags = cudaMemAttachGlobal)
{
    return cudaMallocManaged((void **)pointer, bytes, flags);
}

template <class T> inline cudaError_t cudaHostAlloc(T **pointer, size_t bytes, unsigned flags)
{
    return cudaHostAlloc((void **)pointer, bytes, flags);
}

template <class T> inline cudaError_t cudaMallocHost(T **pointer, size_t bytes, unsigned flags = cudaHostAllocDefault)
{
    return cudaHostAlloc((void **)pointer, bytes, flags);
}

template <class T> inline cudaError_t cudaHostGetDevicePointer(T **device_pointer, void *host_pointer, unsigned flags)
{
    return cudaHostGetDevicePointer((void **)device_pointer, host_pointer, flags);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event, unsigned flags)
{
    return cudaEventCreateWithFlags(event, flags);
}

/* ---- Symbols ---- */

template <class T>
inline cudaError_t cudaMemcpyToSymbol(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyHostToDevice)
{
    return cudaMemcpyToSymbol((const void *)&symbol, from, bytes, offset, kind);
}

template <class T>
inline cudaError_t cudaMemcpyToSymbolAsync(const T &symbol, const void *from, size_t bytes, size_t offset = 0,
                                           cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0)
{
    return cudaMemcpyToSymbolAsync((const void *)&symbol, from, bytes, offset, kind, stream);
}

template <class T>
inline cudaError_t cudaMemcpyFromSymbol(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                        cudaMemcpyKind kind = cudaMemcpyDeviceToHost)
{
    return cudaMemcpyFromSymbol(to, (const void *)&symbol, bytes, offset, kind);
}

template <class T>
inline cudaError_t cudaMemcpyFromSymbolAsync(void *to, const T &symbol, size_t bytes, size_t offset = 0,
                                             cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0)
{
    return cudaMemcpyFromSymbolAsync(to, (const void *)&symbol, bytes, offset, kind, stream);
}

template <class T> inline cudaError_t cudaGetSymbolAddress(void **pointer, const T &symbol)
{
    return cudaGetSymbolAddress(pointer, (const void *)&symbol);
}

template <class T> inline cudaError_t cudaGetSymbolSize(size_t *bytes, const T &symbol)
{
    return cudaGetSymbolSize(bytes, (const void *)&symbol);
}

/* ---- Kernels ---- */

template <class T>
inline cudaError_t cudaLaunchKernel(T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes = 0,
                                    cudaStream_t stream = 0)
{
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}

template <class T>
inline cudaError_t cudaLaunchCooperativeKernel(T *kernel, dim3 grid, dim3 block, void **arguments,
                                               size_t shared_bytes = 0, cudaStream_t stream = 0)
{
    return cudaLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}

template <class T> inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel)
{
    return cudaFuncGetAttributes(attributes, (const void *)kernel);
}

template <class T> inline cudaError_t cudaFuncSetAttribute(T *kernel, cudaFuncAttribute attribute, int value)
{
    return cudaFuncSetAttribute((const void *)kernel, attribute, value);
}

template <class T> inline cudaError_t cudaFuncSetCacheConfig(T *kernel, cudaFuncCache preference)
{
    return cudaFuncSetCacheConfig((const void *)kernel, preference);
}

template <class T> inline cudaError_t cudaFuncSetSharedMemConfig(T *kernel, cudaSharedMemConfig banks)
{
    return cudaFuncSetSharedMemConfig((const void *)kernel, banks);
}

template <class T>
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T *kernel, int threads,
                                                                 size_t shared_bytes)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, threads, shared_bytes);
}

template <class T>
inline cudaError_t cudaOccupancyMaxPotentialBlockSize(int *least_blocks, int *threads, T *kernel,
                                                      size_t shared_bytes = 0, int most_threads = 0)
{
    return cudaOccupancyMaxPotentialBlockSize(least_blocks, threads, (const void *)kernel, shared_bytes, most_threads);
}

/* ---- Textures ---- */

/* A texel's type, as so many channels of one type. */
template <class T> struct ferry_texel {
    typedef T channel;
    enum { channels = 1 };
};
#define FERRY_TEXEL(vector, count)                  \
    template <> struct ferry_texel<vector##count> { \
        typedef decltype(vector##count::x) channel; \
        enum { channels = count };                  \
    };
#define FERRY_TEXELS(vector) FERRY_TEXEL(vector, 1) FERRY_TEXEL(vector, 2) FERRY_TEXEL(vector, 4)
FERRY_TEXELS(char)
FERRY_TEXELS(uchar)
FERRY_TEXELS(short)
FERRY_TEXELS(ushort)
FERRY_TEXELS(int)
FERRY_TEXELS(uint)
FERRY_TEXELS(float)
#undef FERRY_TEXELS
#undef FERRY_TEXEL

template <class T> __host__ __device__ constexpr int ferry_channel_bits(int channel)
{
    return channel < ferry_texel<T>::channels ? 8 * (int)sizeof(typename ferry_texel<T>::channel) : 0;
}

template <class T, class Channel = typename ferry_texel<T>::channel>
__host__ __device__ constexpr cudaChannelFormatDesc cudaCreateChannelDesc()
{
    return {ferry_channel_bits<T>(0), ferry_channel_bits<T>(1), ferry_channel_bits<T>(2), ferry_channel_bits<T>(3),
            (Channel)0.5 > 0  ? cudaChannelFormatKindFloat
            : (Channel)-1 < 0 ? cudaChannelFormatKindSigned
                              : cudaChannelFormatKindUnsigned};
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf()
{
    return {16, 0, 0, 0, cudaChannelFormatKindFloat};
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *memory,
                                   const cudaChannelFormatDesc &format, size_t bytes = UINT_MAX)
{
    return cudaBindTexture(offset, &reference, memory, &format, bytes);
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *memory,
                                   size_t bytes = UINT_MAX)
{
    return cudaBindTexture(offset, &reference, memory, &reference.channelDesc, bytes);
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *memory,
                                     const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, &reference, memory, &format, width, height, pitch);
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *memory,
                                     size_t width, size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, &reference, memory, &reference.channelDesc, width, height, pitch);
}

inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array,
                                          const cudaChannelFormatDesc &format)
{
    return cudaBindTextureToArray(&reference, array, &format);
}

inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array)
{
    return cudaBindTextureToArray(&reference, array, &reference.channelDesc);
}

inline cudaError_t cudaUnbindTexture(const textureReference &reference)
{
    return cudaUnbindTexture(&reference);
}
}
