/* emit.h: prints a scheduled module. */
#ifndef FERRY_EMIT_H
#define FERRY_EMIT_H

#include "ir/ir.h"
#include "support/text.h"

/* The form that the options ask for. Fills in the module's globals on the way. */
void emit_module(struct module *module, struct text *out);
/* The IR as it stands, at any point after it was read. */
void emit_ir(struct module *module, struct text *out);
/* The name that Ferry's runtime gives this standard routine, or null. */
const char *renamed_routine(const struct token *token);

#endif
