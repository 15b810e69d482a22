/* compile.h: the steps that ferrycc has the host compiler do. Each returns false after an error was printed. */
#ifndef FERRY_COMPILE_H
#define FERRY_COMPILE_H

#include "driver/command.h"

/* Takes one source as far as the command's goal, or to an object if that is to link. A null output is standard
 * output, or none. */
bool compile_source(const struct command *command, const struct input *source, const char *output);
/* Every source in `link_flags` has been replaced by its object. */
bool link_program(const struct command *command);

/* The last part of `path` if `drops_folder`, with `suffix` in place of its own. */
const char *path_with_suffix(const char *path, bool drops_folder, const char *suffix);

#endif
