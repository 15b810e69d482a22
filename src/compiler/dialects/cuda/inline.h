/* inline.h: puts a kernel and the functions that it calls into one body, for one kind of device. */
#ifndef FERRY_CUDA_INLINE_H
#define FERRY_CUDA_INLINE_H

#include "ir/grid.h"

enum { NAME_THREAD, NAME_BLOCK, NAME_BLOCK_SIZE, NAME_GRID_SIZE, BUILT_IN_NAMES };

struct target {
    enum { TARGET_CUDA = FERRY_CUDA, TARGET_OPENCL = FERRY_OPENCL, TARGET_CPU } kind;
    struct expr *names[BUILT_IN_NAMES][AXES]; /* what threadIdx and its kin stand for */
};

/* inline.c. Only functions of other units, and recursive calls, stay calls. */
struct thread_code inline_kernel(struct module *module, struct function *kernel, const struct target *target);

/* names.c */
/* Replaces built-in variables, constants and shared variables. */
void resolve_names(struct thread_code *code, const struct target *target);
/* Whether the function, or one that it calls, only has a meaning inside a block. */
bool needs_block(struct module *module, struct symbol *function);

#endif
