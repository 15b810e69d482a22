/* kernel.h: what the passes over CUDA's kernels share. */
#ifndef FERRY_CUDA_KERNEL_H
#define FERRY_CUDA_KERNEL_H

#include "dialects/cuda/cuda.h"
#include "ir/grid.h"

/* kernels.c */
/* The code of each kernel for each device that is not CUDA. */
thread_code_list emulated_codes(const struct module *module);

/* launches.c */
void find_usual_block(struct module *module, struct grid *grid);

/* library.c */
/* A function that Ferry's CUDA headers define. */
bool is_header_function(const struct symbol *function);
struct expr *call_of_header_function(struct module *module, const char *name, expr_list arguments,
                                     const struct token *at);
/* The pass, for one body. */
void expand_library_calls(struct module *module, struct stmt *body, enum grid_target target);

/* names.c */
/* Whether `expr` is threadIdx. */
bool is_thread_index(const struct expr *expr);
/* Whether the function, or one that it calls, only has a meaning inside a block. */
bool needs_block(struct module *module, struct symbol *function);

#endif
