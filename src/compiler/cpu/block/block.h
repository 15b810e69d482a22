/* block.h: runs one block of a grid on one CPU thread.
 * The code is cut into pieces, and each piece becomes a loop over the threads that take part. Those are kept as runs
 * of neighbours along x, so that a piece needs no mask and the host compiler can vectorise it. Control flow that holds
 * a barrier stays outside the loops. A variable on which all threads agree exists once; one that only one piece uses
 * is that loop's own; any other becomes an array. */
#ifndef FERRY_BLOCK_H
#define FERRY_BLOCK_H

#include "ir/grid.h"

struct variable_notes {
    const void *round; /* in which they hold */
    bool is_threads;   /* a thread's own variable */
    bool varies;       /* threads may disagree on it */
    bool escapes;
    const void *region; /* the same threads run everything in one region */
    int depth, piece;   /* how many wide loops hold its declaration; the first piece that uses it */
    bool crosses;       /* its value passes from one piece to another */
    struct symbol *array;
};

struct block_schedule {
    const struct options *options;
    struct thread_code code;
    struct symbol *thread[AXES]; /* the code's threadIdx */
    struct expr *extents[AXES];
    struct stmt *gang;           /* gets what comes before the first block */
    const void *round;           /* new each time that the variables are noted */
    long wrapping_element_bytes; /* see ferry_grid_kernel */
};

/* fission.c */
struct stmt *schedule_block(struct block_schedule *block);

/* uniform.c */
struct variable_notes *notes_of(struct block_schedule *block, const struct symbol *variable);
/* Whether it holds a barrier. */
bool is_wide(struct stmt *stmt);
/* Whether its statements are taken one by one, and not as a whole. */
bool is_opened_block(struct stmt *stmt);
/* Sets `varies`. If `is_final`, that includes whatever is set inside a piece. */
void find_uniform_variables(struct block_schedule *block, bool is_final);
bool is_uniform(struct block_schedule *block, struct expr *expr);
/* The variable that an expression statement sets as a whole, or null. */
struct symbol *assigned_variable(struct expr *expr);

/* grid_stride.c: needs flat code. */
void share_strides(struct block_schedule *block);

/* bounds.c */
/* Whether an integer is threadIdx.x plus something that does not depend on it. */
bool rises_with_x(const struct block_schedule *block, struct expr *expr);
/* Its value where x is 0, as a long. */
struct expr *origin_of(const struct block_schedule *block, struct expr *expr);
/* Spells such subscripts so that the host compiler sees neighbouring elements. */
void straighten_subscripts(struct block_schedule *block, struct stmt *stmt);

/* The threads for which a condition holds: x from `first` up to `end`, if `rest` holds too. That is so in the part of a
 * run from `start` up to `wrap`, which is null if nothing can wrap. */
struct trim {
    struct expr *first, *end, *rest;
    struct expr *start, *wrap;
};
/* `trim` starts as the whole run. False if the condition says nothing about it. */
bool trim_by(struct block_schedule *block, struct expr *condition, bool is_negated, struct trim *trim);
/* An int between the two. */
struct expr *clamped(struct expr *value, struct expr *least, struct expr *most);

#endif
