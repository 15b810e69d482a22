/* Stores 64 aligned bytes past the caches. */
static __inline__ __attribute__((unused, always_inline)) void ferry_stream_line(void *to, const void *line)
{
    typedef long part __attribute__((vector_size(16), may_alias));
    __asm__("" : "+r"(line)); /* gcc 12 fails on reading parts of a vector that it has just built */
    __asm__("vmovntdq %4, %0\n\tvmovntdq %5, %1\n\tvmovntdq %6, %2\n\tvmovntdq %7, %3"
            : "=m"(((part *)to)[0]), "=m"(((part *)to)[1]), "=m"(((part *)to)[2]), "=m"(((part *)to)[3])
            : "x"(((const part *)line)[0]), "x"(((const part *)line)[1]), "x"(((const part *)line)[2]),
              "x"(((const part *)line)[3]));
}

static __inline__ __attribute__((unused)) void ferry_stream_end(void)
{
    __asm__ __volatile__("sfence" ::: "memory");
}

/* `then` if `bits` has `bit`, in a form that no compiler turns into a branch. */
static __inline__ __attribute__((unused, always_inline)) char *ferry_either(unsigned long bits, unsigned long bit, char *then, char *otherwise)
{
    __asm__("testq %2, %1\n\tcmovz %3, %0" : "+r"(then) : "r"(bits), "re"(bit), "r"(otherwise) : "cc");
    return then;
}

/* Eight bytes, of which some may lie outside the array. */
static __inline__ __attribute__((unused, always_inline)) unsigned long ferry_peek(const char *address, unsigned long offset)
{
    unsigned long bytes;
    __asm__("movq %1, %0" : "=r"(bytes) : "m"(*(const char(*)[8])(address + offset)));
    return bytes;
}

/* The pointer, which the compiler can no longer take apart. */
static __inline__ __attribute__((unused, always_inline)) char *ferry_opaque(char *pointer)
{
    __asm__("" : "+r"(pointer));
    return pointer;
}
