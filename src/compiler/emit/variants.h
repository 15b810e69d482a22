/* variants.h: the text through which the runtime specialises a GPU kernel. */
#ifndef FERRY_EMIT_VARIANTS_H
#define FERRY_EMIT_VARIANTS_H

#include "emit/printer.h"

/* In a kernel: what qualifies a capture's pointer, with a space after it; and the value of that argument. */
const char *spell_argument_qualifier(const struct printer *printer, const struct kernel *kernel, int capture);
const char *spell_argument_value(const struct printer *printer, const struct kernel *kernel, int capture);
/* On the host: defines `ferry_variants`, a static ferry_variant_options. */
void print_variant_options(struct printer *printer, const struct kernel *kernel);

#endif
