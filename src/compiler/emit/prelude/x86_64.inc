/* Stores 64 aligned bytes past the caches. */
static __inline__ __attribute__((unused, always_inline)) void ferry_stream_line(void *to, const void *line)
{
    typedef long part __attribute__((vector_size(16), may_alias));
    __asm__("vmovntdq %4, %0\n\tvmovntdq %5, %1\n\tvmovntdq %6, %2\n\tvmovntdq %7, %3"
            : "=m"(((part *)to)[0]), "=m"(((part *)to)[1]), "=m"(((part *)to)[2]), "=m"(((part *)to)[3])
            : "x"(((const part *)line)[0]), "x"(((const part *)line)[1]), "x"(((const part *)line)[2]),
              "x"(((const part *)line)[3]));
}

static __inline__ __attribute__((unused)) void ferry_stream_end(void)
{
    __asm__ __volatile__("sfence" ::: "memory");
}

/* clang has no lasting builtin for the root of a vector. */
typedef float ferry_float4 __attribute__((vector_size(16)));
static __inline__ __attribute__((unused, always_inline, target("avx"))) ferry_float4 ferry_sqrt_float4(ferry_float4 x)
{
    __asm__("vsqrtps %1, %0" : "=x"(x) : "x"(x));
    return x;
}

typedef float ferry_float8 __attribute__((vector_size(32)));
static __inline__ __attribute__((unused, always_inline, target("avx"))) ferry_float8 ferry_sqrt_float8(ferry_float8 x)
{
    __asm__("vsqrtps %1, %0" : "=x"(x) : "x"(x));
    return x;
}

typedef double ferry_double4 __attribute__((vector_size(32)));
static __inline__ __attribute__((unused, always_inline, target("avx"))) ferry_double4 ferry_sqrt_double4(ferry_double4 x)
{
    __asm__("vsqrtpd %1, %0" : "=x"(x) : "x"(x));
    return x;
}
