/* effects.h: what a call may do besides computing a value from its arguments. */
#ifndef FERRY_EFFECTS_H
#define FERRY_EFFECTS_H

#include "ir/ir.h"

enum {
    EFFECT_READS = 1 << 0,  /* through a pointer, or a static variable that is not constant */
    EFFECT_WRITES = 1 << 1, /* through a pointer */
    EFFECT_UNSEEN = 1 << 2, /* may write a static variable, or reach memory to which its arguments do not lead */
    EFFECT_OBSERVES_THREADS = 1 << 3, /* asks for a thread's or a gang's number or count, or synchronises */
    EFFECT_RECURSES = 1 << 4,
    EFFECT_OTHER = 1 << 5 /* prints, or is an intrinsic */
};

/* A function with no kind of effect is pure. */
struct effects {
    unsigned kinds;
    const char *unseen;                  /* with EFFECT_UNSEEN: the cause, as a clause of a message */
    const struct symbol *exposed_global; /* one whose address it takes, so that a write through a pointer may hit it */
};

/* Gives each routine of the module its summary. */
void summarise_effects(struct module *module);
struct effects effects_of_call(struct expr *call);
/* Of all the calls and inline assembly in `stmt`. */
struct effects effects_of_calls(struct stmt *stmt);
/* Arguments count from 0. */
bool may_write_through(struct expr *call, int argument);
/* Whether `expr` reads a pointer from an array or a struct. */
bool loads_pointer(const struct expr *expr);

#endif
