#include "target.h"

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

const char *cpu_features(int level)
{
    return levels[level].features;
}

int cpu_level_count(void)
{
    return COUNT_OF(levels);
}

struct cpu_target cpu_target(const struct options *options, int level)
{
    struct cpu_target target = levels[level].target;
    if (options->portable_vector_bytes && target.vector_bytes)
        return (struct cpu_target){options->portable_vector_bytes, target.registers, false};
    /* AVX-512's instructions are named by gcc's builtins. */
    if (options->host_is_clang && target.vector_bytes > 32)
        target.vector_bytes = 32;
    return target;
}
