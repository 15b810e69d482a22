/* spread.h: what the host must know to launch a spread loop. */
#ifndef FERRY_PLAN_SPREAD_H
#define FERRY_PLAN_SPREAD_H

#include "ferry/spread.h"
#include "ir/ir.h"

/* A ferry_footprint as host expressions. */
struct slice {
    struct symbol *variable;     /* a capture */
    struct expr *stored;         /* if set, the bounds count from this pointer, which lies in that variable's data */
    struct expr *row, *row_step; /* or from the pointer at this offset there, which moves; or FERRY_ANY_ROW */
    int use;                     /* FERRY_USE_* */
    struct expr *low, *low_step, *high, *high_step;
    struct expr *condition; /* if false, nothing is touched; may be null */
    struct expr *guard;     /* if false, the bounds mean nothing; may be null */
    struct expr *reduced;   /* a reduction's item, in place of the bounds */
    int merge, number, number_bytes;
};
typedef LIST(struct slice) slice_list;

struct spread {
    struct spread_request request;
    struct expr *count;
    struct symbol *from, *to; /* the kernel runs these iterations of its outermost loop */
    slice_list slices;
};

/* A kernel whose launches may be put off in a time loop. */
struct postponed {
    const struct symbol *outer; /* the index of its outermost loop */
    struct expr *count;         /* of that loop */
    slice_list slices;
    struct expr *iterations; /* of its CPU form, if that still numbers them with that loop outermost; else null */
};

/* spread.c */
/* The kernel, if the plan is one launch. */
struct kernel *launched_by(struct stmt *plan);
/* Null, or why the host cannot run parts of the kernel's outermost loop. */
struct launch;
const char *obstacle_in_loop(const struct kernel *kernel, struct launch *launch, struct stmt *loop);

/* slices.c. `loop` is all that the kernel does. Returns null, or why the loop cannot be split. */
const char *find_slices(const struct kernel *kernel, struct launch *launch, struct stmt *loop, slice_list *out);

#endif
