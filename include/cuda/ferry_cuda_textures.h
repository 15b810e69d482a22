/* ferry_cuda_textures.h: reads of textures and surfaces, in software on every device. The rules are those of the
 * chapter on texture fetching in CUDA's programming guide. */
#include "ferry_cuda_half_bits.h"

template <class T, int dimensions = 1, cudaTextureReadMode mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture : textureReference {
    __host__ __device__ constexpr texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint,
                                          cudaTextureAddressMode address = cudaAddressModeClamp)
        : textureReference{{}, mode, is_normalized, filter, {address, address, address}, cudaCreateChannelDesc<T>()}
    {
    }
};
enum { cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D };

namespace ferry_textures
{

/* Makes a texel of its channels, and names the type that has as many floats. */
template <class T, int channels = ferry_texel<T>::channels, bool is_vector = __is_class(T)> struct shape {
    typedef float floats;
    template <class C> static __device__ T make(C x, C, C, C)
    {
        return x;
    }
};
template <class T> struct shape<T, 1, true> {
    typedef float1 floats;
    template <class C> static __device__ T make(C x, C, C, C)
    {
        return T{x};
    }
};
template <class T> struct shape<T, 2, true> {
    typedef float2 floats;
    template <class C> static __device__ T make(C x, C y, C, C)
    {
        return T{x, y};
    }
};
template <class T> struct shape<T, 4, true> {
    typedef float4 floats;
    template <class C> static __device__ T make(C x, C y, C z, C w)
    {
        return T{x, y, z, w};
    }
};

/* What a reference gives. */
template <class T, cudaTextureReadMode mode> struct result {
    typedef T type;
};
template <class T> struct result<T, cudaReadModeNormalizedFloat> {
    typedef typename shape<T>::floats type;
};

/* A null texel is the border. */
template <class C> __device__ C channel(const ferry_texture &t, const char *texel, int number)
{
    if (!texel || number >= t.channels)
        return texel ? (C)0 : (C)t.sampling.borderColor[number];
    if (t.channel_bytes >= (int)sizeof(C))
        return *(const C *)(texel + number * t.channel_bytes);
    int top = t.channel_bytes == 1 ? 0x80 : 0x8000;
    int bits = t.channel_bytes == 1 ? ((const unsigned char *)texel)[number] : ((const unsigned short *)texel)[number];
    if (t.kind == cudaChannelFormatKindFloat)
        return (C)ferry_float_of_half(bits);
    bool is_signed = t.kind == cudaChannelFormatKindSigned;
    int value = is_signed ? (bits ^ top) - top : bits;
    return t.sampling.readMode == cudaReadModeElementType
               ? (C)value
               : (C)fmaxf((float)value / (float)(is_signed ? top - 1 : 2 * top - 1), -1);
}

template <class T, class C = typename ferry_texel<T>::channel>
__device__ T read(const ferry_texture &t, const char *texel)
{
    enum { count = ferry_texel<T>::channels };
    return shape<T>::make(channel<C>(t, texel, 0), count > 1 ? channel<C>(t, texel, 1) : C(),
                          count > 2 ? channel<C>(t, texel, 2) : C(), count > 3 ? channel<C>(t, texel, 3) : C());
}

inline __device__ const char *texel_at(const ferry_texture &t, int x, int y, int z)
{
    return (x | y | z) < 0 ? nullptr : t.texels + x * t.pitch[0] + y * t.pitch[1] + z * t.pitch[2];
}

/* The two texels around a coordinate, each -1 if it is in the border, and the weight of the second. */
struct span {
    int low, high;
    float weight;
};

inline __device__ int addressed(int i, int size, cudaTextureAddressMode mode)
{
    if (i >= 0 && i < size)
        return i;
    return mode == cudaAddressModeBorder ? -1 : (i < 0) == (mode == cudaAddressModeWrap) ? size - 1 : 0;
}

/* A weight has 8 bits of fraction, as in the hardware. */
inline __device__ span locate(const ferry_texture &t, int axis, float x, bool is_normalized)
{
    cudaTextureAddressMode mode = t.sampling.addressMode[axis];
    int size = t.size[axis];
    x = mode == cudaAddressModeWrap ? x - floorf(x) : mode == cudaAddressModeMirror ? fabsf(x - 2 * rintf(x / 2)) : x;
    x = (is_normalized ? x * (float)size : x) - (t.sampling.filterMode == cudaFilterModeLinear ? 0.5f : 0);
    x = fminf(fmaxf(x, -2), (float)size);
    int low = (int)floorf(x);
    return span{addressed(low, size, mode), addressed(low + 1, size, mode), rintf((x - (float)low) * 256) / 256};
}

template <class T, int dimensions>
__device__ T sample(const ferry_texture &t, float x, float y, float z, int layer = 0, bool is_cube = false)
{
    typedef typename ferry_texel<T>::channel C;
    enum { count = ferry_texel<T>::channels };
    bool is_normalized = is_cube || t.sampling.normalizedCoords;
    span u = locate(t, 0, x, is_normalized), v = dimensions > 1 ? locate(t, 1, y, is_normalized) : span{0, 0, 0};
    span w =
        dimensions > 2 ? locate(t, 2, z, is_normalized) : span{addressed(layer, t.size[2], cudaAddressModeClamp), 0, 0};
    if ((C)0.5f == 0 || t.sampling.filterMode == cudaFilterModePoint)
        return read<T>(t, texel_at(t, u.low, v.low, w.low));
    float4 sum = {0, 0, 0, 0};
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        const char *texel =
            texel_at(t, corner & 1 ? u.high : u.low, corner & 2 ? v.high : v.low, corner & 4 ? w.high : w.low);
        float weight = (corner & 1 ? u.weight : 1 - u.weight) * (corner & 2 ? v.weight : 1 - v.weight) *
                       (corner & 4 ? w.weight : 1 - w.weight);
        sum.x += weight * channel<float>(t, texel, 0);
        sum.y += count > 1 ? weight * channel<float>(t, texel, 1) : 0;
        sum.z += count > 2 ? weight * channel<float>(t, texel, 2) : 0;
        sum.w += count > 3 ? weight * channel<float>(t, texel, 3) : 0;
    }
    return shape<T>::make((C)sum.x, (C)sum.y, (C)sum.z, (C)sum.w);
}

