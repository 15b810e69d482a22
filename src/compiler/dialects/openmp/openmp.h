/* openmp.h: the parts of OpenMP that C's parser cannot read as they stand. */
#ifndef FERRY_DIALECT_OPENMP_H
#define FERRY_DIALECT_OPENMP_H

#include "c/token.h"

/* Spells array shaping as a cast, and gives each function in `begin declare variant` a name of its own. */
const struct source *rewrite_openmp_syntax(const struct source *source);

#endif
