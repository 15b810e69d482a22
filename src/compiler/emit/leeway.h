/* leeway.h: the text through which the runtime specialises a GPU kernel. */
#ifndef FERRY_EMIT_LEEWAY_H
#define FERRY_EMIT_LEEWAY_H

#include "emit/printer.h"

/* In a kernel: what qualifies a capture's pointer, with a space after it; and the value of that argument. */
const char *spell_argument_qualifier(const struct printer *printer, const struct kernel *kernel, int capture);
const char *spell_argument_value(const struct printer *printer, const struct kernel *kernel, int capture);
/* On the host: defines `ferry_kernel_leeway`, a static ferry_leeway. */
void print_leeway(struct printer *printer, const struct kernel *kernel);

#endif
