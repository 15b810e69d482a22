/* forms.h: the tables of instructions. Each file that implements some lists them, ending with an empty row. */
#ifndef EXECUTOR_FORMS_H
#define EXECUTOR_FORMS_H

#include "code.h"

/* Classes of modifiers, which opcode.c turns into fields of the instruction. */
enum {
    ROUNDING = 1,  /* also .ftz, .sat and .approx */
    ADDRESSED = 2, /* state spaces, vectors and cache hints */
    ORDERING = 4,  /* memory orders, scopes, .sync, .aligned and .uni */
    OPERATION = 8, /* .add, .and, .cas and so on */
};

struct form {
    const char *name; /* the opcode, with those modifiers that belong to no class */
    handler *run;
    uint8_t kinds;    /* of the last type named */
    uint8_t operands; /* at most; a list counts as one */
    uint8_t classes;  /* that it accepts */
    uint16_t flags;
    int detail; /* for `run` */
    union {
        /* For an operation on floating-point numbers. */
        void (*compute)(uint64_t *result, uint64_t *const *sources, bool is_double, lane_mask lanes);
        /* For a lane of an instruction at which the lanes of `group` have met. */
        void (*finish)(const struct warp *warp, const struct instruction *in, row *frame, int lane, lane_mask group);
    };
};

extern const struct form integer_forms[], real_forms[], comparison_forms[], conversion_forms[], memory_forms[],
    atomic_forms[], control_forms[], collective_forms[], barrier_forms[];

/* Fills in all that the opcode says. False if the executor does not know it. */
bool decode_opcode(const char *opcode, struct instruction *out);

/* Steps that the decoder adds. Operand 1 of run_case is the value of operand 0 for which it branches. Operand 1 of
 * run_special has the register's number as its offset. */
handler run_case, run_special;
/* The number of a register such as %tid.x, or -1. */
int find_special(const char *name);

/* A function that the driver supplies, such as vprintf, or null. */
builtin *find_builtin(const char *name);

/* The result of an atomic operation, or of one step of a reduction. */
uint64_t combine(enum operation operation, struct type type, uint64_t old, uint64_t value);

#endif
