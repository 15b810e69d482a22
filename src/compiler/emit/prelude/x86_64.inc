/* Stores 64 aligned bytes past the caches. */
static __inline__ __attribute__((unused, always_inline)) void ferry_stream_line(void *to, const void *line)
{
    typedef long part __attribute__((vector_size(16), may_alias));
    __asm__("movntdq %4, %0\n\tmovntdq %5, %1\n\tmovntdq %6, %2\n\tmovntdq %7, %3"
            : "=m"(((part *)to)[0]), "=m"(((part *)to)[1]), "=m"(((part *)to)[2]), "=m"(((part *)to)[3])
            : "x"(((const part *)line)[0]), "x"(((const part *)line)[1]), "x"(((const part *)line)[2]),
              "x"(((const part *)line)[3]));
}

static __inline__ __attribute__((unused)) void ferry_stream_end(void)
{
    __asm__ __volatile__("sfence" ::: "memory");
}
