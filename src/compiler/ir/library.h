/* library.h: what Ferry knows about the library functions that device code may call. */
#ifndef FERRY_LIBRARY_H
#define FERRY_LIBRARY_H

#include "ir/ir.h"

enum library_kind {
    LIBRARY_PURE,
    LIBRARY_MEMORY, /* reads or writes through its arguments */
    LIBRARY_QUERY,  /* about the device; `gpu` and `cpu` are whole expressions, with $E for the argument */
    LIBRARY_WHO,    /* likewise, about the calling thread or gang */
    LIBRARY_OUTPUT
};

struct library_function {
    enum library_kind kind;
    const char *gpu[FERRY_GPU_LANGUAGES];
    const char *cpu;          /* null: the library's own */
    const char *name;         /* without "__builtin_" */
    enum intrinsic intrinsic; /* whose value it gives, if any */
};

/* False for a function that the program defines, and for one that no GPU has. */
bool library_lookup(const struct symbol *function, struct library_function *out);
/* A call that needs no declaration: of a math function, in the type of its first argument, or of an output function. */
struct expr *build_builtin_call(const char *name, expr_list arguments);

#endif
