/* scope.h: what the names in a function's body stand for. */
#ifndef EXECUTOR_SCOPE_H
#define EXECUTOR_SCOPE_H

#include "syntax.h"

#include <uthash.h>

enum meaning {
    REGISTERS,     /* `value` is the number of the first */
    IN_FRAME,      /* a local variable or a function's parameter; `value` is its offset */
    FIXED_ADDRESS, /* `value` */
    LABEL,         /* `value` is the index of an instruction */
    TARGET_LIST,   /* of brx.idx; the labels start at `list` */
    PROTOTYPE,
};

struct name {
    const char *spelling;
    enum meaning meaning;
    uint64_t value;
    size_t registers; /* the n of name<n> */
    struct reader list;
    UT_hash_handle hh;
};

struct scope {
    struct name *names;
    struct scope *outer;
};

struct scope *open_scope(struct scope *outer);
struct name *define(struct scope *scope, const char *spelling, enum meaning meaning, uint64_t value);
/* The innermost meaning. That of %r7, declared by %r<9>, has its own number as the value. */
bool look_up(const struct scope *scope, const char *spelling, struct name *out);

#endif
