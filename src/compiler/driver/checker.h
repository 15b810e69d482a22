/* checker.h: the host compiler's flags for -fsanitize=offload. Without it, these add nothing. */
#ifndef FERRY_DRIVER_CHECKER_H
#define FERRY_DRIVER_CHECKER_H

#include "driver/command.h"

/* Each goes after the user's flags. */
void add_checker_preprocessor_flags(string_list *arguments, const struct options *options);
void add_checker_compiler_flags(string_list *arguments, const struct options *options);
/* Goes before Ferry's libraries, which are in `folder`. */
void add_checker_linker_flags(string_list *arguments, const struct command *command, const char *folder);

#endif
