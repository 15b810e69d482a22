/* vectorise.h: the CPU's vectoriser. */
#ifndef FERRY_VECTORISE_H
#define FERRY_VECTORISE_H

#include "ir/ir.h"

/* Marks a counted loop whose iterations may run side by side, and whose `reductions` may combine in any order.
 * `nest_iterations` is given for the rows of a nest that is a whole kernel, and is null otherwise. The mark's
 * `shares_all` says that the iterations share every variable from outside as they would share memory. */
struct stmt *mark_vector_loop(struct stmt *loop, private_list reductions, struct expr *nest_iterations);

/* Gives each nest of loops in `body` a form for each version of the kernel, and takes the marks off. An unmarked loop
 * can become vector code too, if it proves independent. `kernel` is null for a routine, which stays scalar. Returns
 * FERRY_KERNEL_* flags. */
unsigned vectorise_loops(const struct options *options, const struct kernel *kernel, struct stmt *body);

/* What the generated code needs before it. */
const char *vector_declarations(const struct module *module);

#endif
