/* function.h: a kernel or a routine as one language gets it, once its variables have their places in memory. */
#ifndef FERRY_IR_FUNCTION_H
#define FERRY_IR_FUNCTION_H

#include "ir/ir.h"

enum { CPU_LANGUAGE = FERRY_GPU_LANGUAGES, DEVICE_LANGUAGES };

enum memory_space {
    SPACE_SCOPE,   /* an ordinary C variable, declared where it stands */
    SPACE_PRIVATE, /* a GPU thread's own, declared at the function's top */
    SPACE_SHARED,  /* a GPU block's shared memory */
    /* In these, the variable's name is a pointer to it. */
    SPACE_GANG_SCRATCH,
    SPACE_THREAD_SCRATCH,
    SPACE_ARENA,    /* thread scratch of a constant size, which a routine may have too */
    SPACE_GLOBAL,   /* found in the table of globals */
    SPACE_ARGUMENT, /* a kernel's CAPTURE_REFERENCE */
};

struct home {
    struct symbol *variable;
    enum memory_space space;
    struct expr *bytes; /* in scratch or the arena; the host can compute them */
    long alignment;     /* or 0 for the type's */
};

struct device_function {
    struct stmt *body;
    LIST(struct home) homes; /* set up in this order, before the body; other variables have SPACE_SCOPE */
    int most_threads;        /* on a GPU: a block this large must be possible; 0 if any size will do */
    const char *obstacle;    /* why this language cannot express it, or null */
    const struct token *obstacle_at;
};

static inline void set_obstacle(struct device_function *function, const struct token *at, const char *what)
{
    if (!function->obstacle) {
        function->obstacle = what;
        function->obstacle_at = at;
    }
}

#endif
