/* check.h: what generated code tells the profile and the data-mapping checker. */
#ifndef FERRY_COMPILER_CHECK_H
#define FERRY_COMPILER_CHECK_H

#include "ir/ir.h"

struct printer;

/* site.c: the initializer of the action's ferry_site. */
const char *spell_site(const struct action *action);

/* traffic.c: a host expression for the bytes that a kernel reads and writes, each element counted once; or null. */
struct expr *estimate_traffic(struct stmt *body);

/* iterations.c: makes the CPU form's parallel loops announce their iterations. Runs once their levels are chosen. */
void mark_iterations(struct stmt *body);

/* describe.c: a call, and a comma after it, that gives the checker the name and the dimensions of an item. */
void print_description(struct printer *printer, const struct data_item *item);

#endif