/* The direction's largest component chooses the face. */
template <class T> __device__ T sample_cube(const ferry_texture &t, float x, float y, float z, int layer = 0)
{
    int axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
    float major = axis == 0 ? x : axis == 1 ? y : z, size = fabsf(major);
    float across = axis == 0 ? -z / major : axis == 1 ? x / size : x / major, down = axis == 1 ? z / major : -y / size;
    return sample<T, 2>(t, (across + 1) / 2, (down + 1) / 2, 0, 6 * layer + 2 * axis + (major < 0), true);
}

template <class T> __device__ T fetch(const ferry_texture &t, int i)
{
    return (unsigned)i < (unsigned)t.size[0] ? read<T>(t, t.texels + i * t.pitch[0]) : T();
}

/* Null where the access is dropped. `x` counts bytes. */
template <class T>
__device__ T *on_surface(cudaSurfaceObject_t surface, int x, int y, int z, cudaSurfaceBoundaryMode mode)
{
    const ferry_texture &t = *(const ferry_texture *)surface;
    int across = min(max(x, 0), (int)(t.pitch[1] - sizeof(T))), down = min(max(y, 0), t.size[1] - 1),
        deep = min(max(z, 0), t.size[2] - 1);
    bool is_inside = across == x && down == y && deep == z;
    if (!is_inside && mode == cudaBoundaryModeTrap)
        __trap();
    return is_inside || mode == cudaBoundaryModeClamp ? (T *)(t.texels + across + down * t.pitch[1] + deep * t.pitch[2])
                                                      : nullptr;
}

} // namespace ferry_textures

/* Each read has a form for objects, one that stores its result, and one for references. */
#define FERRY_TEXTURE_READ(name, value, ...)                                                 \
    template <class T> __device__ T name(cudaTextureObject_t object, __VA_ARGS__)            \
    {                                                                                        \
        const ferry_texture &t = *(const ferry_texture *)object;                             \
        return ferry_textures::value;                                                        \
    }                                                                                        \
    template <class T> __device__ void name(T *out, cudaTextureObject_t object, __VA_ARGS__) \
    {                                                                                        \
        const ferry_texture &t = *(const ferry_texture *)object;                             \
        *out = ferry_textures::value;                                                        \
    }                                                                                        \
    template <class Stored, int dimensions, cudaTextureReadMode mode,                        \
              class T = typename ferry_textures::result<Stored, mode>::type>                 \
    __device__ T name(const texture<Stored, dimensions, mode> &reference, __VA_ARGS__)       \
    {                                                                                        \
        const ferry_texture &t = reference.ferry_bound;                                      \
        return ferry_textures::value;                                                        \
    }
#define FERRY_SAMPLE(dimensions) sample<T, dimensions>
FERRY_TEXTURE_READ(tex1Dfetch, fetch<T>(t, i), int i)
FERRY_TEXTURE_READ(tex1D, FERRY_SAMPLE(1)(t, x, 0, 0), float x)
FERRY_TEXTURE_READ(tex2D, FERRY_SAMPLE(2)(t, x, y, 0), float x, float y)
FERRY_TEXTURE_READ(tex3D, FERRY_SAMPLE(3)(t, x, y, z), float x, float y, float z)
FERRY_TEXTURE_READ(tex1DLayered, FERRY_SAMPLE(1)(t, x, 0, 0, layer), float x, int layer)
FERRY_TEXTURE_READ(tex2DLayered, FERRY_SAMPLE(2)(t, x, y, 0, layer), float x, float y, int layer)
FERRY_TEXTURE_READ(texCubemap, sample_cube<T>(t, x, y, z), float x, float y, float z)
FERRY_TEXTURE_READ(texCubemapLayered, sample_cube<T>(t, x, y, z, layer), float x, float y, float z, int layer)
#undef FERRY_SAMPLE
#undef FERRY_TEXTURE_READ

#define FERRY_SURFACE(name, row, plane, ...)                                         \
    template <class T>                                                               \
    __device__ T name##read(cudaSurfaceObject_t surface, __VA_ARGS__,                \
                            cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)     \
    {                                                                                \
        const T *at = ferry_textures::on_surface<T>(surface, x, row, plane, mode);   \
        return at ? *at : T();                                                       \
    }                                                                                \
    template <class T>                                                               \
    __device__ void name##read(T *out, cudaSurfaceObject_t surface, __VA_ARGS__,     \
                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap)  \
    {                                                                                \
        const T *at = ferry_textures::on_surface<T>(surface, x, row, plane, mode);   \
        *out = at ? *at : T();                                                       \
    }                                                                                \
    template <class T>                                                               \
    __device__ void name##write(T value, cudaSurfaceObject_t surface, __VA_ARGS__,   \
                                cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) \
    {                                                                                \
        if (T *at = ferry_textures::on_surface<T>(surface, x, row, plane, mode))     \
            *at = value;                                                             \
    }
FERRY_SURFACE(surf1D, 0, 0, int x)
FERRY_SURFACE(surf2D, y, 0, int x, int y)
FERRY_SURFACE(surf3D, y, z, int x, int y, int z)
FERRY_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)
#undef FERRY_SURFACE
