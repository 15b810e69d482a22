/* homes.h: what memory placement shares between CPUs and GPUs. */
#ifndef FERRY_HOMES_H
#define FERRY_HOMES_H

#include "ir/function.h"
#include "ir/symbol_map.h"
#include "ir/usage.h"

enum { SLOT_ALIGNMENT = 16 };

struct local {
    struct symbol *variable;
    struct stmt *declaration; /* null if it has several */
    bool in_fork;
};

struct placer {
    struct device_function *function;
    const struct kernel *kernel; /* null in a routine */
    usage uses, used_in_forks;
    LIST(struct local *) locals;     /* that have no home yet */
    symbol_map known;                /* all locals */
    struct definitions *definitions; /* found on need */
    bool in_fork;
};

/* Gives the globals and the partial results of reductions their homes, and lists the other variables. */
struct placer start_placing(struct device_function *function, const struct kernel *kernel);
/* A home in scratch or the arena, with room to align it. */
struct home slot_for(struct symbol *variable, enum memory_space space, struct expr *bytes);
/* False if the host cannot compute the variable's size before the launch. */
bool place_in_scratch(struct placer *placer, struct symbol *variable, enum memory_space scratch);

/* Runs a pass on the function of each kernel, finish and routine in one language. The first call makes them. */
typedef void function_pass(struct device_function *function, const struct kernel *kernel, int language);
void each_function(struct module *module, int language, function_pass *run);

#endif
