/* cplusplus.h: Ferry does not read C++, so it refuses a C++ source whose directives it would have to compile. */
#ifndef FERRY_DRIVER_CPLUSPLUS_H
#define FERRY_DRIVER_CPLUSPLUS_H

#include "driver/command.h"

bool is_cplusplus(const struct input *source);
/* Reports the first such directive in preprocessed text. A header may declare what C files put on devices. */
bool has_no_directives(const char *path, const char *text, const struct options *options);

#endif
