#include "target.h"

#include "ferry/abi.h"
#include "support/arena.h"

static const struct {
    const char *features;
    struct cpu_target target;
} levels[] = {
#ifdef __x86_64__
    {NULL, {.registers = 16}},
    {"avx2,fma,bmi2", {32, 16, true}},
    {"avx2,fma,bmi2,avx512f,avx512vl,avx512dq,avx512bw", {64, 32, true}},
#else
    {NULL, {.vector_bytes = 16, .registers = 32}},
#endif
};

const char *cpu_features(int version)
{
    return levels[version].features;
}

int cpu_version_count(const struct options *options, int widest)
{
    return options->is_native ? 1 : widest < COUNT_OF(levels) ? widest + 1 : COUNT_OF(levels);
}

static int native_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512bw")
                   ? FERRY_CPU_AVX512
                   : FERRY_CPU_AVX2;
#endif
    return FERRY_CPU_BASELINE;
}

struct cpu_target cpu_target(const struct options *options, int version, int widest)
{
    int level = !options->is_native ? version : native_level() < widest ? native_level() : widest;
    struct cpu_target target = levels[level].target;
    if (options->portable_vector_bytes && target.vector_bytes)
        return (struct cpu_target){options->portable_vector_bytes, target.registers, false};
    /* AVX-512's instructions are named by gcc's builtins. */
    if (options->host_is_clang && target.vector_bytes > 32)
        target.vector_bytes = 32;
    return target;
}
