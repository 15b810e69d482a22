/* check.h: what generated code tells the profile and the data-mapping checker. */
#ifndef FERRY_COMPILER_CHECK_H
#define FERRY_COMPILER_CHECK_H

#include "ir/ir.h"

/* site.c: the initializer of the action's ferry_site. */
const char *spell_site(const struct action *action);

/* statuses.c */
const struct source *watch_ignored_statuses(const struct source *source, const struct options *options);

/* traffic.c: a host expression for the bytes that a kernel reads and writes, each element counted once; or null. */
struct expr *estimate_traffic(struct stmt *body);

/* iterations.c: makes the CPU form's parallel loops announce their iterations. Runs once their levels are chosen. */
void mark_iterations(struct stmt *body);
/* Also announces the local variables that a loop's threads share. */
void mark_kernel_iterations(struct stmt *body, const struct kernel *kernel);
/* For a grid's CPU form: a `for` over blocks or threads; and one over all the threads that share a block's variables.
 */
void mark_plain_loop(struct stmt *loop);
void mark_block_threads(struct stmt *loop, symbol_list shared);
struct stmt *without_iteration_marks(const struct stmt *body); /* a copy */

/* repeats.c: the CPU body of ferry_kernel_<name>_unchecked, or null if the kernel can have no such version; and the
 * body that calls that version when the checker allows. */
struct stmt *unchecked_body(const struct kernel *kernel);
struct stmt *body_with_shortcut(const struct kernel *kernel);

#endif
