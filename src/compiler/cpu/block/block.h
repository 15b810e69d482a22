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
/* Gives a variable to the quotient in `i = block / n + x`, and to its kin. The index can then be written out where it
 * is read, and needs no array across barriers. */
void name_uniform_parts(const struct options *options, struct thread_code *code);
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
/* A test such as `(x + offset) % period == 0`. The period is an int, and null for any other test. Where it is above 1,
 * the test holds exactly at its multiples. */
struct multiples {
    struct expr *period;
    long offset;
};
struct multiples multiples_in(const struct block_facts *facts, struct expr *test);
/* A long to which 1 can be added. */
struct expr *bound_as_long(struct expr *bound);
/* An int between the two. */
struct expr *clamped(struct expr *value, struct expr *least, struct expr *most);

/* usual.c */
/* `versions` has a bit for each FERRY_CPU_* level that gets the code. */
struct stmt *in_versions(unsigned versions, struct stmt *code);
/* Puts `form` before the general one, to run if what it assumes holds. */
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

/* nest.c: a kernel with this body, whose arguments include the variables of the entry. */
struct kernel *kernel_around(const struct grid *grid, const struct thread_code *code, struct stmt *body);

/* sums.c */
void assume_sums_apart(const struct grid *grid, struct thread_code *code);
/* Changes the code's atomic additions, and returns `blocks` with what a gang must then do before and after it. */
struct stmt *with_private_sums(const struct options *options, const struct grid *grid, struct thread_code *code,
                               struct stmt *blocks);

/* live_lanes.c */
void drop_dead_lanes(const struct thread_code *code);

/* own_elements.c: `loop` is over x, and `uses` is of all the code. */
void keep_own_elements(const struct block_facts *facts, usage uses, struct stmt *loop);

/* trees.c */
void unroll_trees(const struct options *options, struct thread_code *code);

/* warps.c */
/* Keeps one of the two forms that each shuffle and vote has. */
void choose_form_of_warps(struct thread_code *code, bool may_use_lanes);
void settle_shuffles(struct thread_code *code);
/* Whether it shuffles or votes in lanes. Such a piece is kept within a weight, since its vector code is long. */
bool needs_warp(struct stmt *stmt);
enum { LARGEST_WARP_PIECE = 150 };
long weight_in_warp(struct stmt *stmt);
/* `loop` runs from 0 over a warp's lanes. False if vectors cannot run it. */
bool vectorise_warp(const struct options *options, const struct kernel *kernel, struct stmt *loop);

/* groups.c */
void split_thread_index(struct thread_code *code);

/* grid_stride.c */
bool has_grid_stride(const struct thread_code *code);
void share_strides(struct thread_code *code);

/* subscripts.c */
void straighten_subscripts(struct thread_code *code);
/* Straightens unsigned subscripts too. Gives what must hold of the run for that, or null. */
struct expr *assume_no_wrap_in_run(const struct block_facts *facts, struct stmt *piece);

/* fission.c: gives the statement that runs one block. `gang` gets what comes before the first. */
struct stmt *loops_over_threads(const struct options *options, struct thread_code *code, struct stmt *gang);

#endif
