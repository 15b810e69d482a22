/* xcalable.h: XcalableMP, XcalableACC and array sections become plain C with calls of ferry/cluster.h.
 * This stage runs before the directives are read. OpenACC and OpenMP pragmas stay, with local operands. */
#ifndef FERRY_XCALABLE_H
#define FERRY_XCALABLE_H

#include "c/token.h"
#include "support/options.h"

/* Whether the unit has an xmp pragma, a coarray or a section outside a pragma. */
bool has_xcalable(const struct source *source);
/* Null after errors. The result must be translated, whether or not a directive is left in it. */
const struct source *expand_xcalable(const struct source *source, const struct options *options);

#endif
