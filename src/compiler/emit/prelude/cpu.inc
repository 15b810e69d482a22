/* What host code and the CPU's device code use, beside the ABI. */
typedef struct ferry_context {
    const ferry_frame *frame;
    int gang, gangs;
    int thread_limit;
    int has_limit; /* the program gave one */
    int level; /* how many forks enclose this code */
    int played_thread, played_threads; /* where a loop plays the threads of a team; else both 0 */
} ferry_context;

static __attribute__((constructor(101))) void ferry_check_interface(void)
{
    ferry_require_interface(FERRY_INTERFACE);
}

extern int ferry_host_thread(void) __asm__("omp_get_thread_num");
extern int ferry_host_threads(void) __asm__("omp_get_num_threads");
extern int ferry_host_active_level(void) __asm__("omp_get_active_level");
extern int ferry_host_most_levels(void) __asm__("omp_get_max_active_levels");
extern void ferry_set_host_most_levels(int levels) __asm__("omp_set_max_active_levels");
extern int ferry_host_yield(void) __asm__("sched_yield");
extern void *ferry_reset_controls(void);
extern void ferry_restore_controls(void **saved);
extern int ferry_in_final(int depth);
extern int ferry_ancestor(int depth, int played, int played_thread, int level);
extern int ferry_ancestors_team(int depth, int played, int level);
extern int ferry_active_level(int depth, int played);
extern __thread int ferry_default_team_size; /* of the gang that this thread runs; 0 leaves it to the runtime */

static __inline__ __attribute__((unused)) ferry_context ferry_enter_gang(const ferry_frame *frame, int gang, long limit)
{
    ferry_context context;
    context.frame = frame;
    context.gang = gang;
    context.gangs = frame->gangs;
    context.thread_limit = limit > 0 && limit < 1024 ? (int)limit : 1024;
    context.has_limit = limit > 0;
    context.level = context.played_thread = context.played_threads = 0;
    ferry_default_team_size = 0;
    return context;
}

static __inline__ __attribute__((unused)) long ferry_scratch_left(ferry_context context, const char *cursor)
{
    return (const char *)context.frame->scratch + (context.gang + 1) * context.frame->gang_stride - cursor;
}

static __inline__ __attribute__((unused)) ferry_context ferry_forked(ferry_context context)
{
    context.level++;
    context.played_threads = 0;
    return context;
}

static __inline__ __attribute__((unused)) int ferry_thread(ferry_context context)
{
    return context.played_threads ? context.played_thread : context.level ? ferry_host_thread() : 0;
}

static __inline__ __attribute__((unused)) int ferry_threads(ferry_context context)
{
    return context.played_threads ? context.played_threads : context.level ? ferry_host_threads() : 1;
}

static __inline__ __attribute__((unused)) void ferry_set_team_size(int level, int size)
{
    if (!level)
        ferry_default_team_size = size;
}

static __inline__ __attribute__((unused)) int ferry_team_size(ferry_context context, long request)
{
    long size = request > 0 ? request : ferry_default_team_size > 0 ? ferry_default_team_size : context.frame->threads;
    return size < context.thread_limit ? (int)size : context.thread_limit;
}

static __inline__ __attribute__((unused)) ferry_context ferry_played(ferry_context context, long request)
{
    ferry_context played = ferry_forked(context);
    played.played_threads = ferry_team_size(context, request);
    return played;
}

/* A team whose size the program gives gets it also inside a parallel region of the host's. Returns the setting to put
 * back afterwards, or 0. */
static __inline__ __attribute__((unused)) int ferry_allow_team(ferry_context context, long request)
{
    int most;
    if (context.level || (request <= 0 && !context.has_limit && ferry_default_team_size <= 0) ||
        (most = ferry_host_most_levels()) > ferry_host_active_level())
        return 0;
    ferry_set_host_most_levels(ferry_host_active_level() + 1);
    return most;
}

/* The first turns of a loop that may be a wait are seldom one. */
static __inline__ __attribute__((unused)) void ferry_yield(void)
{
    static __thread unsigned turns;
    if (++turns % 64 == 0)
        ferry_host_yield();
}

/* The values are those of acc_device_t; a `type` of 0 is the host. */
static __inline__ __attribute__((unused)) int ferry_on_device(int type, int asked)
{
    return type ? asked == 4 || asked == type : asked == 2;
}

/* Inlined, this would slow the compilation of each kernel. */
static __attribute__((unused, noinline, cold, const)) long ferry_share_of_many(long size, long number, long count)
{
    long rest = size % count;
    return size / count * number + (number < rest ? number : rest);
}

/* Where part `number` of `count` nearly equal parts starts. */
static __inline__ __attribute__((unused)) long ferry_share(long size, long number, long count)
{
    if (size <= count) /* as when each of a played team's threads has one iteration */
        return number < size ? number : size;
    return count == 1 ? size * number : ferry_share_of_many(size, number, count);
}

