// The kernels of kernels.py.
typedef unsigned long long word;
#define KERNEL(name) extern "C" __global__ void name(word *words)
#define THREAD threadIdx.x
#define ALL 0xffffffffU

// ---- Control ----

struct pair {
    word low, high;
};

__device__ __noinline__ word fibonacci(word n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ __noinline__ word square(word n)
{
    return n * n;
}

__device__ __noinline__ pair raise(pair p, int which)
{
    (&p.low)[which] += 1000;
    return p;
}

__device__ word (*functions[])(word) = {fibonacci, square};
__device__ word table[] = {10, 20, 30};
__device__ word *middle = table + 1;

KERNEL(calls)
{
    pair p = raise({functions[THREAD % 2](THREAD / 2), middle[THREAD % 2]}, THREAD % 3 == 0);
    words[THREAD] = p.low + 2 * p.high;
}

__device__ __noinline__ word descend(word depth)
{
    volatile word kept[8];
    kept[depth % 8] = depth;
    return depth ? descend(depth - 1) + kept[depth % 8] : 0;
}

KERNEL(recurses)
{
    *words = descend(*words);
}

KERNEL(switches)
{
    unsigned result;
    asm("{ targets: .branchtargets one, two, three; brx.idx %1, targets;"
        "one: mov.u32 %0, 7; bra end; two: mov.u32 %0, 8; bra end; three: mov.u32 %0, 9; end: }"
        : "=r"(result)
        : "r"(THREAD % 3));
    words[THREAD] = result;
}

KERNEL(divides_widely)
{
    unsigned __int128 *wide = (unsigned __int128 *)words + 2 * THREAD, a = wide[0], b = wide[1];
    wide[0] = a / b;
    wide[1] = a % b;
}

KERNEL(prints)
{
    printf("%d%% %s %5.2f %llx\n", -3, "of", 2.5, *words);
}

// ---- Threads together ----

KERNEL(shuffles)
{
    word *own = words + 9 * THREAD;
    int is_same;
    own[0] = __shfl_sync(ALL, THREAD, 5, 8);
    own[1] = __shfl_up_sync(ALL, THREAD, 3, 16);
    own[2] = __shfl_down_sync(ALL, (word)THREAD << 32, 2) >> 32;
    own[3] = __shfl_xor_sync(ALL, THREAD, 9);
    own[4] = __ballot_sync(ALL, THREAD % 4 == 0);
    own[5] = __match_any_sync(ALL, THREAD / 8) + (__match_all_sync(ALL, THREAD, &is_same) | is_same);
    own[6] = __any_sync(ALL, THREAD == 3) + 2 * __all_sync(ALL, THREAD != 3) + 4 * __uni_sync(ALL, 0);
    own[7] = THREAD < 8 ? __reduce_add_sync(0xff, THREAD) : __reduce_max_sync(~0xffU, -(int)THREAD) + 100;
    if (THREAD % 2)
        own[8] = __activemask();
}

// Warp 0 hands values to warp 1 through named barriers, while warp 2 is elsewhere.
KERNEL(hands_over)
{
    __shared__ word values[32];
    if (THREAD < 32) {
        values[THREAD] = THREAD + 1;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (THREAD < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        atomicAdd(words, values[63 - THREAD]);
    }
    words[1] = __syncthreads_count(THREAD % 3 == 0) + 1000 * __syncthreads_and(1) + 2000 * __syncthreads_and(THREAD);
}

KERNEL(locks)
{
    while (atomicCAS(words, 0, 1) != 0)
        continue;
    ((volatile word *)words)[1] = ((volatile word *)words)[1] + 1;
    atomicExch(words, 0);
}

// Each thread waits for the one after it, also in other warps and blocks.
KERNEL(waits_in_line)
{
    while (*(volatile word *)words != gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + THREAD))
        if (blockIdx.x % 2)
            __nanosleep(10);
    atomicAdd(words, 1);
}

KERNEL(copies_asynchronously)
{
    __shared__ __align__(16) word tile[2];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, 8; cp.async.wait_all;" ::"r"(
                     (unsigned)__cvta_generic_to_shared(tile)),
                 "l"(words + 2)
                 : "memory");
    words[0] = tile[0];
    words[1] = tile[1];
}

// ---- Mistakes ----

KERNEL(lacks_a_barrier)
{
    __shared__ word values[64];
    values[THREAD] = 1;
    words[blockIdx.x * blockDim.x + THREAD] = values[(THREAD + words[128]) % blockDim.x];
}

KERNEL(lends_its_variable)
{
    __shared__ word *volatile lent;
    word own = THREAD;
    if (THREAD == 0)
        lent = &own;
    __syncthreads();
    words[THREAD] = *lent;
}

KERNEL(adds_to_its_variable)
{
    word own = 0, *volatile hidden = *words ? words : &own;
    atomicAdd(hidden, 1);
}

KERNEL(overruns_its_array)
{
    volatile word own[4];
    own[*words] = 1;
}

KERNEL(reads_what_it_wrote)
{
    ((char *)words)[words[0]] = 1;
    __syncthreads();
    words[2] = __ldg((unsigned *)words + 2);
}

KERNEL(asserts)
{
    assert(*words == 1);
}

KERNEL(uses_the_unknown)
{
    asm volatile("pmevent 1;");
}

// ---- Counts ----

KERNEL(strides)
{
    words[1 + THREAD * *words] += 1;
}

KERNEL(tallies)
{
    __shared__ unsigned bins[2];
    atomicAdd(&bins[THREAD % 2], 1);
    __syncthreads();
    if (THREAD < 2)
        atomicAdd(&words[THREAD], bins[THREAD]);
}

KERNEL(spills)
{
    volatile unsigned own[8];
    own[*words] = 1;
    words[1] = own[*words];
}
