/* transform.h: loop transformations. Each takes loop nodes and gives ordinary code, so they compose. None decides
 * whether it pays: the vectoriser's cost model and the tiling of kernels do. */
#ifndef FERRY_TRANSFORM_H
#define FERRY_TRANSFORM_H

#include "analysis/access.h"
#include "ir/usage.h"

/* split.c */
/* Whether it steps by one and its count does not depend on `changed`. */
bool rises_by_one(const struct dimension *dimension, usage changed);
struct stmt *new_parallel_loop(struct dimension dimension, unsigned levels, private_list reductions, struct stmt *body);
/* Makes `dimension`, which rises by one, run over tiles. Declares the bounds of one in `block`, and returns the loop
 * within it. */
struct dimension split_dimension(struct dimension *dimension, struct expr *size, struct stmt *block);
/* Moves one dimension of a parallel nest to the end. */
void move_innermost(dimension_list nest, int position);

/* jam.c: each gives a block that ends with two loops, over whole turns and over the rest; or null if it cannot. */
/* The iterations of `loop` are independent. It needs an inner loop that they can share. */
struct stmt *unroll_and_jam(struct stmt *loop, int factor);
struct stmt *unroll(struct stmt *loop, int factor);
/* Complete unrolling of the small loops in `code` that have at most so many turns. Their subscripts and tests then
 * fold. */
void unroll_short_loops(struct stmt *code, long most_turns);

/* peel.c */
struct interior {
    struct stmt *body;  /* null if the loop has no edges */
    struct stmt *setup; /* lowers `stop`, so that `body` is right from `next` up to it */
};
struct interior peel_edges(const struct dimension *range, struct stmt *body, struct symbol *next, struct symbol *stop);

/* flatten.c */
/* Whether it is a loop that draws random numbers until something happens. */
bool ends_at_random(struct stmt *loop);
/* A body for the first `width` iterations of the range that runs all of them, about `iterations`; or null unless `body`
 * is a block with such a loop in it. */
struct stmt *flatten_histories(const struct dimension *range, struct stmt *body, int width, double iterations);

/* meld.c */
void meld_calls(struct stmt *body);

/* version.c: changes `body` to assume that a stride along `index` is 1, and returns the test for that; or null. */
struct expr *assume_unit_stride(struct stmt *body, struct symbol *index, struct stmt *kernel_body);

/* promote.c: returns whether it changed `body`, which is then right only if `guard`, which may be null, holds. */
bool promote_elements(const struct dimension *range, struct stmt *body, const struct options *options,
                      struct expr **guard);

/* stage.c: `outer` is a loop in `body`, which is that of the loop over `index`. Returns whether it changed. */
bool stage_reloaded_rows(struct stmt *outer, bool is_parallel, struct stmt *body, struct symbol *index,
                         const struct options *options);

/* transposed_copy.c: the body of a tile, changed to read from panels that `setup` fills; null if it reads no columns.
 */
struct stmt *read_through_panels(struct stmt *setup, const struct dimension *rows, const struct dimension *columns,
                                 struct stmt *body);

/* early_reads.c */
/* Whether the access moves on by one element with each step of the index. */
bool access_is_dense(const struct access *access, struct symbol *index);
/* The numbers that `body` loads for certain, before it stores anything. */
expr_list early_reads(struct stmt *body);
/* Those of them that lie side by side as `index` rises, and whose addresses need no variable of `body`, the nest's. */
access_list dense_early_reads(struct stmt *nest, struct stmt *body, struct symbol *index);
bool needs_variable_of(struct expr *place, usage declaring);
bool stores_to_memory(struct stmt *stmt);
/* Whether a test of the analyses may be made ahead of the code that it guards: it neither loads nor divides. */
bool is_safe_to_test(struct expr *test);
/* What differs among the iterations of the loop with this body and index. */
struct variance *variance_along(struct stmt *body, struct symbol *index);

#endif
