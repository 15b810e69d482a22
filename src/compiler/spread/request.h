/* request.h: what the directives ask for, and what the analysis adds so that the host can launch a spread loop. */
#ifndef FERRY_SPREAD_REQUEST_H
#define FERRY_SPREAD_REQUEST_H

#include "c/parse.h"
#include "ferry/spread.h"
#include "ir/ir.h"

/* Some of the accelerators; a count of 0 means all. */
struct device_set {
    long first, count;
};

/* A ferry_footprint as host expressions. */
struct footprint {
    struct symbol *variable; /* a capture */
    struct expr *stored;     /* if set, the bounds count from this pointer, which lies in that variable's data */
    int use;                 /* FERRY_USE_* */
    struct expr *low, *low_step, *high, *high_step;
    struct expr *condition; /* if false, nothing is touched; may be null */
    struct expr *guard;     /* if false, the bounds mean nothing; may be null */
    struct expr *reduced;   /* a reduction's item, in place of the bounds */
    int merge, number, number_bytes;
};
typedef LIST(struct footprint) footprint_list;

struct spread {
    const struct token *pragma;
    unsigned flags; /* FERRY_SPREAD_* */
    struct expr *chunk;
    struct device_set devices;

    struct expr *count;
    struct symbol *from, *to; /* the kernel runs these iterations of its outermost loop */
    footprint_list footprints;
};

/* A set's own name, or an array that is laid out over it. */
struct named_devices {
    const struct name *name;
    struct device_set devices;
};

struct spread_reader {
    LIST(struct spread) requests;
    LIST(struct named_devices) sets, arrays;
};

struct spread_reader *spread_reader_of(struct module *module);
/* The token after the pragma's line. */
const struct token *after_pragma(const struct token *pragma);

/* layout.c: parses what follows `#pragma acc`. */
void read_devices_directive(struct module *module, struct parser *parser);

/* footprints.c. `loop` is all that the kernel does. Returns null, or why the loop cannot be split. */
const char *find_footprints(const struct kernel *kernel, struct stmt *loop, footprint_list *out);

/* inputs.c */
bool host_can_compute(const struct kernel *kernel, struct expr *value);
/* A test that computing `value` neither divides by zero nor follows a null pointer. Null if there is no such risk. */
struct expr *precondition_of(const struct expr *value);
/* Whether `expr` reads a pointer from an array or a struct. */
bool loads_pointer(const struct expr *expr);
/* Whether the variable is a pointer that has a copy on the device. Takes null. */
bool is_stored_variable(const struct capture *capture);
/* Whether it is either, at a place that the host can compute: as s.p, q->p and rows[2] are, but not rows[i]. */
bool is_known_stored_pointer(const struct kernel *kernel, struct expr *pointer);

/* calls.c. Null, or why the effects of the calls in `body` are unknown. Else they touch only what arguments lead to,
 * and read globals. */
const char *obstacle_in_calls(struct stmt *body);
/* Arguments count from 0. */
bool may_write_through(struct expr *call, int argument);

#endif
