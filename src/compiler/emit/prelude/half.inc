// _Float16, which NVRTC lacks. Each operation is done in float, and then rounded.
#ifndef FERRY_HAS_HALF
#define FERRY_HAS_HALF
struct ferry_float16 {
    unsigned short bits;
    ferry_float16() = default;
    __device__ ferry_float16(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
    __device__ ferry_float16(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(x)); }
    template <class Integer, class = decltype(Integer() % 1)> __device__ ferry_float16(Integer x) : ferry_float16((float)x) {}
    template <int = 0> __device__ ferry_float16(const volatile ferry_float16 &other) : bits(other.bits) {}
    template <int = 0> __device__ ferry_float16 operator=(ferry_float16 other) volatile { return bits = other.bits, other; }
    __device__ operator float() const volatile
    {
        float x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
        return x;
    }
};
#define FERRY_HALF_OPERATOR(op)                                                                          \
    FERRY_INLINE ferry_float16 operator op(ferry_float16 a, ferry_float16 b) { return (float)a op(float) b; }     \
    template <class T> FERRY_INLINE ferry_float16 operator op##=(ferry_float16 &a, T b) { return a = (T)a op b; }
FERRY_HALF_OPERATOR(+) FERRY_HALF_OPERATOR(-) FERRY_HALF_OPERATOR(*) FERRY_HALF_OPERATOR(/)
FERRY_INLINE ferry_float16 operator-(ferry_float16 a) { return -(float)a; }
FERRY_INLINE ferry_float16 operator++(ferry_float16 &a) { return a += 1.0f; }
FERRY_INLINE ferry_float16 operator--(ferry_float16 &a) { return a -= 1.0f; }
FERRY_INLINE ferry_float16 operator++(ferry_float16 &a, int) { ferry_float16 old = a; return ++a, old; }
FERRY_INLINE ferry_float16 operator--(ferry_float16 &a, int) { ferry_float16 old = a; return --a, old; }
#endif
