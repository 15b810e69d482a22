/* foreign_flags.h: the flags of nvc, icc, nvcc and other compilers, in terms of Ferry's and cc's. */
#ifndef FERRY_FOREIGN_FLAGS_H
#define FERRY_FOREIGN_FLAGS_H

#include "driver/process.h"

/* Appends what the flag stands for to `out`, where other foreign flags may be among it, and warns if Ferry lacks what
 * it asks for. Returns how many arguments it has read: 0 if it is not foreign, 2 with `next`, which may be null. */
int translate_foreign_flag(const char *argument, const char *next, string_list *out);
/* Prints the table as Markdown. */
void print_foreign_flags(void);

#endif