static __inline__ __attribute__((unused)) long ferry_quotient(long a, long b)
{
    return a / b;
}

static __inline__ __attribute__((unused)) int ferry_min_int(int a, int b) { return a < b ? a : b; }
static __inline__ __attribute__((unused)) int ferry_max_int(int a, int b) { return a > b ? a : b; }
static __inline__ __attribute__((unused)) unsigned ferry_min_uint(unsigned a, unsigned b) { return a < b ? a : b; }
static __inline__ __attribute__((unused)) unsigned ferry_max_uint(unsigned a, unsigned b) { return a > b ? a : b; }
static __inline__ __attribute__((unused)) long ferry_min_long(long a, long b) { return a < b ? a : b; }
static __inline__ __attribute__((unused)) long ferry_max_long(long a, long b) { return a > b ? a : b; }
static __inline__ __attribute__((unused)) unsigned long ferry_min_ulong(unsigned long a, unsigned long b) { return a < b ? a : b; }
static __inline__ __attribute__((unused)) unsigned long ferry_max_ulong(unsigned long a, unsigned long b) { return a > b ? a : b; }

/* For each of `count` ranges: twice the number of its array, plus 1 if it is written; its start; and its end.
 * Whether what is written lies apart from the ranges of all other arrays. */
static __attribute__((unused)) int ferry_lie_apart(long count, ...)
{
    long *ranges = (long *)__builtin_alloca(3 * sizeof(long) * (unsigned long)count), *end = ranges + 3 * count, *a, *b;
    __builtin_va_list rest;
    __builtin_va_start(rest, count);
    for (a = ranges; a < end; a++)
        *a = __builtin_va_arg(rest, long);
    __builtin_va_end(rest);
    for (a = ranges; a < end; a += 3)
        for (b = a + 3; b < end; b += 3)
            if (a[0] / 2 != b[0] / 2 && ((a[0] | b[0]) & 1) && a[1] < b[2] && b[1] < a[2])
                return 0;
    return 1;
}

static __inline__ __attribute__((unused, always_inline)) int ferry_tally_has(const ferry_size *words, void *address)
{
    return (int)__builtin_expect((ferry_size)address - words[FERRY_TALLY_LOW] < words[FERRY_TALLY_SPAN], 1);
}

/* The sums of integers are unsigned, because the whole may fit where a part does not. */
static __inline__ __attribute__((unused, always_inline)) void ferry_tally_int(ferry_size *words, void *to, unsigned amount)
{
    if (ferry_tally_has(words, to))
        *(unsigned *)((ferry_size)to + words[FERRY_TALLY_SHIFT]) += amount;
    else
        ferry_tally_miss(words, to, __extension__ &(unsigned){amount});
}

static __inline__ __attribute__((unused, always_inline)) void ferry_tally_long(ferry_size *words, void *to, unsigned long amount)
{
    if (ferry_tally_has(words, to))
        *(unsigned long *)((ferry_size)to + words[FERRY_TALLY_SHIFT]) += amount;
    else
        ferry_tally_miss(words, to, __extension__ &(unsigned long){amount});
}

static __inline__ __attribute__((unused, always_inline)) void ferry_tally_float(ferry_size *words, void *to, float amount)
{
    if (ferry_tally_has(words, to))
        *(float *)((ferry_size)to + words[FERRY_TALLY_SHIFT]) += amount;
    else
        ferry_tally_miss(words, to, __extension__ &(float){amount});
}

static __inline__ __attribute__((unused, always_inline)) void ferry_tally_double(ferry_size *words, void *to, double amount)
{
    if (ferry_tally_has(words, to))
        *(double *)((ferry_size)to + words[FERRY_TALLY_SHIFT]) += amount;
    else
        ferry_tally_miss(words, to, __extension__ &(double){amount});
}

/* What idle lanes read. */
static const __attribute__((unused, aligned(64))) char ferry_zeros[512] = {0};

static __inline__ __attribute__((unused)) void ferry_fence(void)
{
    __atomic_thread_fence(5);
}

/* Multiplies the numbers in `a` and `b` by those in `c` and `d`, with C's care for infinities. */
static __attribute__((unused, noinline, cold)) void ferry_multiply_floats(float *a, float *b, const float *c, const float *d, int count)
{
    while (count--) {
        _Complex float product = __builtin_complex(a[count], b[count]) * __builtin_complex(c[count], d[count]);
        a[count] = __real__ product;
        b[count] = __imag__ product;
    }
}

/* Multiplies the numbers in `a` and `b` by those in `c` and `d`, with C's care for infinities. */
static __attribute__((unused, noinline, cold)) void ferry_multiply_doubles(double *a, double *b, const double *c, const double *d, int count)
{
    while (count--) {
        _Complex double product = __builtin_complex(a[count], b[count]) * __builtin_complex(c[count], d[count]);
        a[count] = __real__ product;
        b[count] = __imag__ product;
    }
}
