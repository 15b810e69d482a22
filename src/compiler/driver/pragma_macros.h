/* pragma_macros.h: macro expansion in the pragmas that the host's preprocessor passes on as they are.
 * The definitions and the pragmas' bodies go into a side file, in order; that is preprocessed, and the bodies are put
 * back. Preprocessing the whole text again would expand self-referential macros twice. */
#ifndef FERRY_PRAGMA_MACROS_H
#define FERRY_PRAGMA_MACROS_H

#include "driver/process.h"
#include "support/options.h"

/* `listing` is the output of cc -E -dD. `out` gets it with the pragmas expanded and with blank lines for the
 * definitions, and for OpenMP's pragmas if that is off. False after an error was printed. */
bool expand_pragma_macros(const char *listing, const struct options *options, struct text *out);

#endif
