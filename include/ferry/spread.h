/* spread.h: what generated code tells the runtime about a loop that devices share. It follows abi.h, and its rules. */
#ifndef FERRY_SPREAD_H
#define FERRY_SPREAD_H

#include "abi.h"

enum {
    FERRY_USE_NONE,
    FERRY_USE_READ,
    FERRY_USE_WRITE,
    FERRY_USE_READ_ANY,  /* of any part of the data; the bounds mean nothing */
    FERRY_USE_WRITE_ANY, /* likewise, so the loop cannot be split */
    FERRY_USE_REDUCE,    /* the steps are zero */
    FERRY_USE_REDUCE_ANY /* all of the data */
};

enum {
    FERRY_MERGE_SUM,
    FERRY_MERGE_PRODUCT,
    FERRY_MERGE_MAX,
    FERRY_MERGE_MIN,
    FERRY_MERGE_BIT_AND,
    FERRY_MERGE_BIT_OR,
    FERRY_MERGE_BIT_XOR,
    FERRY_MERGE_AND,
    FERRY_MERGE_OR,
    FERRY_MERGE_STORE /* of one variable: any chunk that changes it gives it its value */
};

enum { FERRY_NUMBER_BOOL, FERRY_NUMBER_SIGNED, FERRY_NUMBER_UNSIGNED, FERRY_NUMBER_REAL, FERRY_NUMBER_COMPLEX };

enum { FERRY_ANY_ROW = -1 }; /* the data is a table of pointers, and any iteration may follow any of them */

/* Iteration p, counted from zero, touches at most the bytes from low + p * low_step up to high + p * high_step. They
 * are counted from the host's value of one of the call's addresses. */
typedef struct ferry_footprint {
    int address;        /* index into the call's */
    const void *stored; /* if not null, they count from the pointer at this place in that address's data instead */
    long stored_step;   /* how far that place moves with each iteration; or FERRY_ANY_ROW */
    int use;
    long low, low_step, high, high_step;
    int merge, number, number_bytes; /* of a reduction */
} ferry_footprint;

enum {
    FERRY_SPREAD_NO_HOST = 1 << 0,
    FERRY_SPREAD_CHUNK = 1 << 1,  /* `chunk` is given */
    FERRY_SPREAD_BLOCKS = 1 << 2, /* each device gets an equal block, whatever its rate */
    FERRY_SPREAD_HELD = 1 << 3    /* the construct has mapped its data already */
};

typedef struct ferry_spread {
    long count, chunk;
    unsigned flags;
    int first_device, device_count; /* among the accelerators; a count of 0 means all */
    int from_slot, to_slot;         /* the words of the arguments that hold the iterations to run */
    const ferry_footprint *footprints;
    int footprint_count;
    struct ferry_spread_history **history; /* the runtime's, in static storage */
} ferry_spread;

/* Each module that has such a loop calls this when it is loaded. */
void ferry_expect_spread(void);
/* Stands for ferry_hold and ferry_launch. The call describes the whole loop. */
void ferry_launch_spread(ferry_construct *construct, ferry_kernel *kernel, ferry_call *call,
                         const ferry_spread *spread);

#endif
