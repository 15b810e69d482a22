/* memory.h: what memory.c and interleaved.c share. */
#ifndef FERRY_VECTOR_MEMORY_H
#define FERRY_VECTOR_MEMORY_H

#include "vectorise/strip.h"

/* A gather or a scatter, whose code waits until its neighbours are known. */
struct scattered {
    struct lane_address address;
    const struct type *type;
    const struct value *mask; /* or null */
    expr_list registers;      /* to fill, or to store */
    bool is_store, is_done;
    struct stmt *place;
    const struct scope *scope;
    int era; /* accesses of one era may change places; -1 for one that may not */
};

struct known_load {
    struct lane_address address;
    const struct variable *variable; /* the private one that holds it, or null */
    const struct value *value;
    const struct region_of_lanes *region;
    const struct scope *scope;
};

/* The bytes on each side of `nowhere`. The prelude has as many zeros. */
enum { REACH_OF_NOWHERE = 256 };

struct memory {
    LIST(struct known_load) known;
    LIST(struct scattered) scattered;
    int era;
    bool is_era_of_stores;
    struct expr *nowhere[2]; /* where idle lanes read, and where they write */
};

bool takes_every_other(struct lane_address address, const struct type *type);

#endif
