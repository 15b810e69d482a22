/* pipeline.h: a model of an out-of-order core, on which the cost model runs the turns of a loop. */
#ifndef FERRY_PIPELINE_H
#define FERRY_PIPELINE_H

#include "support/arena.h"

/* In cycles. */
struct price {
    double throughput, latency;
};

/* These work side by side. Arithmetic on reals uses the vector unit. */
enum core_unit { UNIT_ALL, UNIT_INTEGER, UNIT_MEMORY, UNIT_VECTOR, UNIT_DIVIDER, UNIT_COUNT };

enum { MOST_INPUTS = 3 };

/* Inputs are operations of the same trace, numbered from 1. One that does not come earlier is from the turn before. */
struct operation {
    struct price price;
    int inputs[MOST_INPUTS];
    enum core_unit unit;
};
typedef LIST(struct operation) operation_trace;

struct pace {
    double steady; /* the time of a turn among many */
    double issue;  /* the least that its operations could take */
};
struct pace pace_of_turns(operation_trace trace);

#endif
