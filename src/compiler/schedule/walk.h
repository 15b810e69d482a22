/* walk.h: what the files that deal out the iterations of a nest share. */
#ifndef FERRY_WALK_H
#define FERRY_WALK_H

#include "schedule/form.h"

/* `last` runs after the last iteration's body, and `start` before each; both may use `number`, the iteration's. */
struct iteration {
    struct stmt *start, *last;
    struct symbol *number;
    private_list reductions;
};

struct walk {
    struct scheduler *scheduler;
    const struct token *at;
    struct construct *loop;
    struct stmt *body;
    struct iteration iteration;
    struct expr **counts; /* for each dimension */
    struct expr *total;
    struct expr *launched; /* the iterations of this launch, if the nest is the whole kernel */
};

/* Gives the statement that runs iterations `first` up to `end` of the nest, or this thread's part of them. */
typedef struct stmt *range_runner(const struct walk *w, struct expr *first, struct expr *end);

/* expand.c: replaces loops, and the private items of all constructs, by plain C. */
void expand_constructs(struct scheduler *scheduler, range_runner *deal);

/* iterate.c */
/* The statement that runs this thread's share of a loop, whose private items are already copies. */
struct stmt *iterate(struct scheduler *scheduler, struct stmt *loop, struct iteration iteration, range_runner *deal);
/* This gang's number among those that share the loop, and their count. */
void gang_share(const struct walk *w, struct expr **number, struct expr **count);
/* Gives member `number` of `count` its part of a range: every count-th chunk, or else one block. */
struct stmt *share_range(const struct walk *w, struct expr *first, struct expr *end, struct expr *number,
                         struct expr *count, struct expr *chunk, range_runner *run);
/* The body, with what must run before and after that of iteration `number`. */
struct stmt *with_bookkeeping(const struct walk *w, struct expr *number);
/* Appends one variable for each dimension, holding its position in iteration `number`. */
symbol_list decode_number(const struct walk *w, struct stmt *block, struct expr *number);

#endif
