/* arithmetic.h: floating-point options that hold for the CPU's device code, and not for the host code beside it.
 * Math functions need not set errno, nor operations trap, so that loops with sqrt or a conditional division vectorise.
 */
#ifndef FERRY_EMIT_ARITHMETIC_H
#define FERRY_EMIT_ARITHMETIC_H

#include "emit/printer.h"

/* These go around definitions at file scope. gcc inlines only among functions with the same options. */
void begin_device_arithmetic(const struct module *module, struct text *out);
void end_device_arithmetic(const struct module *module, struct text *out);

/* The name of a version of this library function that is known to leave errno alone, or null. */
const char *pure_math_function(struct output *output, const struct expr *call, const char *name);

#endif
