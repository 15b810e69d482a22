/* cilk.h: a stage before any parser, which turns Intel's keywords into offload pragmas and plain attributes. */
#ifndef FERRY_COMPILER_CILK_H
#define FERRY_COMPILER_CILK_H

#include "c/token.h"

/* Whether this token starts something that the stage rewrites. */
bool is_cilk_keyword(const struct token *token);
/* Gives `source` itself if it has none. Reports errors and carries on. */
const struct source *rewrite_cilk_keywords(const struct source *source);

#endif
