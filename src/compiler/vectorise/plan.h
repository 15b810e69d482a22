/* plan.h: what the parts of the vectoriser's planning share. */
#ifndef FERRY_VECTOR_PLAN_H
#define FERRY_VECTOR_PLAN_H

#include "ir/symbol_map.h"
#include "vectorise/row.h"

struct planner {
    const struct options *options;
    const struct kernel *kernel;
    struct stmt *root;
    struct cpu_target target;
    symbol_map marks;        /* from a loop's index to the construct that marked it */
    symbol_map independence; /* likewise, to what analyse_nest found */
    symbol_map tests;        /* likewise, to what scalar code runs before it, for the guards of loops inside */
    symbol_map iterations;   /* likewise, to how often its body runs in the launch, if its nest is the whole kernel */
    struct symbol *has_streamed;
};

struct obstacle {
    const char *what; /* null if there is none */
    const struct token *at;
};

/* legality.c */
/* How the iterations of a loop may run side by side. */
struct independence {
    private_list reductions;
    symbol_list in_order;
    struct expr *guard;         /* only if this holds; may be null */
    struct symbol *common_test; /* if set: made ahead of some loop around, and implies the guard */
    struct obstacle obstacle;
};
const struct construct *mark_of(const struct planner *p, struct stmt *loop);
/* Looks at each loop in `nest`. The guards of inner loops may use tests that belong before outer ones. */
void analyse_nest(struct planner *p, struct stmt *nest);
/* Replaces `loop` by `code`, which may be itself, after those of its tests that the code uses. */
void put_tests_before(const struct planner *p, struct stmt *loop, struct stmt *code);
/* The loop may be a copy of one that was analysed. */
struct independence independence_of(const struct planner *p, struct stmt *loop);

/* forms.c */
struct form {
    struct stmt *code; /* null if there is an obstacle */
    double cycles;
    struct obstacle obstacle;
    int width;
    const char *details; /* for -Minfo: clauses that each start with a comma */
    bool takes_turns;
};
/* Its cycles, and a share for the time that compiling it takes. */
double burden(const struct form *form);
/* The fastest vector code along this loop's own index. It tries less hard if that is far from `to_beat` cycles. */
struct form vector_form(const struct planner *p, struct stmt *loop, struct independence independence, double to_beat);
/* Strips of one register, without the guard. They are masked, or the last `overlaps` the one before. */
struct form narrow_form(const struct planner *p, struct stmt *loop, struct independence independence, bool overlaps);

/* short_rows.c: a copy of a loop around a row, which may run in its place if `*test` holds; or null. */
struct stmt *short_row_version(const struct planner *p, struct stmt *rows, struct expr **test);

#endif
