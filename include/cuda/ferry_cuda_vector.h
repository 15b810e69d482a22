/* ferry_cuda_vector.h: float4 and its kin, and dim3. Part of cuda_runtime.h. */

#define FERRY_MAKER static __inline__ __host__ __device__

#define FERRY_MAKE_3(name, type)                         \
    FERRY_MAKER name make_##name(type x, type y, type z) \
    {                                                    \
        name v;                                          \
        v.x = x, v.y = y, v.z = z;                       \
        return v;                                        \
    }

#define FERRY_EVEN_VECTORS(name, type)                                         \
    typedef struct name##1                                                     \
    {                                                                          \
        type x;                                                                \
    }                                                                          \
    name##1;                                                                   \
    typedef struct __align__(2 * sizeof(type)) name##2                         \
    {                                                                          \
        type x, y;                                                             \
    }                                                                          \
    name##2;                                                                   \
    typedef struct __align__(sizeof(type) < 4 ? 4 * sizeof(type) : 16) name##4 \
    {                                                                          \
        type x, y, z, w;                                                       \
    }                                                                          \
    name##4;                                                                   \
    FERRY_MAKER name##1 make_##name##1(type x)                                 \
    {                                                                          \
        name##1 v;                                                             \
        v.x = x;                                                               \
        return v;                                                              \
    }                                                                          \
    FERRY_MAKER name##2 make_##name##2(type x, type y)                         \
    {                                                                          \
        name##2 v;                                                             \
        v.x = x, v.y = y;                                                      \
        return v;                                                              \
    }                                                                          \
    FERRY_MAKER name##4 make_##name##4(type x, type y, type z, type w)         \
    {                                                                          \
        name##4 v;                                                             \
        v.x = x, v.y = y, v.z = z, v.w = w;                                    \
        return v;                                                              \
    }

#define FERRY_VECTORS(name, type)  \
    FERRY_EVEN_VECTORS(name, type) \
    typedef struct name##3         \
    {                              \
        type x, y, z;              \
    }                              \
    name##3;                       \
    FERRY_MAKE_3(name##3, type)

FERRY_VECTORS(char, signed char)
FERRY_VECTORS(uchar, unsigned char)
FERRY_VECTORS(short, short)
FERRY_VECTORS(ushort, unsigned short)
FERRY_VECTORS(int, int)
FERRY_VECTORS(long, long)
FERRY_VECTORS(ulong, unsigned long)
FERRY_VECTORS(longlong, long long)
FERRY_VECTORS(ulonglong, unsigned long long)
FERRY_VECTORS(float, float)
FERRY_VECTORS(double, double)

#ifdef __cplusplus
FERRY_VECTORS(uint, unsigned)
struct dim3 {
    unsigned x, y, z;
    __host__ __device__ constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth)
    {
    }
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z)
    {
    }
    __host__ __device__ constexpr operator uint3() const
    {
        return uint3{x, y, z};
    }
};
#else
typedef struct dim3 {
    unsigned x, y, z;
} dim3;
#define uint3 dim3 /* C has no conversions between them */
FERRY_EVEN_VECTORS(uint, unsigned)
FERRY_MAKE_3(uint3, unsigned)
#endif

#undef FERRY_MAKER
#undef FERRY_VECTORS
#undef FERRY_EVEN_VECTORS
#undef FERRY_MAKE_3
