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

/* glibc's vector math, for fast math. */
typedef float ferry_floats_4 __attribute__((vector_size(16))), ferry_floats_8 __attribute__((vector_size(32)));
typedef double ferry_doubles_2 __attribute__((vector_size(16))), ferry_doubles_4 __attribute__((vector_size(32)));
extern __attribute__((const)) ferry_floats_4 _ZGVbN4v_expf(ferry_floats_4),
    _ZGVbN4v_logf(ferry_floats_4),
    _ZGVbN4v_sinf(ferry_floats_4),
    _ZGVbN4v_cosf(ferry_floats_4),
    _ZGVbN4vv_powf(ferry_floats_4, ferry_floats_4);
extern __attribute__((const)) ferry_floats_8 _ZGVdN8v_expf(ferry_floats_8),
    _ZGVdN8v_logf(ferry_floats_8),
    _ZGVdN8v_sinf(ferry_floats_8),
    _ZGVdN8v_cosf(ferry_floats_8),
    _ZGVdN8vv_powf(ferry_floats_8, ferry_floats_8);
extern __attribute__((const)) ferry_doubles_4 _ZGVdN4v_exp(ferry_doubles_4),
    _ZGVdN4v_log(ferry_doubles_4),
    _ZGVdN4v_sin(ferry_doubles_4),
    _ZGVdN4v_cos(ferry_doubles_4),
    _ZGVdN4vv_pow(ferry_doubles_4, ferry_doubles_4);
extern __attribute__((const)) ferry_doubles_2 _ZGVbN2v_exp(ferry_doubles_2),
    _ZGVbN2v_log(ferry_doubles_2),
    _ZGVbN2v_sin(ferry_doubles_2),
    _ZGVbN2v_cos(ferry_doubles_2),
    _ZGVbN2vv_pow(ferry_doubles_2, ferry_doubles_2);
