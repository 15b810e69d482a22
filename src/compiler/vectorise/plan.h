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
    private_list reductions; /* of the marked loops around the one being planned */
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
    struct expr *guard; /* only if this holds; may be null */
    struct obstacle obstacle;
};
const struct construct *mark_of(const struct planner *p, struct stmt *loop);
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
/* The fastest vector code along this loop's own index. */
struct form vector_form(const struct planner *p, struct stmt *loop, struct independence independence);

#endif
