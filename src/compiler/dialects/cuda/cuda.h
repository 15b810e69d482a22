/* cuda.h: CUDA C. A unit is first rewritten as C, in which attributes mark kernels; the usual reader then takes it.
 * The passes below leave nothing of CUDA's in a kernel but barriers and shared variables. */
#ifndef FERRY_CUDA_H
#define FERRY_CUDA_H

#include "ir/ir.h"

/* A function whose body is `if (DEVICE_CODE_MARK) A else B` runs A on devices and B on the host. */
#define DEVICE_CODE_MARK "ferry_in_device_code"

/* What follows the header in a unit that was lowered from C++ starts with a token in this file. */
#define LOWERED_FILE "<lowered>"
#define CLANG_PACKAGES "clang-19, libclang-19-dev, llvm-19-dev and libomp-19-dev"

/* Keeps every line's number. Null after an error. */
const struct source *cuda_as_c(const struct source *source);
/* The declarations of a source that holds only CUDA's header. */
struct unit *parse_cuda_header(const struct source *source);

/* The passes, in order. Each file's first comment explains its own. */
void lower_grids(struct module *module);            /* kernels.c */
void inline_into_grids(struct module *module);      /* inline.c */
void mark_waits(struct module *module);             /* waits.c */
void keep_warps_in_step(struct module *module);     /* lockstep.c */
void offer_warps_in_lanes(struct module *module);   /* lanes.c */
void expand_cuda_library(struct module *module);    /* library.c */
void make_threads_resumable(struct module *module); /* resumable.c */
void resolve_built_ins(struct module *module);      /* names.c */
void follow_gpu_arithmetic(struct module *module);  /* arithmetic.c; it needs the routines */
void lower_additions(struct module *module);        /* additions.c; after normalising */

#endif
