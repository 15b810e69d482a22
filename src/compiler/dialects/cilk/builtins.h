/* builtins.h: the names that Intel's compiler knows without a header. */
#ifndef FERRY_INTEL_BUILTINS_H
#define FERRY_INTEL_BUILTINS_H

#include "c/token.h"

/* Whether the source uses one that it does not declare. */
bool uses_intel_builtins(const struct source *source);
const struct source *rewrite_intel_builtins(const struct source *source);

#endif
