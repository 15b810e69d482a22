/* translate.h: from preprocessed C with directives to plain C, or to one of the forms that --emit prints. */
#ifndef FERRY_TRANSLATE_H
#define FERRY_TRANSLATE_H

#include "c/token.h"
#include "support/options.h"
#include "support/text.h"

/* False if the host compiler can take the original file: no directive of Ferry's, and no use of a renamed routine. */
bool translation_needed(const struct source *source, const struct options *options);
/* Returns false after reporting errors. The C form is preprocessed text, to be compiled with -fopenmp. */
bool translate(const struct source *source, const struct options *options, struct text *out);

#endif
