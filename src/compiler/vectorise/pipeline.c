/* pipeline.c: operations enter in order, and start when their inputs are ready and their unit is free. Only so many can
 * wait at once, so a long chain of latencies holds up later turns even if they are independent of it. */
#include "vectorise/pipeline.h"

#include <math.h>
#include <stdbool.h>

/* Operations that can wait for the vector units, and operations in flight. */
enum { WINDOW = 44, IN_FLIGHT = 160, WARMING_OPERATIONS = 2 * IN_FLIGHT };
/* Loads and integers have queues of their own, and so run ahead by about this many cycles. */
static const double head_start = 20;

/* An operation with more throughput, such as a call or an inner loop, fills the whole core. */
static const double entry = 0.2, longest_instruction = 8;

struct core {
    double clock, free[UNIT_COUNT];
    double starts[WINDOW], ends[IN_FLIGHT]; /* of the latest operations */
    long waited, entered;
    double *ready; /* for each operation of the trace */
};

static double time_to_enter(const struct operation *operation)
{
    double throughput = operation->price.throughput;
    return operation->unit == UNIT_ALL || throughput > longest_instruction ? throughput : fmin(throughput, entry);
}

static void run_turn(struct core *core, operation_trace trace)
{
    LIST_EACH(operation, trace) {
        double unused = 0, *free = &core->free[operation->unit];
        bool is_real = operation->price.throughput >= entry, waits = is_real && operation->unit >= UNIT_VECTOR;
        double *slot = waits ? &core->starts[core->waited++ % WINDOW] : &unused;
        double *end = is_real ? &core->ends[core->entered++ % IN_FLIGHT] : &unused;
        core->clock = fmax(core->clock, fmax(*slot, *end));
        *free = fmax(*free, waits ? core->clock : core->clock - head_start);
        double start = is_real ? *free : 0;
        for (int i = 0; i < MOST_INPUTS; i++)
            start = fmax(start, core->ready[operation->inputs[i]]);
        *free += operation->price.throughput;
        core->clock += time_to_enter(operation);
        *slot = start;
        *end = core->ready[operation - trace.items + 1] = start + operation->price.latency;
    }
}

struct pace pace_of_turns(operation_trace trace)
{
    struct core core = {.ready = arena_allocate(sizeof(double) * (size_t)(trace.count + 1))};
    run_turn(&core, trace);
    long turns = 1 + WARMING_OPERATIONS / (core.entered + 2);
    for (long turn = 1; turn < turns; turn++)
        run_turn(&core, trace);
    double began = core.clock, busy[UNIT_COUNT] = {0}, issue = 0;
    for (long turn = 0; turn < turns; turn++)
        run_turn(&core, trace);
    LIST_EACH(operation, trace) {
        busy[operation->unit] += operation->price.throughput;
        issue += time_to_enter(operation);
    }
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        issue = fmax(issue, busy[unit]);
    return (struct pace){fmax(issue, (core.clock - began) / (double)turns), issue};
}
