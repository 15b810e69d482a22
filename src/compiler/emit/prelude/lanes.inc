/* `a` where `holds` is 1 and `b` where it is 0, in a form that no compiler turns back into a branch. */
static __inline__ __attribute__((unused)) int ferry_blend_4(int holds, int a, int b)
{
    return (a & -holds) | (b & (holds - 1));
}

static __inline__ __attribute__((unused)) long ferry_blend_8(long holds, long a, long b)
{
    return (a & -holds) | (b & (holds - 1));
}

static __inline__ __attribute__((unused)) float ferry_blend_real_4(int holds, float a, float b)
{
    union { float real; int bits; } x, y;
    x.real = a, y.real = b;
    x.bits = ferry_blend_4(holds, x.bits, y.bits);
    return x.real;
}

static __inline__ __attribute__((unused)) double ferry_blend_real_8(long holds, double a, double b)
{
    union { double real; long bits; } x, y;
    x.real = a, y.real = b;
    x.bits = ferry_blend_8(holds, x.bits, y.bits);
    return x.real;
}
