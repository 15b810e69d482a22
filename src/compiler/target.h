/* target.h: what the compiler knows about the machines that run its code. */
#ifndef FERRY_TARGET_H
#define FERRY_TARGET_H

#include "support/options.h"

enum { WARP_THREADS = 32 };

enum {
    CACHE_LINE_BYTES = 64,
    FIRST_CACHE_BYTES = 32 << 10,
    SECOND_CACHE_BYTES = 512 << 10,
    LAST_CACHE_BYTES = 32 << 20
};

/* One version of a kernel for CPUs. The runtime calls the highest that the CPU can run. */
struct cpu_target {
    int vector_bytes; /* 0 if the version has only scalar code */
    int registers;
    bool is_x86; /* AVX2's instructions may be named, and for 64 bytes AVX-512's; otherwise only GNU C's operators */
};

/* Version n is for level n of FERRY_CPU_*, up to `widest`. Under -march=native the only version is for this machine. */
int cpu_version_count(const struct options *options, int widest);
struct cpu_target cpu_target(const struct options *options, int version, int widest);
/* For the attribute `target`; null for the first version. */
const char *cpu_features(int version);

#endif
