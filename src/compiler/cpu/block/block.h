/* block.h: what the files that schedule a block share. */
#ifndef FERRY_BLOCK_H
#define FERRY_BLOCK_H

#include "analysis/affine.h"
#include "analysis/variance.h"
#include "cpu/block/blocks.h"
#include "ir/grid.h"

/* What is known of a block's code. A run is a range of neighbouring threads along x. */
struct block_facts {
    struct thread_code *code;
    struct variance *in_block, *in_run;
};

/* uniform.c */
/* `varying` lists variables that count as differing among all threads, whatever their values. */
struct block_facts analyse_block(struct thread_code *code, symbol_list varying);
/* The variables that fission cannot keep once for the whole block, even if all threads agree on them. */
symbol_list variables_for_each_thread(struct stmt *body);
/* Whether it calls a function of another unit. That may take a lock, so a thread must run on alone up to its next
 * barrier. */
bool may_hold_unseen_lock(struct stmt *body);
bool is_uniform(const struct block_facts *facts, struct expr *expr);
/* The variable that an expression statement sets as a whole, or null. */
struct symbol *assigned_variable(struct expr *expr);
/* Whether fission takes its statements one by one, and not as a whole. */
bool is_opened_block(struct stmt *stmt);

/* bounds.c */
/* Whether an integer rises by one from each thread of a run to the next, given what is appended to `assumed`. */
bool rises_with_x(const struct block_facts *facts, struct expr *expr, no_wrap_list *assumed);
/* Its value in the thread `x`. */
struct expr *value_in_thread(const struct block_facts *facts, struct expr *expr, struct expr *x);
/* The same for all threads of a run, and safe to compute for none: it reads no memory, and cannot trap. */
bool is_constant_in_run(const struct block_facts *facts, struct expr *expr);

/* The threads for which a condition holds: x from `first` up to `end`, if `rest` holds too. That is so in the part of a
 * run from `start` up to `wrap`, which is null if nothing can wrap. */
struct trim {
    struct expr *first, *end, *rest;
    struct expr *start, *wrap;
};
/* `trim` starts as the whole run. False if the condition says nothing about it. */
bool trim_by(const struct block_facts *facts, struct expr *condition, bool is_negated, struct trim *trim);
/* A long to which 1 can be added. */
struct expr *bound_as_long(struct expr *bound);
/* An int between the two. */
struct expr *clamped(struct expr *value, struct expr *least, struct expr *most);

/* usual.c: puts `form` before the general one, to run if what it assumes holds. */
void add_usual_form(const struct options *options, struct grid *grid, struct stmt *form);

/* entry.c */
void hoist_to_entry(const struct options *options, const struct grid *grid, struct thread_code *code);
bool is_known_on_entry(const struct grid *grid, const struct thread_code *code, struct expr *value);
void assume_on_entry(struct thread_code *code, struct expr *test);
/* That no division by an argument is by 0, and that no shift by one is too far. */
void assume_usual_operands(const struct grid *grid, struct thread_code *code);

/* indices.c */
/* An index of a nest stays below the first, so that it fits an int even with the second added. */
enum { MOST_INDICES = 0x7ff00000, INDEX_MARGIN = 0x80000 };
/* Rewrites the code in terms of the dimensions that it returns, whose bounds are longs. */
dimension_list indices_of_grid(const struct grid *grid, struct thread_code *code);
/* For code that stays in blocks: only makes the sums of indices signed. */
void assume_signed_indices(const struct grid *grid, struct thread_code *code);

/* groups.c */
void split_thread_index(struct thread_code *code);

/* grid_stride.c */
void share_strides(struct thread_code *code);

/* subscripts.c */
void straighten_subscripts(struct thread_code *code);
/* Straightens unsigned subscripts too. Gives what must hold of the run for that, or null. */
struct expr *assume_no_wrap_in_run(const struct block_facts *facts, struct stmt *piece);

/* fission.c: gives the statement that runs one block. `gang` gets what comes before the first. */
struct stmt *loops_over_threads(const struct options *options, struct thread_code *code, struct stmt *gang);

#endif
