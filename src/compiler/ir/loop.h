/* loop.h: loops in canonical form. */
#ifndef FERRY_LOOP_H
#define FERRY_LOOP_H

#include "ir/ir.h"

/* Reads a `for` statement's header, sharing its expressions. Returns null, or why the loop is not countable. */
const char *loop_read_header(struct stmt *loop, struct dimension *out);
/* Likewise for a loop whose directive promises that an unsigned index meets its bound without wrapping around. */
const char *loop_read_marked_header(struct stmt *loop, struct dimension *out);
/* Makes `stmt`, a countable `for`, the next dimension of `loop`, with an index of its own; its body becomes the loop's.
 * Returns the original index, or null if it is not countable. */
struct symbol *loop_absorb(struct stmt *loop, struct stmt *stmt);
/* The number of iterations, as a long that is never negative. */
struct expr *dimension_count(const struct dimension *dimension);
/* The index in iteration `number`. */
struct expr *dimension_value(const struct dimension *dimension, struct expr *number);
bool dimension_mentions(const struct dimension *dimension, const struct symbol *symbol);
/* An ordinary `for` that declares the index. */
struct stmt *dimension_as_loop(const struct dimension *dimension, struct stmt *body);
struct expr *nest_count(dimension_list nest);

#endif
