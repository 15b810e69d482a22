/* row.h: vector code for one loop whose iterations may run side by side. */
#ifndef FERRY_ROW_H
#define FERRY_ROW_H

#include "ir/ir.h"
#include "target.h"

struct row {
    const struct options *options;
    const struct kernel *kernel;
    struct cpu_target target;
    const struct token *at;
    struct dimension range; /* rises by one, short of its bound */
    struct stmt *body;
    struct symbol *next;     /* a long that the caller declares: the first iteration that has not run */
    private_list reductions; /* numbers that the lanes may combine in any order */
    symbol_list in_order;    /* shared variables and arrays, which the body only updates, one lane after another */
    bool is_short;           /* so each address is best computed afresh, from a pointer to the row and the position */
    struct expr *nest_iterations; /* if it is the innermost of the nest that is the whole kernel */
};

struct strips {
    struct stmt *code;        /* null if there is an obstacle */
    struct stmt *loop, *tail; /* the parts of it that have a turn for each strip; the second if there are two */
    const char *obstacle;
    const struct token *obstacle_at;
    LIST(const struct token *) approximated; /* the calls that became calls of the vector math library */
    bool takes_turns;                        /* some operation runs one lane at a time */
};

/* Whole strips run while they fit, and then masked ones to the row's end. Either width may be 0, for no such strips;
 * the first is a multiple of the second. */
struct widths {
    int whole, masked;
};
/* Runs from `next` on, and leaves there the first iteration that has not run. The body is left as it is. */
struct strips run_strips(const struct row *row, struct widths widths);
/* Whether the row has `width` iterations left from `next` on. */
struct expr *has_room(const struct row *row, int width);
/* The size of the numbers that the body mostly computes with: 4 or 8. */
long usual_lane_bytes(struct stmt *body);

/* functions.c */
/* Has scalar code call the vector math library where `strips` does, so that all iterations round alike. */
void approximate_alike(const struct row *row, const struct strips *strips, struct stmt *scalar);

#endif
