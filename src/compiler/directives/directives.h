/* directives.h: the front half of a translation, from tokens to the IR. */
#ifndef FERRY_DIRECTIVES_H
#define FERRY_DIRECTIVES_H

#include "ir/ir.h"

/* Whether this TOKEN_PRAGMA is one that the host compiler must not see as it is. */
bool is_ferry_directive(const struct token *pragma, const struct options *options);
/* Reports errors and carries on. */
struct module *read_module(const struct source *source, const struct options *options);
/* A pass. It parses more bodies as host code, so it follows the search for routines. */
void redirect_shared_variables(struct module *module);
/* A pass, which likewise follows that search: makes regions of the host's loops over views. */
void outline_host_loops(struct module *module);
/* A pass, which likewise follows that search: warns of each `acc loop` that no device will run. */
void check_orphaned_loops(struct module *module);

#endif
