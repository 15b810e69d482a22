/* variants.h: the text through which the runtime specialises a GPU kernel. */
#ifndef FERRY_EMIT_VARIANTS_H
#define FERRY_EMIT_VARIANTS_H

#include "emit/printer.h"

/* In a kernel: what qualifies a capture's pointer, with a space after it; and the value of that argument. */
const char *spell_argument_qualifier(const struct printer *printer, const struct kernel *kernel, int capture);
const char *spell_argument_value(const struct printer *printer, const struct kernel *kernel, int capture);
/* Likewise for one of its parameters, which is declared. */
void print_parameter(struct printer *printer, const struct kernel *kernel, const struct stmt *parameter);
/* Redefines the prelude's assumptions, as the largest launch of the kernel would have them. Null gives the general
 * form. */
void define_variant(struct text *out, const struct kernel *kernel, int language);
/* On the host: the `results` of its ferry_kernel. */
const char *spell_results(struct printer *printer, const struct kernel *kernel);
/* On the host: defines `ferry_variants`, a static ferry_variant_options. */
void print_variant_options(struct printer *printer, const struct kernel *kernel);

#endif
