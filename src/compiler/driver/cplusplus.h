/* cplusplus.h: C++ sources, and .cu files where Ferry was built with clang. */
#ifndef FERRY_CPLUSPLUS_H
#define FERRY_CPLUSPLUS_H

#include "driver/job.h"

bool is_cplusplus(const struct input *source);
bool has_clang(void);
/* A source without directives or CUDA goes to the host compiler as it is. */
bool compile_cplusplus(struct job *job);
void add_cplusplus_link_flags(string_list *arguments, const struct command *command);

#endif
