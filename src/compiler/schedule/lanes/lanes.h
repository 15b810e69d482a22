/* lanes.h: runs a strip of neighbouring iterations in step, one in each lane. Control flow that is the same in all
 * lanes stays outside, and the straight code between becomes groups, which compute with vectors.
 * Each iteration does its arithmetic in its original order. */
#ifndef FERRY_LANES_H
#define FERRY_LANES_H

#include "analysis/access.h"
#include "ir/usage.h"
#include "schedule/lanes/vectors.h"

enum { MOST_VECTORS = 4 }; /* in a strip */
enum { LINE_BYTES = 64 };

/* An inner loop that all lanes run together. */
struct inner_loop {
    struct stmt *block; /* ends with the loop */
    usage uses;
    bool stores;            /* to memory */
    struct dimension range; /* its index is null unless it rises by one */
    const struct inner_loop *outer;
};

struct group {
    struct stmt *place; /* where its loop goes */
    struct stmt *code;
    struct symbol *mask; /* a _Bool, true in the lanes that run it, of which there is at least one; null for all */
    const struct inner_loop *loop;
    bool is_rare; /* it runs at an edge only, one lane after another */
};

/* A variable of which each lane has its own. */
struct varying {
    struct symbol *variable, *parts[MOST_VECTORS];
};

/* What the lanes would cost. */
struct strip_traits {
    const char *obstacle;
    bool gathers;           /* an inner loop loads its lanes one by one */
    bool carries_reals;     /* an inner loop has a chain of floating-point operations, which only lanes can overlap */
    int scalar_operations;  /* calls and divisions that are made lane by lane */
    bool is_uneven;         /* some access is not one plain vector of 4-byte or 8-byte elements */
    bool needs_fewer_lanes; /* some vector would not fit a register */
    bool has_edges;         /* some strips run one lane after another */
    bool has_interior;      /* some arithmetic on the index is simpler in most strips */
};

struct stripper {
    const struct options *options;
    const struct dimension *row; /* rises by one */
    usage uses;                  /* of its body */
    struct symbol *next;         /* the index in the first lane */
    int width, lanes;            /* of the strip, and of one vector */
    int register_bytes;
    private_list reductions;
    symbol_list uniform; /* declared in the body, yet equal in all lanes */
    LIST(struct group) groups;
    usage shared_by_groups;
    LIST(struct varying *) varying;
    struct strip_traits traits;
};

/* linear.c */
bool is_lane_uniform(const struct stripper *s, struct expr *expr);
/* Whether the integer grows by `slope` from each lane to the next, and can be computed for any lane without harm. */
bool is_linear(const struct stripper *s, struct expr *expr, long *slope);
/* Likewise, but it may wrap around in its type. */
bool is_linear_in_type(const struct stripper *s, struct expr *expr, long *slope);
/* The value of a linear expression in one lane, as a long. */
struct expr *linear_in_lane(const struct stripper *s, struct expr *expr, int lane);
/* A uniform test that holds only if `test` has this outcome in all lanes; null if there is none. */
struct expr *in_all_lanes(const struct stripper *s, struct expr *test, bool outcome);

/* interior.c: away from the edges of an array, clamps, remainders and conversions of the index are plain sums. */
struct interior {
    struct stmt *setup;     /* a block for uniform variables */
    struct expr *condition; /* the rewritten code is right if this holds; null if nothing changed */
};
void assume_interior(const struct stripper *s, struct interior *interior, struct stmt *code);

/* groups.c */
const struct varying *vectors_of(struct stripper *s, struct symbol *variable);
struct vector_code code_in(const struct stripper *s, struct stmt *block);
void finish_groups(struct stripper *s);
struct stmt *lane_loop(struct symbol *lane, int width, struct stmt *body);
/* Has the host compiler vectorise a loop. */
struct stmt *as_simd(struct stmt *loop, private_list reductions);
/* Spares the host compiler the time of vectorising a loop that does little. */
struct stmt *kept_scalar(struct stmt *loop);
bool stores_to_memory(struct stmt *stmt);
void insert_before_last(struct stmt *block, struct stmt *stmt);

/* widen.c: runs straight code in the lanes of `mask`, or in all. */
struct stmt *widen_code(struct stripper *s, struct stmt *code, struct symbol *mask);

/* loads.c. Each takes a group's code, which it changes, and adds to `setup` what must run first. */
void hoist_uniform_loads(struct stripper *s, struct stmt *code, struct stmt *setup);
/* `hoisted` has the variables that earlier steps declared for the group. */
void reuse_scattered_loads(struct stripper *s, const struct group *group, struct stmt *code, struct stmt *setup,
                           usage hoisted);
/* Notes in the traits what the group's operations cost in lanes. */
void judge_group(struct stripper *s, const struct group *group, struct stmt *code);
/* Whether the lanes' instances of the place follow one another in memory. */
bool is_contiguous(const struct stripper *s, struct expr *place);
/* The numbers that each iteration of `nest` loads for certain before it stores anything, and that lie side by side as
 * `index` rises. Their addresses need no variable of `body`, which is the nest's, and tidy. */
access_list dense_early_reads(struct stmt *nest, struct stmt *body, struct symbol *index);
bool needs_variable_of(struct expr *place, usage declaring);

/* strips.c */
struct strips {
    struct stmt *code; /* runs whole strips from `next` on, and leaves there the first iteration that has not run */
    struct stmt *loop; /* the part of it that has a turn for each */
    struct strip_traits traits;
};
struct strip_size {
    int vectors, width; /* one is set: how many lanes a vector has depends on the code */
    bool is_wide;       /* the vectors have WIDE_BYTES */
};
/* `body` is tidy, and is left as it is. */
struct strips run_strips(const struct options *options, const struct dimension *row, struct symbol *next,
                         struct stmt *body, private_list reductions, struct strip_size size);
/* Whether the row has `width` iterations left from `next` on. */
struct expr *has_room(const struct dimension *row, struct symbol *next, int width);

#endif
