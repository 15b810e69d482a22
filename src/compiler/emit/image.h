/* image.h: CUDA kernels that are compiled ahead of time with the program, so that it needs only the driver. */
#ifndef FERRY_EMIT_IMAGE_H
#define FERRY_EMIT_IMAGE_H

#include "emit/printer.h"

/* Adds one kernel's or routine's CUDA text, if all that it calls is in this module. `pieces` has each language's. */
void add_to_image(struct text *cuda, const struct piece *pieces, const struct token *at);
/* Compiles the text, which lacks only FERRY_GLOBALS_<id>, and prints the C that registers the image. */
void print_image(const struct module *module, const char *cuda, struct text *out);

#endif
