/* loop.h: loops in canonical form. */
#ifndef FERRY_LOOP_H
#define FERRY_LOOP_H

#include "ir/ir.h"

/* The loop node: `for (T index = first; index test bound; index += step) body`, which runs exactly dimension_count
 * times. It declares its index, which never wraps around and which the body leaves alone. The bound and the step are
 * invariant. No jump leaves the loop; it may hold `continue`. normalise/loops.c gives every counted loop this form, and
 * normalise/hoist.c puts a bound that is loaded into a variable. `out` may be null, and shares the expressions. */
bool is_counted_loop(struct stmt *stmt, struct dimension *out);

/* Reads the header of a `for` as the user wrote it, sharing its expressions. Returns null, or why it is not countable.
 * Whether the body changes the index or the bound is for the caller to find out. */
const char *loop_read_header(struct stmt *loop, struct dimension *out);
/* Likewise where a directive promises, or the caller tests, that the index does not wrap around. */
const char *loop_read_marked_header(struct stmt *loop, struct dimension *out);
/* What must hold for the index to pass its bound without wrapping around; null if it always does. */
struct expr *dimension_no_wrap(const struct dimension *dimension);
/* The integer that `store` adds to the variable or subtracts from it, as `op` then says; or null. */
struct expr *increment_of(struct expr *store, const struct symbol *variable, enum operator* op);
/* The comparison that holds with its operands exchanged. */
enum operator mirrored_comparison(enum operator test);
/* Makes `stmt`, a countable `for`, the next dimension of `loop`, with an index of its own; its body becomes the loop's.
 * Returns the original index, or null if it is not countable. */
struct symbol *loop_absorb(struct stmt *loop, struct stmt *stmt);
/* The number of iterations, as a long that is never negative. */
struct expr *dimension_count(const struct dimension *dimension);
/* For an integer that steps by one, its value after the loop: max(one past the last, first), or the minimum if it
 * falls. Null for any other dimension. */
struct expr *end_of_range(const struct dimension *dimension);
/* The index in iteration `number`. */
struct expr *dimension_value(const struct dimension *dimension, struct expr *number);
/* Whether its index is a signed int or long that rises by one. */
bool counts_up_plainly(const struct dimension *dimension);
bool dimension_mentions(const struct dimension *dimension, const struct symbol *symbol);
/* An ordinary `for` that declares the index. */
struct stmt *dimension_as_loop(const struct dimension *dimension, struct stmt *body);
struct expr *nest_count(dimension_list nest);

#endif
