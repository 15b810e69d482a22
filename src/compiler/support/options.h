/* options.h: what the command line says about a translation. */
#ifndef FERRY_OPTIONS_H
#define FERRY_OPTIONS_H

#include <stdbool.h>

enum output_form { FORM_C, FORM_CUDA, FORM_OPENCL, FORM_IR };

struct text;

struct options {
    bool openacc, openmp;
    bool cuda;     /* the source is CUDA C */
    bool from_cxx; /* the source is C that dialects/cxx has lowered */
    enum output_form form;
    const char *dump_after; /* a pass's name, or null */
    bool info;              /* -Minfo */
    bool parse_all;         /* --parse-all: parse every function body, needed or not */
    bool verifies_ir;       /* --verify-ir */
    bool host_is_clang;
    int optimization;          /* the -O level; -Os and -Og are 1, -Ofast is 3 */
    bool is_native;            /* -march=native */
    bool exact_math;           /* -Kieee: no vector math library */
    bool forces_vectors;       /* --force-vectors, for tests: whatever the cost model says */
    int portable_vector_bytes; /* --portable-vectors, for tests: GNU C's operators alone, at this size; or 0 */
    bool fast_math, no_contract;
    bool math_errno, trapping_math; /* the flags ask for them, so device code has them too */
    bool safe_pointers;             /* -Msafeptr: distinct pointers do not overlap */
    bool loose_aliasing;            /* -fno-strict-aliasing */
    bool prefers_host;              /* -ta=multicore */
    bool keeps_to_host;             /* -fno-offload */
    bool must_offload;              /* -fmandatory-offload */
    bool managed;                   /* -fmanaged: the program's heap is shared memory */
    bool local_subscripts;          /* -fxmp-local-subscripts */
    bool checks_mappings;           /* -fsanitize=offload */
    const char *architectures;      /* --offload-arch, such as "sm_80,sm_90"; or null */
    /* With those: compiles CUDA text to an image for the driver. False after an error was printed. */
    bool (*compile_cuda)(const struct options *options, const char *text, struct text *image);
};

#endif
